import sqlite3

import pytest

import openkbd
from tests.harness import OPENKBD, tree, write
from tests.model_server import failure
from tests.samples import scanned_pdf
from tests.watch.daemons import Namespace


def failures(found):
    assert found["ok"] == all(check["ok"] for check in found["checks"])
    return {check["name"]: check["advice"] for check in found["checks"] if not check["ok"]}


@pytest.fixture
def healthy(filled):
    for folder in (filled.wiki, filled.state):
        folder.chmod(0o700)
    return filled


def test_a_sound_machine_passes_and_nothing_changes(healthy):
    before = tree(healthy.wiki), tree(healthy.state / "journal")
    assert failures(healthy.json("doctor")) == {}
    assert (tree(healthy.wiki), tree(healthy.state / "journal")) == before


def test_each_fault_is_named_with_its_cure(healthy):
    healthy.wiki.chmod(0o755)
    write(healthy.root.parent, {".stfolder/mark": ""})
    found = failures(healthy.json("doctor", expect=1))
    assert found.keys() == {"permissions", "sync tool"}
    assert f"chmod o= {healthy.wiki}" in found["permissions"]
    assert "Syncthing" in found["sync tool"]

    write(healthy.root.parent, {".stignore": ".openkbd\n"})
    healthy.configure("jobs = many")
    text = healthy.run("doctor", expect=1).stdout
    assert "ok    sync tool" in text
    assert "FAIL  settings" in text


def test_an_old_sqlite_fails(healthy, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "3.34" in failures(openkbd.open(healthy.root).doctor())["sqlite"]


def test_a_small_second_disk_and_few_watches_fail(healthy, processes):
    namespace = Namespace(processes)
    namespace.run("mount", "-t", "tmpfs", "-o", "size=1m", "small", healthy.raw)
    namespace.limit_watches(4)

    def doctor(root):
        command = (*namespace.enter, OPENKBD, "--kb-dir", root, "doctor", "--json")
        return failures(processes.start(*command).wait(1).json())

    assert doctor(healthy.root).keys() == {"file system", "inotify"}
    namespace.run(OPENKBD, "--kb-dir", healthy.raw, "init")
    assert "MB are free" in doctor(healthy.raw)["free space"]


def test_ocr_is_missed_only_once_a_scan_needs_it(healthy, docs, processes):
    processes.env["PATH"] = str(docs)
    assert failures(healthy.json("doctor")) == {}
    healthy.run("add", write(docs, {"scan.pdf": scanned_pdf()}), expect=None)
    assert "install tesseract" in failures(healthy.json("doctor", expect=1))["ocr"]


def test_the_model_is_asked_but_sent_no_document(healthy, model):
    healthy.configure('model = "openai/stand-in"')
    assert failures(healthy.json("doctor")) == {}
    assert [call for call in model.calls if "tidal" not in call.prompt] == model.calls != []

    model.respond = lambda _: failure(401, "bad key")
    assert "key" in failures(healthy.json("doctor", expect=1))["model"]
