"""Taking over OpenKB's knowledge bases, and taking turns with it."""

import fcntl
import signal

import pytest

from tests.faults import unchanged
from tests.harness import note, outcomes, wait_for, write
from tests.openkb import OpenKB


@pytest.fixture
def openkb(kb, docs):
    """OpenKB has ingested two notes, under names that openkbd would not have given."""
    tool = OpenKB(kb)
    write(docs, {"a.md": note(0), "b.md": note(12)})
    tool.add(docs / "a.md", "first")
    tool.add(docs / "b.md", "second")
    return tool


def test_adopt_keeps_names_and_prose(kb, openkb):
    before = {page: kb.page(page) for page in ("summaries/first", "concepts/tidal-power")}
    lines = kb.page("index").splitlines()
    with unchanged(kb):
        plan = kb.json("adopt", "--dry-run")
    report = kb.json("adopt")
    for found in (plan, report):
        assert [(d["name"], d["outcome"]) for d in found["documents"]] == [
            ("first", "added"),
            ("second", "added"),
        ]
    assert all(kb.page(page).startswith(text) for page, text in before.items())
    assert "In trial 12" in kb.page("concepts/tidal-power")
    assert kb.page("sources/first").count("In trial 0") == 1
    assert all(kb.page("index").splitlines().count(line) == 1 for line in lines if line)
    assert [entry["raw_path"] for entry in openkb.registry().values()] == [
        "raw/first.md",
        "raw/second.md",
    ]
    assert not kb.rescued()
    assert kb.json("adopt")["documents"] == []
    kb.assert_sound()


def test_status_points_to_adopt_until_it_is_done(kb, openkb):
    with unchanged(kb):
        assert "2 ingested by OpenKB: `openkbd adopt`" in kb.run("status").stdout
    kb.run("adopt")
    assert kb.json("status")["alerts"] == []


def test_documents_are_digested_from_their_stored_sources(kb, docs, openkb):
    write(docs, {"long.pdf": "not converted", "gone.pdf": "nor this"})
    openkb.add(docs / "long.pdf", "long", pages=[note(1), "The last page is about the seed bank."])
    openkb.add(docs / "gone.pdf", "gone", text=note(2) + "![x](sources/images/gone/p1.png)")
    write(kb.wiki, {"sources/images/gone/p1.png": b"\x89PNG"})
    for path in (docs / "gone.pdf", kb.raw / "gone.pdf", docs / "a.md"):
        path.unlink()
    write(docs, {"b.md": note(24)})
    kb.run("adopt")
    assert "<!-- page 2 -->\n\nThe last page" in kb.page("sources/long")
    assert "(sources/images/gone/p1.png)" in kb.page("sources/gone")
    assert (kb.states()["gone.pdf"], kb.states()["first.md"]) == ("missing", "committed")
    entry = next(entry for entry in openkb.registry().values() if entry["doc_name"] == "long")
    assert (entry["type"], entry["doc_id"]) == ("long_pdf", "4f0c")
    assert outcomes(kb.json("add", docs / "b.md")) == {"b.md": "updated"}
    kb.run("rebuild")
    kb.assert_sound()


def test_add_without_adopt_leaves_openkbs_documents_alone(kb, openkb, tmp_path):
    entries, source = openkb.registry(), kb.page("sources/first")
    run = kb.run("add", write(tmp_path / "new", {"First.md": note(24)}), "--json")
    assert "openkbd adopt" in run.stderr
    assert "--model gpt-5.4" in run.stderr
    assert run.json()["documents"][0]["name"].startswith("First-")
    assert entries.items() < openkb.registry().items()
    assert kb.page("sources/first") == source
    assert "- [[summaries/first]] (short) — On first." in kb.page("index")
    kb.assert_sound()


def test_an_edit_before_adopt_replaces_openkbs_version(kb, docs, openkb):
    kb.run("add", write(docs, {"a.md": note(24)}) / "a.md")
    assert openkb.names() == ["first", "second"]
    assert "trial 24" in kb.page("sources/first")
    assert kb.rescued() == [note(0).encode()]


def test_the_daemon_does_not_take_openkbs_copies_for_new_documents(kb, docs, openkb):
    daemon = kb.watch(kb.raw, "--settle", 0)
    copies = {"first.md": "duplicate", "second.md": "duplicate"}
    wait_for(lambda: kb.states() == {"a.md": "committed", "b.md": "committed"} | copies)
    assert openkb.names() == ["first", "second"]
    kb.run("remove", "first")
    write(kb.raw, {"later.md": note(3)})
    wait_for(lambda: kb.has("summaries/later"))
    daemon.stop()
    assert openkb.names() == ["later", "second"]
    assert "OpenKB's prose on first." in kb.page("summaries/first")


def test_adopt_again_takes_up_what_openkb_changed(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(12), "c.md": note(24)}))
    openkb = OpenKB(kb)
    write(docs, {"b.md": note(36), "d.md": note(1), "e.md": note(2)})
    openkb.remove("a")
    openkb.add(docs / "b.md", "b")
    openkb.add(docs / "d.md", "d", concept="rotas")
    kb.run("add", docs / "e.md")
    assert "- [[concepts/rotas]] — An idea." in kb.page("index")
    assert outcomes(kb.json("adopt")) == {"a.md": "removed", "b.md": "updated", "d.md": "added"}
    assert openkb.names() == ["b", "c", "d", "e"]
    page = kb.page("concepts/tidal-power")
    assert [text in page for text in ("OpenKB's prose", "trial 36", "trial 0")] == [
        True,
        True,
        False,
    ]
    kb.assert_sound()


def test_nothing_is_written_while_openkb_holds_its_lock(kb, docs):
    daemon = kb.watch()
    with (kb.root / ".openkb/ingest.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write(kb.raw, {"a.md": note(0)})
        wait_for(lambda: "waiting for OpenKB" in daemon.stderr)
        assert not kb.has("summaries/a")
        daemon.stop(signal.SIGINT)
        add = kb.start("add", kb.raw)
        wait_for(lambda: "waiting for OpenKB" in add.stderr)
    add.wait()
    assert kb.has("summaries/a")


def test_nothing_is_written_while_openkb_has_an_unfinished_mutation(kb, openkb):
    write(kb.root, {".openkb/journal/1.json": '{"status": "active"}'})
    pages = kb.pages()
    assert "OpenKB left a change unfinished" in kb.run("adopt", expect=1).stderr
    assert kb.pages() == pages
    write(kb.root, {".openkb/journal/1.json": '{"status": "committed"}'})
    assert kb.json("adopt")["counts"]["added"] == 2


def test_the_registry_lets_openkb_delete_no_other_file(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0)}), write(kb.raw, {"a.md": note(1)}))
    entries = {entry["path"]: entry for entry in OpenKB(kb).registry().values()}
    assert entries["raw/a.md"]["raw_path"] == "raw/a.md"
    assert not (kb.root / entries[str(docs / "a.md")]["raw_path"]).exists()


def test_a_copy_follows_its_document_and_replaces_nobodys_file(kb, docs):
    write(kb.raw, {"b.md": "Mine."})
    kb.run("add", write(docs, {"a.MD": note(0), "b.md": note(1)}))
    kb.run("add", docs, "--copy")
    kb.run("add", write(docs, {"a.MD": note(2)}), "--copy")
    copies = {path.name: path.read_text() for path in kb.raw.iterdir()}
    assert copies == {"a.md": note(2), "b.md": "Mine.", "b-2.md": note(1)}
    assert {e["raw_path"] for e in OpenKB(kb).registry().values()} == {"raw/a.md", "raw/b-2.md"}
    kb.run("add", kb.raw)
    assert kb.json("remove", "a")["counts"]["added"] == 0
    kb.assert_sound()
