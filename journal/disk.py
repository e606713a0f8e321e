"""The one door to the file system, narrow enough for tests to put a simulated disk behind it."""

import contextlib
import errno
import os
import posixpath
import stat
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from journal import syscalls

# Past this many files, one flush of the whole file system is cheaper than one flush each.
MOST_SINGLE_FLUSHES = 48


class Disk(Protocol):
    """Paths are relative to one root, which is "". No change is durable until it is flushed."""

    def read(self, path: str, offset: int = 0) -> bytes | None:
        """Return a file's bytes from `offset` on, or None if there is no such file."""

    def size(self, path: str) -> int | None:
        """Return a file's length, or None if there is no such file."""

    def names(self, folder: str) -> list[str]:
        """Return a folder's entries, sorted. A missing folder has none."""

    def is_open(self, path: str) -> bool:
        """Say whether some program is known to have a file open for writing."""

    def create(self, path: str, data: bytes, like: str | None = None) -> None:
        """Make a file hold exactly `data`, with the permissions of the file or folder `like`."""

    def write(self, path: str, offset: int, data: bytes) -> None:
        """Write into an existing file."""

    def append(self, path: str, data: bytes) -> None:
        """Add to the end of a file, creating it if need be."""

    def truncate(self, path: str, size: int) -> None: ...

    def move(self, source: str, target: str) -> None:
        """Rename, raising FileExistsError rather than replace anything."""

    def exchange(self, first: str, second: str) -> bool:
        """Swap two files atomically. Return False if the file system cannot."""

    def unlink(self, path: str) -> None: ...

    def mkdir(self, folder: str) -> None: ...

    def rmdir(self, folder: str) -> None: ...

    def flush(self, path: str) -> None:
        """Make a file's bytes, or a folder's entries, durable."""

    def flush_everything(self) -> bool:
        """Make every change durable. Return False if the system cannot vouch for that."""


def barrier(disk: Disk, paths: Collection[str], *, missing_ok: bool = False) -> None:
    """Return once these files and folders would survive a power cut."""
    if len(paths) > MOST_SINGLE_FLUSHES and disk.flush_everything():
        return
    if sys.platform == "darwin" and len(paths) > 1 and isinstance(disk, RealDisk):
        disk.flush_together(paths, missing_ok=missing_ok)
        return
    for path in paths:
        try:
            disk.flush(path)
        except FileNotFoundError:
            if not missing_ok:
                raise


def folders_above(paths: Iterable[str]) -> list[str]:
    """Return every folder that holds one of `paths`, the root included, parents first."""
    folders: set[str] = set()
    for path in paths:
        while path and (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return sorted(folders)


def make_folders_for(disk: Disk, paths: Iterable[str]) -> None:
    for folder in filter(None, folders_above(paths)):
        with contextlib.suppress(FileExistsError):
            disk.mkdir(folder)


def empty_folder(disk: Disk, folder: str) -> None:
    """Delete everything below `folder`."""
    for name in disk.names(folder):
        path = posixpath.join(folder, name)
        try:
            disk.unlink(path)
        except FileNotFoundError:
            continue  # a dying worker took it
        except (IsADirectoryError, PermissionError):  # macOS answers EPERM for a folder
            empty_folder(disk, path)
            disk.rmdir(path)


def save(disk: Disk, path: str, data: bytes, *, scratch: str) -> None:
    """Create a file whole, by way of `scratch`. Its name is durable once its folder is flushed."""
    disk.create(scratch, data)
    disk.flush(scratch)
    disk.move(scratch, path)


class RealDisk:
    """The file system below `root`. `modes` are for the folders that need one of their own."""

    def __init__(
        self, root: str | os.PathLike[str], modes: Mapping[str, int] | None = None
    ) -> None:
        self._prefix = os.path.join(root, "")
        self._modes = modes or {}
        self._root_descriptor: int | None = None

    def close(self) -> None:
        if self._root_descriptor is not None:
            os.close(self._root_descriptor)
            self._root_descriptor = None

    def read(self, path: str, offset: int = 0) -> bytes | None:
        try:
            with open(self._prefix + path, "rb", buffering=0, opener=_open_plain_file) as file:
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    raise OSError(errno.EINVAL, "Not a regular file", file.name)
                if offset:
                    file.seek(offset)
                return file.readall()
        except FileNotFoundError:
            return None

    def size(self, path: str) -> int | None:
        try:
            return os.stat(self._prefix + path).st_size
        except FileNotFoundError:
            return None

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._prefix + folder))
        except FileNotFoundError:
            return []

    def is_open(self, path: str) -> bool:
        if not syscalls.is_open_for_writing(self._prefix + path):
            return False
        # A network file system may say so of every file, even of one that nobody else knows.
        self.create(control := f"{path}.probe", b"")
        is_credible = not syscalls.is_open_for_writing(self._prefix + control)
        self.unlink(control)
        return is_credible

    def create(self, path: str, data: bytes, like: str | None = None) -> None:
        if self._root_descriptor is None:
            # syncfs reports only the write-back errors that came after its descriptor was opened.
            self._root_descriptor = os.open(self._prefix, os.O_RDONLY)
        self._write(path, os.O_CREAT | os.O_TRUNC, 0, data)
        if like is not None:
            _copy_permissions(self._prefix + like, self._prefix + path)

    def write(self, path: str, offset: int, data: bytes) -> None:
        self._write(path, 0, offset, data)

    def append(self, path: str, data: bytes) -> None:
        self._write(path, os.O_CREAT | os.O_APPEND, 0, data)

    def truncate(self, path: str, size: int) -> None:
        os.truncate(self._prefix + path, size)

    def move(self, source: str, target: str) -> None:
        syscalls.rename_new(self._prefix + source, self._prefix + target)

    def exchange(self, first: str, second: str) -> bool:
        return syscalls.exchange(self._prefix + first, self._prefix + second)

    def unlink(self, path: str) -> None:
        os.unlink(self._prefix + path)

    def mkdir(self, folder: str) -> None:
        os.mkdir(self._prefix + folder, self._modes.get(folder, 0o777))

    def rmdir(self, folder: str) -> None:
        os.rmdir(self._prefix + folder)

    def flush(self, path: str) -> None:
        descriptor = os.open(self._prefix + path, os.O_RDONLY)
        try:
            syscalls.full_fsync(descriptor)
        finally:
            os.close(descriptor)

    def flush_together(self, paths: Iterable[str], *, missing_ok: bool) -> None:
        """On macOS the slow part is emptying a drive's cache, and once does for all its files."""
        drives: dict[int, int] = {}  # a descriptor on each
        with contextlib.ExitStack() as kept:
            for path in paths:
                with contextlib.suppress(*[FileNotFoundError] * missing_ok):
                    descriptor = os.open(self._prefix + path, os.O_RDONLY)
                    try:
                        syscalls.fsync_to_drive(descriptor)
                        if (drive := os.fstat(descriptor).st_dev) not in drives:
                            drives[drive] = os.dup(descriptor)
                            kept.callback(os.close, drives[drive])
                    finally:
                        os.close(descriptor)
            for descriptor in drives.values():
                syscalls.full_fsync(descriptor)

    def flush_everything(self) -> bool:
        return self._root_descriptor is not None and syscalls.syncfs(self._root_descriptor)

    def _write(self, path: str, flags: int, offset: int, data: bytes) -> None:
        descriptor = os.open(self._prefix + path, os.O_WRONLY | flags, 0o666)
        try:
            if offset:
                os.lseek(descriptor, offset, os.SEEK_SET)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)


def _copy_permissions(source: str, target: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        wanted, found = os.stat(source), os.stat(target)
        mode = wanted.st_mode & (0o666 if stat.S_ISDIR(wanted.st_mode) else 0o777)
        if wanted.st_gid != found.st_gid:
            try:
                os.chown(target, -1, wanted.st_gid)
            except OSError:
                mode &= ~0o070 | (mode & 0o007) << 3  # its rights are not for another group
        if mode != stat.S_IMODE(found.st_mode):
            with contextlib.suppress(PermissionError):  # a file system that has no modes
                os.chmod(target, mode)


def _open_plain_file(path: str, flags: int) -> int:
    # Renaming a symbolic link would not move what it points to, and a FIFO would block forever.
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
