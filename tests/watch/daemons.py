"""Following a running daemon, and giving it a kernel of its own to run short of things in."""

import functools
import shutil
import subprocess
from pathlib import Path

import pytest

from openkbd.catalog import snapshot
from openkbd.kb.layout import Layout
from tests.harness import OPENKBD, note, wait_for, write

REMOVE = ("--on-delete", "remove")


def lines(daemon, name):
    return [line for line in daemon.json_lines() if Path(line["path"]).name == name]


def history(daemon):
    """Return every outcome so far, as `(file name, outcome)`."""
    return [(Path(line["path"]).name, line["outcome"]) for line in daemon.json_lines()]


def wait_until(daemon, name, outcome, times=1):
    wait_for(lambda: history(daemon).count((name, outcome)) >= times, f"{name} to be {outcome}")
    return [line for line in lines(daemon, name) if line["outcome"] == outcome][-1]


def wait_for_outcomes(daemon, count):
    wait_for(lambda: len(history(daemon)) >= count, f"{count} outcomes")


def catch_up(kb, daemon, folder=None, *, unfinished=0):
    """Let the daemon deal with all that came before a later file. Return those outcomes."""
    _add_marker(daemon, folder or kb.raw)

    def is_done():
        counts = kb.json("status")["counts"]
        return counts["queued"] + counts["claimed"] == unfinished

    def count_runs(view):
        return len(view.catalog.runs.unended())

    wait_for(is_done, "earlier files")
    # An outcome is printed after it shows in `status`, but before its run ends.
    wait_for(lambda: snapshot.read(Layout(kb.root), count_runs) <= unfinished, "their runs to end")
    return [outcome for outcome in history(daemon) if not outcome[0].startswith("zz-")]


def catch_up_on_deletions(kb, daemon, folder=None):
    """Deletions are judged later than arrivals. It needs `--on-delete remove`."""
    marker = _add_marker(daemon, folder or kb.raw)
    marker.unlink()
    wait_until(daemon, marker.name, "removed")
    return catch_up(kb, daemon, folder)


def _add_marker(daemon, folder):
    name = f"zz-{daemon.pid}-{len(history(daemon))}.md"
    write(folder, {name: f"This is the marker {name}.\n"})
    wait_until(daemon, name, "added")
    return folder / name


def watch_notes(kb, count, *arguments):
    """Start a daemon on `raw/0.md` and so on, and wait until they are in."""
    write(kb.raw, {f"{number}.md": note(6 * number) for number in range(count)})
    daemon = kb.watch(*arguments)
    wait_for_outcomes(daemon, count)
    return daemon


def alerts(kb):
    return "\n".join(kb.json("status")["alerts"])


@functools.cache
def _has_namespaces():
    return all(map(shutil.which, ("unshare", "nsenter"))) and not subprocess.call(
        ["unshare", "-Urm", "mount", "-t", "tmpfs", "probe", "/mnt"], stderr=subprocess.DEVNULL
    )


def _require_namespaces():
    if not _has_namespaces():
        pytest.skip("it needs unshare, nsenter and Linux user namespaces")


def _watch(kb, prefix, arguments):
    daemon = kb.processes.start(
        *prefix, OPENKBD, "--kb-dir", kb.root, "watch", "--json", *arguments
    )
    wait_for(lambda: "watching" in daemon.stderr or daemon.popen.poll() is not None)
    assert daemon.popen.poll() is None, daemon.stderr
    return daemon


def watch_unprivileged(kb, *arguments):
    """Start a daemon that must obey permissions, even when root runs the tests."""
    _require_namespaces()
    return _watch(kb, ["unshare", "-U"], arguments)


class Namespace:
    """Mounts and inotify limits that hold only for what the test starts in it."""

    def __init__(self, processes):
        _require_namespaces()
        self._processes = processes
        holder = processes.start("unshare", "-Urm", "sh", "-c", "echo ready; exec sleep 600")
        wait_for(lambda: holder.stdout)
        self._pid = holder.pid
        self.enter = ["nsenter", "-U", "-m", "--preserve-credentials", "-t", holder.pid]

    def run(self, *command):
        return self._processes.start(*self.enter, *command).wait()

    def watch(self, kb, *arguments):
        return _watch(kb, self.enter, arguments)

    def inside(self, path):
        """Return a path by which the test sees `path` as the namespace does."""
        return Path(f"/proc/{self._pid}/root{path}")

    def limit_watches(self, count):
        self.run("sh", "-c", f"echo {count} >/proc/sys/user/max_inotify_watches")
