"""File systems of our own, to fill or to cut the power of. Each is mounted for a `with` block."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from ..checks import wait_for
from .base import flush

PAGE = 4096
_SIZE = 16 * 2**20


class Unavailable(Exception):
    """A tool is missing, or refused."""


class Folder:
    """Part of whatever file system is there."""

    def __init__(self, path):
        self.path = path
        path.mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class _Mounted(Folder):
    def __exit__(self, failure, *_):
        evidence = self.path.with_name("evidence")
        try:
            if failure and os.path.ismount(self.path):
                shutil.copytree(self.path, evidence, ignore=shutil.ignore_patterns("ballast"))
        finally:
            if os.path.ismount(self.path):
                _tool("umount", "--lazy", self.path)  # a dying worker may still hold a file
        if evidence.exists():
            evidence.replace(self.path)


class SmallDisk(_Mounted):
    def __enter__(self):
        _tool("mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "torture", self.path)
        return self

    def fill(self, spare_pages):
        with (self.path / "ballast").open("wb") as ballast, contextlib.suppress(OSError):
            size = (os.statvfs(self.path).f_bavail - spare_pages) * PAGE
            os.posix_fallocate(ballast.fileno(), 0, size)

    def make_room(self):
        (self.path / "ballast").unlink(missing_ok=True)


class LoopDisk(_Mounted):
    """ext4 in an image file, which holds only what the kernel has really written."""

    def __enter__(self):
        self._image = self.path.with_suffix(".img")
        self._image.touch()
        os.truncate(self._image, _SIZE)
        eager = "lazy_itable_init=0,lazy_journal_init=0"
        _tool("mkfs.ext4", "-q", "-b", PAGE, "-I", 256, "-E", eager, self._image)
        self._mount()
        return self

    def flush_another_file(self):
        """As any program may. It makes every rename durable, but nobody else's data."""
        (other := self.path / "other").write_bytes(os.urandom(8))
        flush(other)

    def cut_power(self):
        """Go on with a copy of the image. Whatever was using the disk must be dead."""
        copy = self._image.with_suffix(".copy")
        device = os.stat(self.path).st_dev
        statistics = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")

        def writes():
            fields = statistics.read_text().split()
            return fields[4], fields[6], fields[8]  # finished, their sectors, in flight

        def copy_at_rest():
            """A copy made during write-back would be a state that no disk was ever in."""
            before = writes()
            shutil.copyfile(self._image, copy)
            return before[-1] == "0" and writes() == before

        wait_for(copy_at_rest, "the disk to rest")
        _tool("umount", self.path)
        copy.replace(self._image)
        self._mount()

    def _mount(self):
        # No commits on a timer, and none of ext4's mercy for programs that forget to flush.
        _tool("mount", "-o", "loop,commit=600,noauto_da_alloc", self._image, self.path)


def _tool(*words):
    if os.geteuid() != 0:
        raise Unavailable("mounting needs root")
    if not shutil.which(words[0]):
        raise Unavailable(f"{words[0]} is not installed")
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{words[0]} failed: {' '.join(done.stderr.split())}")
