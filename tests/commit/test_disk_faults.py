"""Input/output errors and full disks."""

import itertools
import shutil

import pytest

from tests.faults import FLUSHES, RENAMES, SmallDisk, copy_of, injecting, segment, traced
from tests.harness import note, outcomes, wait_for, without_warnings, write


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk") as mounted:
        yield mounted


@pytest.fixture
def cramped(changed, new_base, disk):
    return copy_of(changed, new_base("disk/kb"))


def test_a_dirty_rollback_exits_3_and_blocks_writes_until_recovery_succeeds(changed, wikis):
    a = changed.raw / "a.md"
    failed = traced(changed, injecting("renameat2", "error=EIO:when=2+"), "add", a).wait(3)
    assert "neither finished nor undone" in failed.stderr
    assert "openkbd recover" in failed.stderr
    assert changed.json("status")["needs_recovery"]

    left = changed.pages(), segment(changed).read_bytes()
    for command in (("add", changed.raw), ("remove", "c"), ("watch",), ("recover",)):
        traced(changed, injecting("renameat2", "error=EIO"), *command).wait(3)
        assert (changed.pages(), segment(changed).read_bytes()) == left

    assert changed.json("recover")["replayed"] == 1
    changed.run("add", changed.raw)
    assert changed.pages() == wikis.after
    changed.assert_sound()


def test_one_failed_rename_rolls_back_and_can_be_retried(changed, wikis):
    options = injecting(RENAMES, "error=EIO:when=1", changed.wiki / "summaries/a.md")
    report = traced(changed, options, "add", changed.raw / "a.md", "--json").wait(1).json()
    assert "cannot write wiki/summaries/a.md" in report["documents"][0]["reason"]
    assert without_warnings(changed.pages()) == without_warnings(wikis.before)
    assert not changed.staging()
    assert outcomes(changed.json("retry")) == {"a.md": "updated"}


@pytest.mark.parametrize("nth", [1, 2, 3], ids=["claim", "intent", "commit"])
def test_a_failed_flush_of_the_journal_is_never_retried(changed, wikis, tmp_path, nth):
    options = injecting(FLUSHES, f"error=EIO:when={nth}", segment(changed))
    add = traced(changed, options, "add", changed.raw / "a.md").wait(3)
    assert "the journal cannot be written" in add.stderr
    assert "updated" not in add.stdout + add.stderr
    assert (tmp_path / "trace").read_text().count("fsync(") == nth
    changed.run("add", changed.raw)
    assert changed.pages() == wikis.after
    changed.assert_sound()


def test_a_wiki_on_another_file_system_fails_no_document(changed, wikis, disk, tmp_path):
    away = shutil.move(changed.wiki, tmp_path / "disk/wiki")
    changed.wiki.symlink_to(away)
    report = changed.json("add", changed.raw, expect=1)
    assert (report["stop_reason"], report["counts"]["failed"]) == ("blocked", 0)
    assert "another file system" in report["cause"]

    changed.wiki.unlink()
    shutil.move(away, changed.wiki)
    changed.run("resume")
    assert changed.pages() == wikis.after


def test_a_full_disk_fails_no_document_wherever_it_strikes(changed, new_base, disk, wikis):
    blocked = 0
    for spare in itertools.count(0, 5 * 4096):
        kb = copy_of(changed, new_base(f"disk/kb-{spare}"))
        disk.fill(spare)
        add = kb.run("add", kb.raw, "--json", expect=None)
        if add.json()["stop_reason"] == "drained":
            break
        blocked += 1
        assert (add.wait(1).json()["stop_reason"], add.json()["counts"]["failed"]) == ("blocked", 0)
        assert "disk is full" in add.stderr
        assert set(kb.states().values()) <= {"committed", "queued", "claimed"}
        assert ("14 years" in kb.page("sources/a")) == ("14 years" in kb.page("summaries/a"))
        assert ("summaries/d" in kb.page("index")) == kb.has("summaries/d")
        disk.make_room()
        kb.run("add", kb.raw)
        assert kb.pages() == wikis.after
        shutil.rmtree(kb.root)
    assert blocked > 3
    assert kb.pages() == wikis.after


def test_on_a_full_disk_readers_still_answer(cramped, disk):
    disk.fill()
    assert cramped.json("status")["counts"]["committed"] == 3
    cramped.assert_sound()
    assert cramped.run("recover", "--dry-run").stdout == "Nothing to recover.\n"
    assert "disk is full" in cramped.run("recover", expect=1).stderr
    disk.make_room()
    assert cramped.run("recover").stdout == "Nothing to recover.\n"


def test_the_daemon_waits_for_room_and_goes_on(cramped, disk, docs):
    daemon = cramped.watch(docs)
    disk.fill()
    write(docs, {"new.md": note(20)})
    wait_for(lambda: "disk is full" in daemon.stderr)
    disk.make_room()
    wait_for(daemon.json_lines)
    assert [line["outcome"] for line in daemon.stop().json_lines()] == ["added"]
    cramped.assert_sound()
