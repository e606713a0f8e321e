"""The lock that makes one process the owner of a knowledge base."""

import contextlib
import fcntl
import os
import pwd
from typing import BinaryIO, Self

import msgspec

from openkbd.errors import NeedsAttention, UsageError
from openkbd.kb import privacy
from openkbd.kb.layout import LOCK, STATE, Layout
from openkbd.kb.pulse import Pulse

_LABEL_SIZE = 64


class Holder(msgspec.Struct, frozen=True):
    pid: int
    command: str


class OwnerLock:
    """The kernel frees it when its holder dies, so it is never stale.

    People do delete lock files, so the folder that holds the file is locked as well.
    """

    def __init__(self, layout: Layout, command: str, file: BinaryIO, folder: int) -> None:
        self._layout = layout
        self._command = command
        self._file = file
        self._folder = folder
        self.pulse = Pulse(layout)

    @classmethod
    def acquire(cls, layout: Layout, command: str) -> Self | None:
        """Return None at once if another process holds it."""
        state = layout.path(STATE)
        if os.geteuid() == 0 and (user := state.stat().st_uid):
            if is_locked(state):
                return None
            raise UsageError(
                f"{layout.root} belongs to another user, who could not change what root wrote "
                f"there; run this under `sudo -u {_user_name(user)}`"
            )
        if (file := _lock_file(layout)) is None:
            return None
        lock = cls(layout, command, file, os.open(state, os.O_RDONLY))
        if _is_refused(lock._folder, fcntl.LOCK_EX):
            lock.__exit__()
            return None
        lock._label()
        privacy.hide_state_from_git(layout)
        return lock

    def renew(self) -> None:
        """Put the file back if it was deleted. Raise if the whole folder was."""
        if _is_at(self._file.fileno(), self._layout.path(LOCK)):
            return
        if not _is_at(self._folder, state := self._layout.path(STATE)):
            raise NeedsAttention(
                f"{state} was moved, replaced or deleted while in use; start openkbd again"
            )
        with contextlib.suppress(OSError):  # the folder's lock is enough meanwhile
            if file := _lock_file(self._layout):
                self._file.close()
                self._file = file
                self._label()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            os.pwrite(self._file.fileno(), b" " * _LABEL_SIZE, 0)
        self.pulse.close()
        os.close(self._folder)
        self._file.close()

    def _label(self) -> None:
        with contextlib.suppress(OSError):  # a full disk must not keep us out
            label = msgspec.json.encode(Holder(os.getpid(), self._command))
            self._file.write(label.ljust(_LABEL_SIZE))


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
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return _is_refused(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def current_owner(layout: Layout) -> Holder | None:
    path = layout.path(LOCK)
    if not (is_locked(path) or is_locked(path.parent)):
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Holder)
    except (msgspec.DecodeError, FileNotFoundError):
        return Holder(0, "openkbd")  # it has not written its label yet, or has lost it


def _user_name(user: int) -> str:
    try:
        return pwd.getpwuid(user).pw_name
    except KeyError:
        return f"'#{user}'"


def _lock_file(layout: Layout) -> BinaryIO | None:
    descriptor = os.open(layout.path(LOCK), os.O_RDWR | os.O_CREAT, 0o666)
    file = os.fdopen(descriptor, "r+b", buffering=0)
    if try_lock(file):
        return file
    file.close()
    return None


def _is_refused(descriptor: int, kind: int) -> bool:
    """Try for a lock, and say whether another process is in the way."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # not every file system can lock a folder
    return False


def _is_at(descriptor: int, path: os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False
