"""`recover`, and the same recovery at every owner's start."""

import signal

import pytest

from journal import frames
from tests.faults import (
    RENAMES,
    copy_of,
    crash_before_placing,
    flip,
    injecting,
    segment,
    traced,
    unchanged,
)
from tests.harness import note, tree, write

NOTHING = "Nothing to recover.\n"


@pytest.fixture
def crashed(changed):
    """Killed halfway through the transaction that updates a.md."""
    crash_before_placing(changed, "summaries/a", "add", changed.raw / "a.md")
    return changed


def figures(report):
    return report["replayed"], report["rolled_back"], report["requeued"]


def test_it_replays_says_so_and_then_finds_nothing(crashed):
    assert crashed.json("status")["needs_recovery"]
    assert "2 years" in crashed.page("summaries/a")

    assert crashed.run("recover").stdout.splitlines() == [
        "Run 2 (`add`) was interrupted.",
        f"Replayed a transaction, so it is whole. It covers {crashed.raw / 'a.md'}.",
    ]
    assert "14 years" in crashed.page("summaries/a")
    assert not crashed.has("summaries/d")  # it ingests nothing
    assert not crashed.json("status")["needs_recovery"]
    crashed.assert_sound()
    with unchanged(crashed):
        assert crashed.run("recover").stdout == NOTHING


def test_rollback_undoes_it_and_queues_the_document_again(crashed, wikis):
    said = crashed.run("recover", "--rollback").stdout
    assert "Rolled back a transaction" in said
    assert "Queued 1 document again" in said
    assert "`openkbd resume`" in said
    assert tree(crashed.wiki) == tree(wikis.root / "wiki")
    assert crashed.states()["a.md"] == "queued"
    crashed.assert_sound()
    assert crashed.json("resume")["counts"]["updated"] == 1


def test_a_dry_run_changes_nothing_and_foretells_the_real_one(crashed, new_base):
    for name, flags, expected in (("replay", (), (1, 0, 0)), ("undo", ("--rollback",), (0, 1, 1))):
        with unchanged(crashed):
            plan = crashed.run("recover", "--dry-run", "--json", *flags)
        assert "Would " in plan.stderr
        done = copy_of(crashed, new_base(name)).json("recover", *flags)
        assert figures(plan.json()) == figures(done) == expected


def test_it_rolls_back_when_a_staged_file_is_damaged(crashed, wikis):
    staged = (crashed.state / "staging").iterdir()
    next(f for f in staged if b"full_text:" in f.read_bytes()).write_bytes(b"")
    assert figures(crashed.json("recover")) == (0, 1, 1)
    assert crashed.pages() == wikis.before


@pytest.mark.parametrize(
    "pages", [("summaries/a", "index"), ("sources/a",)], ids=["not yet placed", "placed"]
)
def test_what_a_person_writes_after_the_crash_stays(crashed, pages):
    for page in pages:
        write(crashed.wiki, {f"{page}.md": crashed.page(page) + "\nMy own line.\n"})
    assert "Kept your changes to" in crashed.run("recover").stdout
    crashed.assert_sound()
    crashed.run("resume")
    for page in pages:
        assert "14 years" in crashed.page(page)
        assert crashed.page(page).endswith("\nMy own line.\n")


def test_any_owner_recovers_first(crashed, wikis):
    assert "recovery: Replayed a transaction" in crashed.run("add", crashed.raw).stderr
    assert crashed.pages() == wikis.after
    assert crashed.page("log").count("a.md") == 2


def test_a_recovery_that_is_killed_can_be_repeated_the_other_way(crashed, wikis):
    killed = traced(crashed, injecting(RENAMES, "signal=KILL:when=2"), "recover")
    killed.wait(-signal.SIGKILL)
    assert figures(crashed.json("recover", "--rollback")) == (0, 1, 1)
    assert crashed.pages() == wikis.before


def test_a_torn_tail_is_rescued(filled):
    whole = segment(filled).read_bytes()
    segment(filled).write_bytes(whole + b"\xf1FRM half")
    said = filled.run("recover").stdout
    assert "Cut an unfinished write of 9 bytes off the journal." in said
    assert f"Rescued {filled.state}/rescued/torn-tail-" in said
    assert filled.rescued() == [b"\xf1FRM half"]
    assert segment(filled).read_bytes() == whole


def test_beside_a_daemon_it_says_so_and_does_nothing(filled):
    daemon = filled.watch()
    write(filled.state, {"staging/open": "the daemon's"})
    for flags in ((), ("--rollback",), ("--salvage",)):
        said = filled.run("recover", *flags).stdout
        assert f"pid {daemon.pid}" in said
        assert "nothing was done" in said
    assert "open" in filled.staging()
    daemon.stop()


CATALOG_FAULTS = {
    "deleted": lambda data: None,
    "emptied": lambda data: b"",
    "not a database": lambda data: b"garbage" * 999,
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten inside": lambda data: data[:8192] + b"\xa5" * (len(data) - 8192),
}


@pytest.mark.parametrize("fault", CATALOG_FAULTS)
def test_a_lost_or_corrupt_catalog_is_rebuilt(changed, new_base, wikis, fault):
    catalog = changed.state / "catalog.db"
    data = CATALOG_FAULTS[fault](catalog.read_bytes())
    catalog.unlink()
    if data is not None:
        catalog.write_bytes(data)
    assert changed.states() == dict.fromkeys(("a.md", "b.md", "c.md"), "committed")

    other = copy_of(changed, new_base("other"))
    assert other.run("recover").stdout == "Rebuilt the catalog from the journal.\n"
    other.assert_sound()
    changed.run("add", changed.raw)
    assert changed.pages() == wikis.after


def test_an_old_catalog_is_caught_up(changed, wikis):
    changed.run("add", changed.raw)
    write(changed.state, {"catalog.db": (wikis.root / ".openkbd/catalog.db").read_bytes()})
    assert changed.run("recover").stdout == "Brought the catalog up to the journal.\n"
    changed.assert_sound()


def test_a_damaged_journal_stops_every_owner_with_the_place_and_the_remedy(changed):
    flip(segment(changed), frames.SEGMENT_HEADER_SIZE + frames.FRAME_HEADER_SIZE)
    with unchanged(changed):
        for command in (("add", changed.raw), ("watch",), ("recover",), ("recover", "--dry-run")):
            said = changed.run(*command, expect=3).stderr
            assert "0000000000000001.log is damaged at offset 28" in said
            assert "openkbd recover --salvage" in said


def test_a_newer_journal_is_refused_untouched(changed):
    with segment(changed).open("r+b") as file:
        file.write(frames.encode_segment_header(frames.START, frames.FORMAT_VERSION + 1))
    write(changed.state, {"staging/new": "it may need this", "catalog.db": "another format"})
    with unchanged(changed):
        for command in ("add", "watch", "recover", "recover --salvage", "verify", "status"):
            arguments = [*command.split(), *([changed.raw] if command == "add" else [])]
            assert "upgrade openkbd" in changed.run(*arguments, expect=3).stderr


def test_a_killed_removal_is_served_before_the_add_that_came_after_it(kb, docs):
    kb.run("add", file := write(docs, {"a.md": note(0)}) / "a.md")
    as_the_owner = injecting("openat", "signal=KILL", kb.root / ".openkb/ingest.lock")
    traced(kb, as_the_owner, "remove", file).wait(-signal.SIGKILL)
    assert any((kb.state / "requests").iterdir())
    assert kb.json("add", file)["counts"]["added"] == 1
    assert kb.states() == {"a.md": "committed"}


def test_a_removal_holds_though_a_killed_rebuild_forgets_the_document_first(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(1)}))
    rules = write(docs, {".openkbdignore": "a.md"}) / ".openkbdignore"
    as_the_owner = injecting("openat", "signal=KILL", kb.root / ".openkb/ingest.lock")
    traced(kb, as_the_owner, "rebuild").wait(-signal.SIGKILL)
    kb.run("remove", docs / "a.md")
    rules.unlink()
    kb.run("add", docs)
    assert kb.states() == {"a.md": "removed", "b.md": "committed"}
