"""One bad thing fails alone, with its name and a next step, and the owner goes on."""

import fcntl
import os
import signal
import subprocess

import pytest

from journal import RealDisk
from openkbd.kb import stored
from tests.faults import flip, unchanged
from tests.harness import OPENKBD, PATIENCE, note, outcomes, wait_for, with_hook, write, write_notes
from tests.readonly import on_read_only_mount, without_write_permission
from tests.watch.daemons import alerts, catch_up, wait_until, watch_notes

# Python imports it at start, so the real command runs with a bug that one name sets off.
BUG = """
import {module} as module
def faulty(*arguments, real=module.{function}):
    if "bad" in repr(arguments):
        raise ZeroDivisionError("a bug")
    return real(*arguments)
module.{function} = faulty
"""


def with_bug(tmp_path, module, function):
    bug = BUG.format(module=module, function=function)
    return with_hook(tmp_path / "bug", bug) | {"OPENKBD_DEBUG": ""}


@pytest.mark.parametrize("seconds", [11e9, 15e9])
def test_a_file_from_the_far_future_is_a_file_like_any_other(kb, docs, seconds):
    os.utime(write(docs, {"a.md": note(0)}) / "a.md", (seconds, seconds))
    if (docs / "a.md").stat().st_mtime != seconds:
        pytest.skip("this file system has no such dates")
    assert outcomes(kb.json("add", docs)) == {"a.md": "added"}
    assert kb.json("add", docs)["documents"][0]["reason"] == "unchanged"


@pytest.mark.parametrize("name", ["min_sources", "memory_limit_mb", "max_depth", "model_context"])
def test_a_number_that_cannot_be_stored_is_a_bad_setting(kb, docs, name):
    kb.configure(f"{name} = 99999999999999999999")
    assert f"bad value for `{name}`" in kb.run("add", docs, expect=2).stderr


@pytest.mark.parametrize("is_running", [True, False])
def test_folders_that_are_nested_very_deeply_stop_nothing(kb, docs, is_running):
    daemon = kb.watch(docs) if is_running else None
    deep = "/".join("d" * 1100)
    try:
        subprocess.run(["mkdir", "-p", deep], cwd=docs, check=True)
        (docs / deep / "deep.md").write_text(note(0))
        daemon = daemon or kb.watch(docs)
        wait_until(daemon, "deep.md", "added")
        catch_up(kb, daemon, docs)
        daemon.stop()
    finally:
        subprocess.run(["rm", "-r", "d"], cwd=docs, check=True)  # too deep for pytest's own


@pytest.mark.parametrize(
    ("module", "function"),
    [
        ("openkbd.ingest.discover", "discover"),
        ("openkbd.ingest.scheduler", "match_moves"),
        ("openkbd.commit.naming", "name_candidates"),
    ],
)
def test_a_bug_that_one_request_meets_fails_only_that(kb, docs, tmp_path, module, function):
    daemon = kb.watch(env=with_bug(tmp_path, module, function))
    failed = kb.run("add", write(docs, {"bad.md": note(0)}) / "bad.md", expect=1)
    assert "unexpected ZeroDivisionError: a bug; please report it" in failed.stdout + failed.stderr
    kb.run("add", write(docs, {"good.md": note(1)}) / "good.md")
    daemon.stop()
    kb.assert_sound()


def test_a_bug_that_one_folder_meets_shows_in_status(kb, docs, tmp_path):
    write(docs, {"bad/a.md": note(0), "good/b.md": note(1)})
    env = with_bug(tmp_path, "openkbd.watch.folder", "split_unchanged")
    daemon = kb.watch(docs / "bad", docs / "good", env=env)
    wait_until(daemon, "b.md", "added")
    wait_for(lambda: "bad cannot be scanned: unexpected ZeroDivisionError" in alerts(kb))


def test_a_damaged_digest_fails_its_own_document(kb):
    daemon = watch_notes(kb, 2)
    flip(kb.state / "digests/0.digest", -1)
    (kb.raw / "0.md").rename(kb.raw / "moved.md")
    assert "recover --salvage" in wait_until(daemon, "moved.md", "failed")["reason"]
    catch_up(kb, daemon)


@pytest.mark.parametrize("is_running", [True, False])
def test_a_lock_that_cannot_be_opened_blocks_with_a_reason_and_backs_off(kb, is_running):
    kb.run("init")
    daemon = kb.watch() if is_running else None
    (lock := kb.root / ".openkb/ingest.lock").unlink()
    lock.mkdir()
    write(kb.raw, {"a.md": note(0)})
    daemon = daemon or kb.start("watch", "--json")
    wait_for(lambda: "ingest.lock: is a directory; delete it" in alerts(kb))
    wait_for(lambda: "again in 2 s" in daemon.stderr)
    lock.rmdir()
    wait_until(daemon, "a.md", "added")


def test_status_says_when_the_owner_waits_for_openkb(kb):
    daemon = kb.watch()
    with (kb.root / ".openkb/ingest.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write(kb.raw, {"a.md": note(0)})
        wait_for(lambda: "waiting for OpenKB" in alerts(kb))
    wait_until(daemon, "a.md", "added")
    wait_for(lambda: not alerts(kb))


@pytest.mark.parametrize("how", [on_read_only_mount, without_write_permission])
def test_a_read_only_copy_can_be_checked_and_read(kb, docs, how):
    def run(*arguments):
        return kb.processes.start(*prefix, OPENKBD, "--kb-dir", kb.root, *arguments).wait()

    kb.run("add", write_notes(docs, 8))
    expected, prefix = kb.json("status"), how(kb.root)
    with unchanged(kb):
        assert run("verify").stdout == "No problems found.\n"
        assert run("status", "--json").json() == expected
        assert "note-0007" in run("list").stdout


@pytest.mark.parametrize("command", ["watch", "add"])
def test_output_that_nobody_reads_holds_up_neither_the_work_nor_a_stop(kb, docs, tmp_path, command):
    folder = write_notes(tmp_path / ("long" * 50), 60)
    kb.run("init")
    arguments = [OPENKBD, "--kb-dir", kb.root, command, folder]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pipesize=4096
    ) as owner:
        try:
            wait_for(lambda: kb.json("status")["counts"]["committed"] == 60)
            kb.run("add", write(docs, {"late.md": note(99)}))
            owner.send_signal(signal.SIGTERM)
            assert owner.wait(PATIENCE) == 0
        finally:
            owner.kill()
    kb.assert_sound()


def test_a_slow_reader_still_gets_every_line(kb, tmp_path):
    folder = write_notes(tmp_path / ("long" * 50), 60)
    kb.run("init")
    arguments = [OPENKBD, "--kb-dir", kb.root, "add", folder]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, pipesize=4096) as add:
        wait_for(lambda: kb.json("status")["counts"]["committed"] == 60)
        lines = add.stdout.read().splitlines()
    assert lines == [f"added   {path}" for path in sorted(folder.iterdir())] + ["Done: 60 added."]


def test_a_digest_of_an_older_format_is_read_and_a_newer_one_is_called_newer(kb, docs, monkeypatch):
    kb.run("add", write(docs, {"a.md": note(0)}))
    monkeypatch.setattr(stored, "FORMAT_VERSION", stored.FORMAT_VERSION + 1)
    published = stored.read_published(RealDisk(kb.root), "a")
    assert published.content.text() == note(0)

    write(kb.state, {"digests/a.digest": published.encode()})
    for command in (["verify"], ["recover", "--salvage"]):
        assert "a newer openkbd wrote" in kb.run(*command, expect=3).stderr
    assert (kb.state / "digests/a.digest").read_bytes() == published.encode()
