"""Starting, stopping, and what the daemon tells people and systemd."""

import contextlib
import os
import shutil
import signal
import socket
import sys
import tempfile
import uuid

import pytest

from tests.harness import is_alive, note, tree, wait_for, with_hook, write
from tests.watch.daemons import REMOVE, alerts, catch_up, history, wait_until, watch_notes

# SIGSTOP may land within a turn, where the journal's own check comes first, with another message.
HOLD_BETWEEN_TURNS = """
import os, time
from openkbd.stop import Stop
def wait(stop, seconds, real=Stop.wait):
    real(stop, seconds)
    if os.path.exists("hold"):
        os.rename("hold", "held")
    while os.path.exists("held"):
        time.sleep(0.02)
Stop.wait = wait
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_restart_resumes_pending_work_unprompted(kb, slow, number):
    write(kb.raw, {"x.md": note(0), "y.md": note(1)})
    daemon = kb.watch(env=slow.env)
    worker = slow.wait_until_started()
    daemon.stop(number, expect=-number if number == signal.SIGKILL else 0)
    wait_for(lambda: not is_alive(worker))
    assert "3 waiting" in alerts(kb)
    slow.finish()
    daemon = kb.watch(env=slow.env)
    wait_until(daemon, "y.md", "added")
    assert history(daemon) == [(name, "added") for name in ("slow.pdf", "x.md", "y.md")]
    kb.assert_sound()


def test_what_happened_while_it_was_down_is_caught_up_and_the_rest_is_not_read(kb):
    watch_notes(kb, 4).stop()
    edited = kb.raw / "0.md"
    times = edited.stat()
    edited.write_text(note(0).replace("2 years", "3 years"))
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))
    (kb.raw / "1.md").rename(kb.raw / "moved.md")
    (kb.raw / "2.md").unlink()
    write(kb.raw, {"new.md": note(1)})
    daemon = kb.watch(*REMOVE)
    wait_until(daemon, "2.md", "removed")
    expected = {"0.md": "updated", "moved.md": "moved", "new.md": "added", "2.md": "removed"}
    assert dict(catch_up(kb, daemon)) == expected
    assert len(kb.run("log", kb.raw / "3.md", "--json").json_lines()) == 3


def test_two_instances_the_second_is_refused_and_writes_nothing(kb):
    first = kb.watch()
    wait_for(lambda: kb.json("status")["watching"])
    before = tree(kb.root)
    message = kb.run("watch", expect=2).stderr
    assert f"another openkbd daemon (pid {first.pid}) holds the lock" in message
    assert tree(kb.root) == before
    catch_up(kb, first)


def test_deleting_the_lock_file_lets_no_second_owner_in(kb, docs):
    daemon = watch_notes(kb, 1)
    daemon.popen.send_signal(signal.SIGSTOP)
    (kb.state / "owner.lock").unlink()
    assert "nothing was done" in kb.run("recover").stdout
    add = kb.start("add", write(docs, {"beside.md": note(1)}))
    wait_for((kb.state / "owner.lock").exists, "its try for the lock")
    daemon.popen.send_signal(signal.SIGCONT)
    add.wait()
    assert ("beside.md", "added") in catch_up(kb, daemon)
    assert kb.json("status")["owner"] == daemon.pid
    kb.assert_sound()


def test_a_catalog_that_is_deleted_under_it_is_rebuilt_each_time(kb):
    daemon = watch_notes(kb, 2)
    pages = kb.json("status")["pages"]
    for times in (1, 2):
        (kb.state / "catalog.db").unlink()
        wait_for(lambda times=times: daemon.stderr.count("Rebuilt the catalog") == times)
        assert kb.json("status")["pages"] == pages > 0
    catch_up(kb, daemon)
    kb.assert_sound()


@pytest.mark.parametrize("folder", ["staging", "requests"])
def test_an_empty_folder_that_is_tidied_away_comes_back(kb, folder):
    daemon = kb.watch()
    (kb.state / folder).rmdir()
    wait_for((kb.state / folder).is_dir)
    catch_up(kb, daemon)
    kb.assert_sound()


def test_a_backup_that_is_restored_under_it_is_left_untouched(kb, tmp_path):
    watch_notes(kb, 1).stop()
    backup = shutil.copytree(kb.root, tmp_path / "backup")
    catch_up(kb, daemon := kb.watch(env=with_hook(tmp_path / "hook", HOLD_BETWEEN_TURNS)))
    (tmp_path / "hold").touch()
    wait_for((tmp_path / "held").exists)
    kb.root.rename(tmp_path / "discarded")
    write(backup.rename(kb.root) / "raw", {"new.md": note(1)})
    before = tree(kb.state / "journal")
    (tmp_path / "held").unlink()
    assert "replaced or deleted while in use" in daemon.wait(3).stderr
    assert tree(kb.state / "journal") == before
    kb.assert_sound()


def test_the_daemon_waits_for_a_command_that_owns_the_base(kb, slow):
    command = kb.start("add", kb.raw, env=slow.env)
    slow.wait_until_started()
    daemon = kb.start("watch", "--json")
    wait_for(lambda: f"waiting for `openkbd add` (pid {command.pid})" in daemon.stderr)
    slow.finish()
    command.wait()
    assert catch_up(kb, daemon) == []


def test_status_answers_while_the_daemon_works(kb, slow):
    daemon = kb.watch("--jobs", "2", env=slow.env)
    slow.wait_until_started()
    catch_up(kb, daemon, unfinished=1)
    status = wait_for(lambda: (found := kb.json("status"))["seconds_left"] and found)
    assert (status["owner"], status["needs_recovery"]) == (daemon.pid, False)
    assert (status["counts"]["claimed"], status["counts"]["committed"]) == (1, 1)
    assert status["watching"] == [str(kb.raw)]
    screen = " ".join(kb.run("status", cwd=kb.root).stdout.split())
    for part in (f"openkbd watch (pid {daemon.pid})", "Preparing raw/slow.pdf", "documents/s"):
        assert part in screen
    daemon.stop()
    status = kb.json("status")
    assert (status["owner"], status["preparing"], status["watching"]) == (None, [], [])


def test_logs_carry_their_priority_when_they_go_to_journald(kb):
    write(kb.raw, {"a (conflicted copy).md": note(0)})
    script = 'JOURNAL_STREAM=$("$0" -c "import os; s = os.fstat(2); print(*s[2:0:-1], sep=\':\')")'
    command = (sys.executable, "-m", "openkbd", "--kb-dir", kb.root, "watch")
    daemon = kb.processes.start("sh", "-c", f'export {script}; exec "$0" "$@"', *command)
    wait_for(lambda: "<6>watching" in daemon.stderr and "<4>" in daemon.stderr)
    assert all(line.startswith(("<4>", "<6>")) for line in daemon.stop().stderr.splitlines())


@pytest.mark.parametrize("kind", ["path", "abstract"])
def test_systemd_hears_ready_status_pings_and_stopping(kb, slow, kind):
    if kind == "abstract" and sys.platform != "linux":
        pytest.skip("only Linux has abstract sockets")
    messages = []

    def heard(message):
        with contextlib.suppress(BlockingIOError):
            while True:
                messages.append(listener.recv(4096, socket.MSG_DONTWAIT).decode())
        return sum(found.startswith(message) for found in messages)

    with (
        tempfile.TemporaryDirectory() as folder,  # the path of a socket must be short
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        address = f"{folder}/notify" if kind == "path" else f"@openkbd-test-{uuid.uuid4()}"
        listener.bind(address.replace("@", "\0"))
        env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "1000000"} | slow.env
        daemon = kb.start("watch", env=env)
        wait_for(lambda: heard("READY=1") and heard("STATUS=1 to go"))
        slow.wait_until_started()
        pings = heard("WATCHDOG=1")
        wait_for(lambda: heard("WATCHDOG=1") > pings + 1, "pings during a long conversion")
        slow.finish()
        wait_for(lambda: heard("STATUS=Watching"))
        write(kb.raw, {os.fsdecode(b"\xb7\nSTOPPING=1 (conflicted copy).md"): note(0)})
        wait_for(lambda: heard(f"STATUS={kb.raw}/??STOPPING=1"))
        assert "\udcb7\nSTOPPING" in wait_for(lambda: alerts(kb))
        daemon.popen.terminate()
        wait_for(lambda: heard("STOPPING=1"))
        daemon.wait()
