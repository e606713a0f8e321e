"""A backup's format: a gzipped tar of plain files, between a version and a checksum of them all."""

import contextlib
import gzip
import hashlib
import io
import os
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, cast

from journal import Disk
from openkbd.errors import OpenkbdError, UsageError

FORMAT_VERSION = 1
HEAD, TAIL = "openkbd-backup", "openkbd-backup.sha256"
CHUNK = 2**20


class Entry(NamedTuple):
    path: str  # relative to the base
    size: int
    mode: int
    modified: float
    content: IO[bytes]  # at its start


class Damaged(OpenkbdError):
    pass


def publish(disk: Disk, name: str, workshop: str, entries: Iterable[Entry]) -> None:
    """Write an archive in the new folder `workshop`, and then give it its name, durably."""
    partial = f"{workshop}/partial"
    disk.mkdir(workshop)
    try:
        disk.create(partial, b"")
        with io.BufferedWriter(cast(io.RawIOBase, _Appender(disk, partial)), CHUNK) as file:
            _write(file, entries)
        disk.flush(partial)
        if disk.size(name) is None:
            disk.move(partial, name)
        elif not disk.exchange(partial, name):
            disk.move(name, f"{workshop}/earlier")
            disk.move(partial, name)
        for folder in (workshop, ""):
            disk.flush(folder)
    finally:
        with contextlib.suppress(OSError):
            if disk.size(name) is not None and disk.size(f"{workshop}/earlier") is not None:
                disk.unlink(f"{workshop}/earlier")
            clear_up(disk, workshop)


def clear_up(disk: Disk, workshop: str) -> None:
    """A backup that was being replaced stays, since it may be the only one."""
    if disk.size(partial := f"{workshop}/partial") is not None:
        disk.unlink(partial)
    if not disk.names(workshop):
        disk.rmdir(workshop)


def is_archive(file: IO[bytes]) -> bool:
    with contextlib.suppress(OSError, EOFError, zlib.error), gzip.GzipFile(fileobj=file) as data:
        return data.read(len(HEAD) + 1) == HEAD.encode() + b"\0"
    return False


class Reader:
    """An entry may be trusted only once all have been read without an error."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._checksum = hashlib.sha256()

    @property
    def checksum(self) -> bytes:
        return self._checksum.hexdigest().encode()

    def __iter__(self) -> Iterator[tuple[Entry, Iterator[bytes]]]:
        """Yield each with its bytes, which must be read before the next."""
        with _as_damage(), gzip.GzipFile(fileobj=self._file) as data:
            with tarfile.open(fileobj=data, mode="r|", encoding="utf-8") as tar:
                for number, member in enumerate(tar):
                    if (content := tar.extractfile(member) if member.isreg() else None) is None:
                        raise Damaged("it holds something other than a plain file")
                    if number == 0:
                        _check_version(member.name, content.read(100))
                    elif member.name == TAIL:
                        break
                    else:
                        entry = Entry(
                            _safe(member.name), member.size, member.mode, member.mtime, content
                        )
                        yield entry, self._chunks(entry)
                else:
                    raise Damaged("it is cut short")
                if content.read(100) != self.checksum:
                    raise Damaged("its checksum is wrong")
            while data.read(CHUNK):  # to reach gzip's own checksum, which covers the rest
                pass

    def _chunks(self, entry: Entry) -> Iterator[bytes]:
        self._checksum.update(_label(entry))
        with _as_damage():
            while chunk := entry.content.read(CHUNK):
                self._checksum.update(chunk)
                yield chunk


class _Appender(io.RawIOBase):
    def __init__(self, disk: Disk, path: str) -> None:
        self._disk, self._path = disk, path

    def writable(self) -> bool:
        return True

    def write(self, data: "bytes | memoryview", /) -> int:  # type: ignore[override]
        self._disk.append(self._path, bytes(data))
        return len(data)


class _Hashed:
    def __init__(self, content: IO[bytes], checksum: "hashlib._Hash") -> None:
        self._content, self._checksum = content, checksum

    def read(self, size: int = -1, /) -> bytes:
        self._checksum.update(data := self._content.read(size))
        return data


def _write(file: IO[bytes], entries: Iterable[Entry]) -> None:
    checksum = hashlib.sha256()
    with (
        gzip.GzipFile("", "wb", 3, file, mtime=0) as data,
        tarfile.open(fileobj=data, mode="w|", encoding="utf-8") as tar,
    ):

        def add(name: str, text: bytes) -> None:
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))

        add(HEAD, b"%d" % FORMAT_VERSION)
        for entry in entries:
            member = tarfile.TarInfo(entry.path)
            member.size, member.mode, member.mtime = entry.size, entry.mode, int(entry.modified)
            checksum.update(_label(entry))
            tar.addfile(member, _Hashed(entry.content, checksum))
            tar.members.clear()  # type: ignore[attr-defined]
        add(TAIL, checksum.hexdigest().encode())


def _label(entry: Entry) -> bytes:
    return b"%b\0%d\0" % (os.fsencode(entry.path), entry.size)


def _check_version(name: str, version: bytes) -> None:
    if name != HEAD or not version.isdigit():
        raise Damaged("openkbd did not make it")
    if int(version) > FORMAT_VERSION:
        raise UsageError("a newer openkbd made this backup; upgrade openkbd")


def _safe(path: str) -> str:
    if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise Damaged("it names a file outside its folder")
    return path


@contextlib.contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Damaged(str(error).lower()) from None
