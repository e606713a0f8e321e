"""Making the real command crash or fail at a chosen system call, and filling its disk."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess

import pytest

from tests.harness import OPENKBD, tree
from tests.needs import need

RENAMES = "rename,renameat,renameat2"
FLUSHES = "fsync,syncfs"


@functools.cache
def _can_trace():
    probe = ["strace", "-o", os.devnull, "true"]
    return shutil.which("strace") and not subprocess.run(probe, capture_output=True).returncode


def traced(kb, options, *arguments, **keywords):
    """Start a command under strace, whose log is `trace` in the test's folder."""
    need(_can_trace(), "it needs strace, and leave to use ptrace")
    strace = ("strace", "-o", kb.processes.folder / "trace", *options)
    return kb.processes.start(*strace, OPENKBD, "--kb-dir", kb.root, *arguments, **keywords)


def injecting(calls, fault, *paths):
    """Return strace's options for a fault, such as "error=EIO:when=2", in calls on `paths`."""
    only = [f"--trace-path={path}" for path in paths]
    return [*only, f"--trace={calls}", f"--inject={calls}:{fault}"]


def crash_before_placing(kb, page, *arguments):
    """Run a command, and kill it inside the transaction that writes `page`."""
    options = injecting(RENAMES, "signal=KILL", kb.wiki / f"{page}.md")
    traced(kb, options, *arguments).wait(-signal.SIGKILL)


def copy_of(kb, other):
    shutil.copytree(kb.root, other.root)
    return other


def segment(kb):
    return max((kb.state / "journal").iterdir())


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


@contextlib.contextmanager
def unchanged(kb):
    before = tree(kb.root)
    yield
    after = tree(kb.root)
    changed = [path for path in before | after if before.get(path, 0) != after.get(path, 0)]
    assert not changed, changed


class SmallDisk:
    """A file system of 8 MB, mounted for a `with` block."""

    def __init__(self, path):
        self._path = path

    def __enter__(self):
        self._path.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", self._path]
        if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("mounting a small tmpfs needs root, on Linux")
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self._path], check=True)

    def fill(self, spare_bytes=0):
        space = os.statvfs(self._path)
        (self._path / "ballast").write_bytes(bytes(space.f_bavail * space.f_frsize - spare_bytes))

    def make_room(self):
        (self._path / "ballast").unlink()
