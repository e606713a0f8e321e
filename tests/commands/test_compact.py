import contextlib
import sqlite3

import openkbd
from journal import frames
from tests import forked
from tests.harness import note, write
from tests.history import succeed
from tests.watch.daemons import wait_until

EDITS = 12


def journal(kb):
    return [file.read_bytes() for file in sorted((kb.state / "journal").iterdir())]


def versions(kb):
    return {frames.decode_segment_header(segment)[0] for segment in journal(kb)}


def size(kb):
    return sum(map(len, journal(kb)))


def test_after_many_edits_it_is_near_a_fresh_journal_and_still_rebuilds_the_catalog(kb, new_base):
    forked.preload()
    base, fresh = openkbd.open(kb.root, create=True), new_base("fresh")
    for edit in range(EDITS + 1):
        assert edit > 1 or "compact" not in str(base.status()["alerts"])
        files = {f"{number}.md": note(20 * edit + number) for number in range(20)}
        succeed(kb.root, "add", write(kb.raw, files))
    succeed(fresh.root, "add", write(fresh.raw, files))
    succeed(kb.root, "remove", "0")
    succeed(kb.root, "set", "1", "--title", "A better title")
    assert "`openkbd compact`" in str(base.status()["alerts"])
    assert versions(kb) == {1}
    before = (size(kb), kb.pages(), kb.json("list"))

    assert kb.json("compact") == {"bytes_before": before[0], "bytes_after": size(kb)}

    assert size(kb) <= 2 * size(fresh)
    assert versions(kb) == {2}
    assert "compact" not in str(base.status()["alerts"])
    (kb.state / "catalog.db").unlink()
    succeed(kb.root, "add", kb.raw)  # what was removed stays out
    assert (kb.pages(), kb.json("list")) == before[1:]
    kb.assert_sound()


def test_the_daemon_does_it_and_goes_on(filled):
    daemon = filled.watch()
    filled.run("compact")
    write(filled.raw, {"a.md": note(12)})
    wait_until(daemon, "a.md", "updated")
    assert filled.json("search", "trial 12")[0]["page"].endswith("/a.md")
    assert "standing" in filled.run("log", "a").stdout
    daemon.stop()
    filled.assert_sound()
    assert not filled.rescued()


def test_it_keeps_a_queue(changed, wikis):
    changed.run("add", changed.raw, "--max-docs", 1)
    changed.run("compact")
    (changed.state / "catalog.db").unlink()
    changed.run("resume")
    assert changed.pages() == wikis.after


def test_a_catalog_that_has_decayed_does_not_become_the_truth(filled):
    before = filled.json("list")
    with contextlib.closing(sqlite3.connect(filled.state / "catalog.db")) as db, db:
        db.execute("UPDATE documents SET hash = x'00' WHERE name = 'a'")
    filled.run("compact")
    assert filled.json("list") == before


def test_a_damaged_snapshot_is_never_taken_for_an_empty_base(filled, wikis):
    filled.run("compact")
    last = max((filled.state / "journal").iterdir())
    last.write_bytes(last.read_bytes()[:200])
    assert "--salvage" in filled.run("add", filled.raw, expect=3).stderr
    filled.run("recover", "--salvage")
    assert filled.pages() == wikis.before
