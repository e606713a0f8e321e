"""The setting `embeddings`, with a real model."""

import contextlib
import json
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import pytest

from openkbd.kb.layout import Layout
from openkbd.search.vectors.store import read_progress
from tests.harness import is_alive, note, wait_for, write, write_notes

NAME = "Xenova/all-MiniLM-L6-v2"
DOCTOR = "# Surgery\n\nThe physician examines sick patients every morning.\n"
QUESTION = "When does a doctor see ill people?"  # with none of its words


@pytest.fixture(scope="module")
def folder():
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download(NAME, "onnx/model_quantized.onnx")
        return Path(huggingface_hub.hf_hub_download(NAME, "tokenizer.json")).parent
    except Exception as error:
        pytest.skip(f"cannot download {NAME}: {error}")


def stored(kb):
    with contextlib.suppress(sqlite3.Error):
        address = f"file:{kb.state}/vectors.db?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
            return {
                page: rest
                for page, *rest in db.execute("SELECT page, rowid, data FROM vectors")
                if page
            }
    return {}


def first(kb):
    run = kb.run("ask", QUESTION, "--json")
    return [passage["document"] for passage in run.json()["passages"][:1]], run.stderr


@pytest.mark.usefixtures("folder")
def test_rebuild_applies_it_and_the_vectors_follow_the_documents(kb):
    kb.run("add", write_notes(write(kb.raw, {"surgery.md": DOCTOR}), 3))
    assert first(kb) == ([], "")
    kb.configure(f'embeddings = "{NAME}"')
    found, warning = first(kb)
    assert found == []
    assert "by words alone, since the vectors of 4 of 4 texts are not done" in warning

    kb.run("rebuild")
    assert first(kb) == (["surgery"], "")
    assert kb.json("ask", QUESTION, "--format", "pdf")["passages"] == []

    before = stored(kb)
    kb.run("remove", "surgery")
    del before["sources/surgery"]
    assert stored(kb) == before
    assert first(kb)[0] != ["surgery"]

    kb.configure("")
    kb.run("resume")
    assert not list(kb.state.glob("vectors.db*"))


def test_the_daemon_computes_them_and_a_kill_loses_few(kb, folder):
    shutil.copytree(folder, kb.root / "model")
    write(kb.raw, {f"{n:03}.md": note(n) * 4 for n in range(150)} | {"surgery.md": DOCTOR})
    kb.configure('embeddings = "model"')
    daemon = kb.watch()
    early = wait_for(lambda: stored(kb))
    children = daemon.workers()
    daemon.kill()
    wait_for(lambda: not any(map(is_alive, children)))

    kb.run("resume")
    assert len(later := stored(kb)) == 151
    assert early.items() <= later.items()
    assert first(kb) == (["surgery"], "")

    shutil.rmtree(kb.root / "model")
    assert "cannot load the embedding model" in kb.run("ask", QUESTION, expect=2).stderr


def test_ctrl_c_says_that_the_vectors_are_not_done(kb, folder):
    write(kb.raw, {"long.md": "".join(map(note, range(600)))})
    kb.configure(f'embeddings = "{folder}"')
    adding = kb.start("add", kb.raw)
    wait_for(lambda: read_progress(Layout(kb.root)).total)
    adding.stop(signal.SIGINT)
    assert "the vectors are not done" in adding.stderr


def test_vectors_that_are_damaged_or_of_a_replaced_model_are_made_again(kb, folder):
    shutil.copytree(folder, kb.root / "model")
    write(kb.raw, {"surgery.md": DOCTOR})
    kb.configure('embeddings = "model"')
    kb.run("add", kb.raw)
    before, file = stored(kb), kb.state / "vectors.db"
    file.write_bytes(file.read_bytes()[:8192].ljust(file.stat().st_size, b"\xa5"))
    assert "warning" not in kb.run("resume").stderr
    assert stored(kb) == before

    # With its words numbered otherwise, it is another model of the same size.
    tokenizer = json.loads((file := kb.root / "model/tokenizer.json").read_bytes())
    words = tokenizer["model"]["vocab"]
    tokenizer["model"]["vocab"] = dict(zip(words, reversed(words.values()), strict=True))
    file.write_text(json.dumps(tokenizer))
    assert "by words alone" in first(kb)[1]
    kb.run("resume")
    assert stored(kb) != before
    assert first(kb)[1] == ""


def test_a_model_that_cannot_be_had_is_a_clear_error(kb):
    kb.run("init")
    kb.configure('embeddings = "./nowhere"')
    problem = "cannot load the embedding model ./nowhere (found no onnx"
    assert problem in kb.run("add", write_notes(kb.raw, 1)).stderr
    assert problem in kb.run("rebuild", expect=2).stderr
    assert problem in "".join(kb.json("status")["alerts"])
    asked = kb.run("ask", "tidal power", "--json")
    assert asked.json()["answer"]
    assert problem in asked.stderr

    without = "import sys; sys.modules['tokenizers'] = None; from openkbd.cli import main; main()"
    run = kb.processes.start(sys.executable, "-c", without, "--kb-dir", kb.root, "rebuild")
    assert "[semantic]" in run.wait(2).stderr
