"""System calls that the standard library lacks, and what stands in for them elsewhere."""

import errno
import fcntl
import functools
import os
import re
import signal
import stat
import sys
from typing import Any

_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_RENAME_EXCHANGE = 2
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP}


def rename_new(source: str, target: str) -> None:
    """Rename, raising FileExistsError rather than replace `target`."""
    if _renameat2(source, target, _RENAME_NOREPLACE):
        return
    # Without the kernel's help, a file created between these two calls is replaced.
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
    os.rename(source, target)


def exchange(first: str, second: str) -> bool:
    return _renameat2(first, second, _RENAME_EXCHANGE)


def syncfs(descriptor: int) -> bool:
    """Flush the whole file system, if its errors would be reported."""
    return _syncfs_reports_errors() and _call("syncfs", None, descriptor)


def full_fsync(descriptor: int) -> None:
    """Flush through the drive's cache, which a plain fsync on macOS does not."""
    _fsync(descriptor, is_full=True)


def fsync_to_drive(descriptor: int) -> None:
    """On macOS it is durable only after a `full_fsync` of anything on the same drive."""
    _fsync(descriptor, is_full=False)


def _fsync(descriptor: int, *, is_full: bool) -> None:
    try:
        if is_full and sys.platform == "darwin":
            try:
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
            except OSError as error:
                if error.errno not in _UNSUPPORTED:
                    raise
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot flush a folder.
        if error.errno != errno.EINVAL or not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise


def is_open_for_writing(path: str | bytes) -> bool | None:
    """Linux refuses a read lease on such a file. Return None if it will not say.

    It answers only the file's owner, and root.
    """
    if sys.platform != "linux":
        return None
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        # Should a writer come in the instant that we hold it, we get a harmless signal.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return True if isinstance(error, BlockingIOError) else None
    finally:
        os.close(descriptor)
    return False


def _renameat2(source: str, target: str, flags: int) -> bool:
    arguments = (_AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(target), flags)
    return _call("renameat2", target, *arguments)


def _call(name: str, path: str | None, *arguments: int | bytes) -> bool:
    """Call into libc. Return False if the system or the file system lacks the call."""
    ctypes, libc = _libc()
    function = getattr(libc, name, None)
    if function is None:
        return False
    if function(*arguments) == 0:
        return True
    code = ctypes.get_errno()
    if code in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), path)


@functools.cache
def _libc() -> tuple[Any, Any]:
    import ctypes  # slow to import, and readers never need it

    return ctypes, ctypes.CDLL(None, use_errno=True)


@functools.cache
def _syncfs_reports_errors() -> bool:
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    return sys.platform == "linux" and release >= (5, 8)
