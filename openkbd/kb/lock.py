"""The lock that makes one process the owner of a knowledge base."""

import contextlib
import fcntl
import os
from typing import BinaryIO, Self

import msgspec

from openkbd.kb import layout


class Holder(msgspec.Struct, frozen=True):
    pid: int
    command: str


class OwnerLock:
    """The kernel frees it when its holder dies, so it is never stale."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @classmethod
    def acquire(cls, kb: layout.Layout, command: str) -> Self | None:
        """Return None at once if another process holds it."""
        descriptor = os.open(kb.path(layout.LOCK), os.O_RDWR | os.O_CREAT, 0o666)
        file = os.fdopen(descriptor, "r+b", buffering=0)
        if not try_lock(file):
            file.close()
            return None
        with contextlib.suppress(OSError):  # only a label: a full disk must not keep us out
            file.write(msgspec.json.encode(Holder(os.getpid(), command)).ljust(64))
        return cls(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            os.pwrite(self._file.fileno(), b" " * 64, 0)
        self._file.close()


def try_lock(file: BinaryIO) -> bool:
    """Lock a file exclusively until it is closed, unless another process has."""
    import portalocker  # slow to import, and readers never need it

    try:
        portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    return True


def is_locked(path: str | os.PathLike[str]) -> bool:
    """Probing holds the lock for an instant, so whoever wants it must try more than once."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def current_owner(kb: layout.Layout) -> Holder | None:
    path = kb.path(layout.LOCK)
    if not is_locked(path):
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Holder)
    except msgspec.DecodeError:
        return Holder(0, "openkbd")  # it has not written its label yet
