"""`verify` finds each kind of damage, names a remedy that works, and changes nothing."""

import contextlib
import re
import shutil
import sqlite3

import pytest

from openkbd.kb.layout import Layout
from openkbd.repair.verify import verify
from tests.faults import crash_before_placing, flip, segment, unchanged
from tests.harness import note, write, write_notes

TOPIC = "concepts/tidal-power"


def replace(kb, page, old, new):
    assert old in kb.page(page)
    write(kb.wiki, {f"{page}.md": kb.page(page).replace(old, new)})


def sql(kb, statement):
    with contextlib.closing(sqlite3.connect(kb.state / "catalog.db")) as db, db:
        assert db.execute(statement).rowcount


def bring_back_a_removed_page(kb):
    page = kb.page("sources/c")
    kb.run("remove", "c")
    write(kb.wiki, {"sources/c.md": page})


DAMAGE = {
    "0001.log is damaged at offset": lambda kb: flip(segment(kb), 200),
    "torn or damaged": lambda kb: flip(segment(kb), -1),
    "the file is missing": lambda kb: shutil.rmtree(kb.state / "journal"),
    "a.digest is damaged": lambda kb: flip(kb.state / "digests/a.digest", 40),
    "a.digest is missing": lambda kb: (kb.state / "digests/a.digest").unlink(),
    "z.digest is not in the journal": lambda kb: write(kb.state, {"digests/z.digest": "?"}),
    "sources/a.md has lost or altered": lambda kb: replace(kb, "sources/a", "half", "a third"),
    "summaries/b.md has lost or altered": lambda kb: write(kb.wiki, {"summaries/b.md": ""}),
    f"{TOPIC}.md has lost or altered": lambda kb: replace(kb, TOPIC, '"Concept"', "X"),
    "index.md has lost or altered": lambda kb: replace(kb, "index", "[[summaries/c", "[[sources/c"),
    "sources/c.md is missing": lambda kb: (kb.wiki / "sources/c.md").unlink(),
    "dangling link to summaries/a": lambda kb: (kb.wiki / "summaries/a.md").unlink(),
    "no document accounts for": bring_back_a_removed_page,
    "hashes.json disagrees": lambda kb: write(kb.root, {".openkb/hashes.json": "{}"}),
    "staging holds 1 stray file": lambda kb: write(kb.state, {"staging/left/over": "x"}),
    "catalog is damaged": lambda kb: write(kb.state, {"catalog.db": "garbage" * 999}),
    "documents disagree": lambda kb: sql(kb, "DELETE FROM documents WHERE name = 'a'"),
    "terms disagree": lambda kb: sql(kb, "UPDATE terms SET sources = sources + 1"),
    "transaction is unfinished": lambda kb: crash_before_placing(kb, "index", "remove", "c"),
}


@pytest.mark.parametrize("symptom", DAMAGE)
def test_it_finds_the_damage_and_its_advice_mends_it(filled, symptom):
    DAMAGE[symptom](filled)
    with unchanged(filled):
        report = filled.json("verify", expect=1)
    assert not report["ok"]
    assert any(symptom in problem for problem in report["problems"]), report
    filled.run(*re.search(r"run `openkbd (.*?)`", report["problems"][0])[1].split())
    assert verify(Layout(filled.root)).problems == []


def test_a_sound_base_passes_even_without_its_catalog(filled):
    with unchanged(filled):
        assert filled.run("verify").stdout == "No problems found.\n"
    (filled.state / "catalog.db").unlink()
    with unchanged(filled):
        filled.assert_sound()


def test_it_finds_damage_all_along_the_journal(filled):
    """The log's own tests try every byte. This shows that no check of theirs is skipped here."""
    size = segment(filled).stat().st_size
    for offset in (*range(0, size, 29), *range(size - 60, size, 3)):
        flip(segment(filled), offset)
        assert any("damaged" in problem for problem in verify(Layout(filled.root)).problems), offset
        flip(segment(filled), offset)


def test_beside_a_busy_daemon_it_raises_no_false_alarm_but_still_finds_damage(filled):
    daemon = filled.watch("--on-delete", "remove", "--settle", "0")
    notes = write_notes(filled.raw / "notes", 6)
    turn = 0
    while len(daemon.json_lines()) < 60:
        turn += 1
        write(notes, {f"note-{turn % 6:04d}.md": note(100 + turn)})
        (notes / f"note-{(turn + 3) % 6:04d}.md").unlink(missing_ok=True)
        assert verify(Layout(filled.root)).problems == []
        assert daemon.popen.poll() is None
    replace(filled, "sources/a", "half", "a third")
    assert "sources/a.md has lost or altered" in filled.run("verify", expect=1).stdout
    daemon.stop()
