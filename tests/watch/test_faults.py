"""Faults that pass, and faults that last."""

import fcntl
import os
import signal

import pytest

from openkbd.catalog.documents import Document
from openkbd.prepare.reasons import UNREADABLE, worker_died
from openkbd.watch.backoff import ATTEMPTS, retry_delay
from tests import samples
from tests.harness import is_alive, note, wait_for, write
from tests.watch.daemons import (
    alerts,
    catch_up,
    history,
    wait_until,
    watch_unprivileged,
)


@pytest.mark.skipif(not hasattr(fcntl, "F_SETLEASE"), reason="it needs Linux's leases")
def test_transient_error_is_retried_without_another_event(kb):
    write(kb.raw, {"a.md": note(0)})
    with (kb.raw / "a.md").open() as file:  # as a file server holds it for a client
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        daemon = kb.watch()
        assert "temporarily unavailable" in wait_until(daemon, "a.md", "failed")["reason"]
    wait_until(daemon, "a.md", "added")


def test_retries_back_off_and_end_unless_an_unreadable_file_can_be_read_again(docs):
    def delays(reason, path, passing=True):
        row = dict.fromkeys(Document.__struct_fields__) | {"reason": reason, "passing": passing}
        rows = (Document(**row | {"failures": count}) for count in range(1, ATTEMPTS + 2))
        return [retry_delay(document, bytes(path)) for document in rows]

    readable = write(docs, {"a.md": note(0)}) / "a.md"
    assert delays("it is damaged", readable, passing=False) == [None] * 6
    assert delays(worker_died(-9), readable) == [1, 4, 16, 64, None, None]
    assert delays(UNREADABLE, docs) == [1, 4, 16, 64, None, None]
    assert delays(UNREADABLE, readable) == [1, 4, 16, 64, 1, 4]


def test_permissions_show_in_status_and_the_file_is_taken_once_they_allow(kb):
    write(kb.raw, {"a.md": note(0), "shut/b.md": note(1)})
    kb.configure("rescan = 3600")
    for name in ("a.md", "shut"):
        (kb.raw / name).chmod(0)
    daemon = watch_unprivileged(kb)
    wait_until(daemon, "a.md", "failed")
    wait_for(lambda: "a.md: cannot read the file: permission denied" in kb.run("status").stdout)
    wait_for(lambda: "shut: cannot read the folder: permission denied" in alerts(kb))
    for name in ("a.md", "shut"):
        (kb.raw / name).chmod(0o700)
    for name in ("a.md", "b.md"):
        wait_until(daemon, name, "added")
    wait_for(lambda: not alerts(kb))


def test_a_lasting_failure_waits_for_retry_or_a_changed_file(kb):
    kb.configure("rescan = 0.05")
    write(kb.raw, {"a.pdf": b"%PDF-1.4 cut short"})
    daemon = kb.watch()
    reason = wait_until(daemon, "a.pdf", "failed")["reason"]
    screen = kb.run("status").stdout
    assert reason in screen
    assert "`openkbd retry`" in screen
    daemon.stop()
    daemon = kb.watch()
    assert catch_up(kb, daemon) == []
    assert kb.json("retry", expect=1)["counts"]["failed"] == 1
    write(kb.raw, {"a.pdf": samples.text_pdf([note(0)])})
    wait_until(daemon, "a.pdf", "added")


def test_worker_death_is_charged_to_its_own_document(kb, slow):
    write(kb.raw, {"a.md": note(0), "z.md": note(1)})
    daemon = kb.watch("--jobs", "2", env=slow.env)
    os.kill(slow.wait_until_started(), signal.SIGKILL)
    assert "SIGKILL" in wait_until(daemon, "slow.pdf", "failed")["reason"]
    slow.finish()
    wait_until(daemon, "slow.pdf", "added")
    assert [outcome for _, outcome in history(daemon)] == ["added", "failed", "added", "added"]


def test_worker_death_that_repeats_sets_the_document_aside(kb, slow):
    for attempt in range(1, ATTEMPTS):  # commands are spared the daemon's waits
        command = kb.start("add", kb.raw, env=slow.env)
        os.kill(slow.wait_until_started(attempt), signal.SIGKILL)
        command.wait(expect=1)
    daemon = kb.watch(env=slow.env)
    wait_for(lambda: kb.json("status")["settling"] == 1)
    os.utime(kb.raw / "slow.pdf")
    os.kill(slow.wait_until_started(ATTEMPTS), signal.SIGKILL)
    wait_until(daemon, "slow.pdf", "failed")
    catch_up(kb, daemon)
    wait_for(lambda: kb.json("status")["settling"] == 0)
    assert "SIGKILL" in kb.json("status")["failures"][0]["reason"]


def test_worker_hang_ends_as_a_time_out_and_the_worker_is_replaced(kb, slow):
    daemon = kb.watch("--jobs", "1", "--timeout", "3", env=slow.env)
    worker = slow.wait_until_started()
    tries = len(history(daemon)) + 1  # an earlier one may have timed out before it reached OCR
    assert "timed out after 3 s" in wait_until(daemon, "slow.pdf", "failed", tries)["reason"]
    assert not is_alive(worker)
    slow.finish()
    catch_up(kb, daemon)


def test_disk_full_leaves_the_wiki_as_it_was_and_work_resumes_with_room(kb, docs, namespace):
    kb.root.mkdir()
    namespace.run("mount", "-t", "tmpfs", "-o", "size=16m", "small", kb.root)
    inside = namespace.inside(kb.root)
    write(docs, {"a.md": note(0)})
    daemon = namespace.watch(kb, docs)
    wait_until(daemon, "a.md", "added")
    index = (inside / "wiki/index.md").read_text()

    room = os.statvfs(inside)
    write(inside, {"ballast": bytes(room.f_bavail * room.f_frsize - 2**20)})
    picture = samples.png() + os.urandom(2 * 2**20)
    write(docs, {"large.png": picture, "b.md": f"{note(6)}\n![A plan](large.png)\n"})
    wait_for(lambda: "the disk is full" in daemon.stderr)
    daemon.stop()
    assert os.listdir(inside / ".openkbd/staging") == []
    assert (inside / "wiki/index.md").read_text() == index

    daemon = namespace.watch(kb, docs)
    wait_for(lambda: "the disk is full" in daemon.stderr)
    (inside / "ballast").unlink()
    wait_until(daemon, "b.md", "added")
    assert history(daemon) == [("b.md", "added")]
