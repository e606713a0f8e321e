"""What is looked at, and what is found when events fail."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from openkbd.prepare.ignore import is_conflicted_copy, original_of
from tests.harness import note, wait_for, without_warnings, write, write_notes
from tests.watch.daemons import (
    REMOVE,
    alerts,
    catch_up,
    history,
    wait_for_outcomes,
    wait_until,
    watch_notes,
)


def test_sync_tool_folders_and_other_scratch_files_are_skipped_at_any_depth(kb):
    names = [".stversions/a~20260101.md", "x/y/.stversions/a.md", "x/@eaDir/a.md", ".#a.md"]
    names += ["x/.syncthing.a.md.tmp", "~$a.docx", "a.md~", "a.pdf.crdownload", ".git/a.md"]
    write(kb.raw / "early", dict.fromkeys(names, note(0)))
    daemon = kb.watch()
    write(kb.raw / "late", dict.fromkeys(names, note(0)))
    assert catch_up(kb, daemon) == []
    assert kb.json("status")["unsupported"] == 0


@pytest.mark.parametrize(
    "copy",
    [
        b"a (conflicted copy 2026-03-01 101500).md",
        b"a (Conflicted copy phone 202603011015).md",
        b"a (SFConflict me 2026-03-01-10-15-00).md",
        b"a.sync-conflict-20260301-101500-ABCDEFG.md",
        b"a_conflict-20260301-101500.md",
    ],
)
def test_each_sync_tools_conflicted_copy_leads_to_its_original(copy):
    assert is_conflicted_copy(copy)
    assert original_of(b"raw/" + copy) == b"raw/a.md"
    assert not is_conflicted_copy(b"a (conflict of interest).md")


def test_ignore_files_follow_git_and_apply_as_soon_as_they_change(kb):
    write(kb.root, {".openkbdignore": "\ufeff*.txt\r\n"})
    rules = {".openkbdignore": "/drafts/\n!.plan.md\n", "sub/.openkbdignore": "!keep.txt\n"}
    names = ["a.txt", "drafts/b.md", ".plan.md", "sub/drafts/c.md", "sub/keep.txt"]
    write(kb.raw, rules | {name: note(number) for number, name in enumerate(names)})
    daemon = kb.watch()
    assert [name for name, _ in catch_up(kb, daemon)] == [".plan.md", "c.md", "keep.txt"]
    (kb.raw / ".openkbdignore").unlink()
    wait_until(daemon, "b.md", "added")


def test_a_folder_that_holds_the_knowledge_base_never_feeds_on_its_output(new_base, docs):
    kb = new_base("docs/kb")
    write(docs, {"a.md": note(0), "kb/raw/b.md": note(6), "kb/openkbd.toml": "rescan = 0.05"})
    daemon = kb.watch(docs)
    wait_for_outcomes(daemon, 2)
    (docs / "link.md").symlink_to(kb.wiki / "summaries/a.md")
    assert sorted(catch_up(kb, daemon, docs)) == [("a.md", "added"), ("b.md", "added")]
    assert "own output" in kb.run("watch", kb.wiki, expect=2).stderr


def test_nor_does_a_vault_that_the_wiki_is_linked_into(kb, docs):
    (pages := docs / "generated").mkdir()
    kb.configure("rescan = 0.05")
    kb.wiki.symlink_to(pages)
    kb.run("add", write(docs, {"a.md": note(0)}))
    assert [d["name"] for d in kb.json("add", docs, kb.root)["documents"]] == ["a"]
    assert "own output" in kb.run("add", kb.wiki / "sources/a.md", expect=2).stderr
    assert "own output" in kb.run("watch", pages, expect=2).stderr

    daemon = kb.watch(docs)
    write(docs, {"b.md": note(6)})
    wait_until(daemon, "b.md", "added")
    assert catch_up(kb, daemon, docs) == [("b.md", "added")]
    kb.assert_sound()


def test_nested_folders_are_each_watched_once_even_one_that_the_outer_ignores(kb, docs):
    write(docs, {"a.md": note(0), "inner/b.md": note(1), ".hidden/c.md": note(2)})
    daemon = kb.watch(docs, docs / "inner", docs / ".hidden", *REMOVE)
    wait_for_outcomes(daemon, 3)
    (docs / ".hidden/c.md").unlink()
    wait_until(daemon, "c.md", "removed")
    assert len(catch_up(kb, daemon, docs / "inner")) == 4


def test_loops_and_fifos_do_no_harm_and_unsupported_files_are_counted(kb):
    daemon = kb.watch()
    odd = write(kb.raw / "odd", {"program.exe": "MZ", "folder.md/a.md": note(0)})
    (odd / "up").symlink_to("..")
    (odd / "self.md").symlink_to("self.md")
    os.mkfifo(odd / "pipe.md")
    assert catch_up(kb, daemon) == [("a.md", "added")]
    wait_for(lambda: kb.json("status")["unsupported"] == 4)
    odd.rename(kb.root / "elsewhere")
    wait_for(lambda: kb.json("status")["unsupported"] == 0)
    assert daemon.stop().stderr.endswith("stopped\n")


def test_network_share_without_events_is_found_by_the_timed_scan(kb, docs, namespace):
    (kb.raw / "share").mkdir(parents=True)
    kb.configure("rescan = 0.2")
    daemon = namespace.watch(kb)
    namespace.run("mount", "--bind", docs, kb.raw / "share")  # it covers the folder being watched
    write(docs, {"a.md": note(0)})
    assert wait_until(daemon, "a.md", "added")["path"] == str(kb.raw / "share/a.md")


@pytest.mark.skipif(not os.path.isdir("/proc/sys/fs/inotify"), reason="it needs inotify")
def test_lost_events_are_logged_and_every_file_is_ingested_once(kb):
    daemon = kb.watch()
    noise = [kb.raw / ".a", kb.raw / ".b"]
    daemon.popen.send_signal(signal.SIGSTOP)
    threads = Path(f"/proc/{daemon.pid}/task")
    wait_for(lambda: all("(stopped)" in file.read_text() for file in threads.glob("*/status")))
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 100):
        noise[number % 2].touch()
    write_notes(kb.raw / "new", 20)
    daemon.popen.send_signal(signal.SIGCONT)
    wait_for_outcomes(daemon, 20)
    wait_for(lambda: "events were lost" in daemon.stderr, "the warning")  # a scan may come first
    assert catch_up(kb, daemon, kb.raw / "new") == [
        (f"note-{n:04d}.md", "added") for n in range(20)
    ]


@pytest.mark.parametrize("when", ["at the start", "later"])
def test_watch_limit_is_named_and_scanning_carries_on_until_it_is_raised(kb, namespace, when):
    kb.configure("rescan = 0.2")
    namespace.limit_watches(3)
    files = {f"{number}/{number}.md": note(number) for number in range(5)}
    write(kb.raw, files if when == "at the start" else {})
    daemon = namespace.watch(kb)
    write(kb.raw, files if when == "later" else {})
    wait_for(lambda: "fs.inotify.max_user_watches" in daemon.stderr)
    assert "fs.inotify.max_user_watches" in alerts(kb)
    assert len(catch_up(kb, daemon, kb.raw / "4")) == 5
    namespace.limit_watches(100)
    wait_for(lambda: not alerts(kb))


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_missing_mount_retracts_nothing_and_is_watched_on_its_return(kb, docs, namespace, restart):
    volume, shelf = write(kb.raw, {"volume/.keep": "", "a.md": note(0)}) / "volume", docs
    namespace.run("mount", "-t", "tmpfs", "volume", shelf)
    write(namespace.inside(shelf), {"b.md": note(6)})
    namespace.run("mount", "--bind", shelf, volume)
    kb.configure("rescan = 3600")
    daemon = namespace.watch(kb, *REMOVE)
    wait_for_outcomes(daemon, 2)
    before = kb.pages()

    if restart:
        daemon.stop()
        (kb.state / "progress.json").unlink()  # it is disposable
    namespace.run("umount", volume)
    daemon = namespace.watch(kb, *REMOVE) if restart else daemon
    wait_until(daemon, "b.md", "skipped")
    wait_for(lambda: f"{volume} is unavailable" in alerts(kb))
    assert (without_warnings(kb.pages()), kb.states()["b.md"]) == (
        without_warnings(before),
        "missing",
    )

    namespace.run("mount", "--bind", shelf, volume)
    wait_for(lambda: not alerts(kb) and kb.states()["b.md"] == "committed")
    assert kb.pages() == before
    catch_up(kb, daemon, namespace.inside(volume))


@pytest.mark.parametrize("how", ["renamed", "deleted"])
def test_a_watched_folder_that_goes_is_awaited(kb, docs, how):
    daemon = watch_notes(kb, 1, *REMOVE)
    if how == "renamed":
        kb.raw.rename(docs / "away")
    else:
        shutil.rmtree(kb.raw)
    wait_for_outcomes(daemon, 2)
    wait_for(lambda: f"{kb.raw} is unavailable" in alerts(kb))
    write(kb.raw, {"0.md": note(0)})
    wait_for(lambda: not alerts(kb))
    catch_up(kb, daemon)
    assert "removed" not in dict(history(daemon)).values()
    assert kb.states()["0.md"] == "committed"


def test_a_mistyped_folder_is_refused_before_anything_is_made(kb, docs):
    assert "there is no folder" in kb.run("watch", docs / "typo", expect=2).stderr
    assert not kb.root.exists()
