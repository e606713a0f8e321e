"""Durable requests: how a command reaches whichever process owns the knowledge base.

A request is one file of JSON lines. The command writes the first line and holds a lock on the
file while it waits. The owner appends events, and deletes the file when the run has ended. To
cancel, the command renames the file, which works even on a full disk.
"""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
from msgspec import Struct

from journal.syscalls import full_fsync
from openkbd.kb.layout import REQUESTS, Layout
from openkbd.kb.lock import is_locked, try_lock
from openkbd.kb.records import Corrected, RunOptions, Spent
from openkbd.protocol.events import Event

FORMAT_VERSION = 1
WAITING, CANCELLED, UNFINISHED = ".request", ".cancelled", ".tmp"

_NAME = re.compile(r"\d+-\d+\.(?:request|cancelled|tmp)")  # nothing else here is ours

_decode_event = msgspec.json.Decoder(Event).decode


class Request(Struct, frozen=True):
    command: str  # a kind of run
    paths: list[bytes]  # keys
    options: RunOptions
    listed: list[bytes] = []  # the keys in a manifest, in its order
    urls: list[str] = []
    version: int = FORMAT_VERSION
    gone: list[bytes] = []  # of `paths`: only confirmed as gone, so welcome if they return
    hashes: list[tuple[bytes, bytes]] = []  # of those of `paths` that the owner cannot read
    correction: Corrected | None = None
    spent: Spent | None = None  # by a command that is no run


class SentRequest:
    """The asking side of a request."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self.id = f"{time.time_ns()}-{os.getpid()}"  # so names sort by age
        self.command = request.command
        folder = layout.path(REQUESTS)
        folder.mkdir(exist_ok=True)
        self._path = folder / (self.id + WAITING)
        unfinished = self._path.with_suffix(UNFINISHED)
        self._file = unfinished.open("x+b", buffering=0)
        self._partial_line = b""
        try:
            while not try_lock(self._file):
                continue  # the owner was probing it
            if os.geteuid() == 0:  # the daemon's own user must be able to answer
                with contextlib.suppress(OSError):
                    os.fchown(self._file.fileno(), folder.stat().st_uid, -1)
            _write(self._file, msgspec.json.encode(request) + b"\n")
            full_fsync(self._file.fileno())
            unfinished.rename(self._path)
            _flush_folder(folder)
        except OSError:
            unfinished.unlink(missing_ok=True)
            self.__exit__()
            raise

    def events(self) -> Iterator[Event]:
        """Yield what the owner has said since the last call."""
        *lines, self._partial_line = (self._partial_line + self._file.readall()).split(b"\n")
        for line in lines:
            with contextlib.suppress(msgspec.DecodeError):  # cut short by the owner's death
                yield _decode_event(line)

    def is_open(self) -> bool:
        return self._path.exists()

    def leave(self) -> None:
        """Let it wait for an owner, with nobody to hear the reply."""
        self._file.close()

    def cancel(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._path = self._path.rename(self._path.with_suffix(CANCELLED))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)
        self._file.close()


class ReceivedRequest:
    """The owner's side of a request."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_APPEND), "r+b", buffering=0)

    def read(self) -> Request | None:
        """Return None if this release cannot understand it."""
        return _decode_request(self._file.readall())

    def reply(self, event: Event) -> None:
        with contextlib.suppress(OSError):  # on a full disk, the file's going tells the command
            _write(self._file, b"\n" + msgspec.json.encode(event) + b"\n")

    def close(self, *, served: bool) -> None:
        self._file.close()
        if served:
            self._path.unlink(missing_ok=True)
            self._path.with_suffix(CANCELLED).unlink(missing_ok=True)


def waiting_requests(layout: Layout) -> dict[str, Path]:
    """Return the requests to serve by id, oldest first."""
    folder = layout.path(REQUESTS)
    try:
        names = sorted(filter(_NAME.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        return {}
    return {name.removesuffix(WAITING): folder / name for name in names if name.endswith(WAITING)}


def left_requests(layout: Layout) -> Iterator[Request]:
    """Yield what the waiting requests ask for."""
    for path in waiting_requests(layout).values():
        with contextlib.suppress(OSError):
            yield from filter(None, [_decode_request(path.read_bytes())])


def drop_abandoned(layout: Layout) -> None:
    """Delete the cancelled and half-written requests of commands that are gone."""
    for path in layout.path(REQUESTS).iterdir():
        with contextlib.suppress(OSError):
            # A file is created an instant before it is locked.
            is_young = path.suffix == UNFINISHED and time.time() - path.stat().st_mtime < 60
            is_done = _NAME.fullmatch(path.name) and path.suffix != WAITING
            if is_done and not is_young and not is_locked(path):
                path.unlink()


def _decode_request(data: bytes) -> Request | None:
    try:
        request = msgspec.json.decode(data.partition(b"\n")[0], type=Request)
    except msgspec.DecodeError:
        return None
    return request if request.version <= FORMAT_VERSION else None


def _write(file: BinaryIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


def _flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        full_fsync(descriptor)
    finally:
        os.close(descriptor)
