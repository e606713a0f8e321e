"""The lock of the index's one writer, who keeps showing that it runs, so none waits in vain."""

import contextlib
import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator

from openkbd.kb.layout import SEARCH_LOCK, Layout

STALL_SECONDS = 1.5
_SIGN_SECONDS = 0.1
_SIGN_SIZE = 8
_POLL_SECONDS = 0.01

_stalled_at: set[bytes] = set()  # a server waits only once for each stall


class Stalled(Exception):
    """The holder has stopped running, as after Ctrl-Z."""


@contextlib.contextmanager
def writers_lock(layout: Layout, go_on: Callable[[], bool]) -> Iterator[bool]:
    """Yield whether it is held: False if `go_on` ended the wait."""
    descriptor = os.open(layout.path(SEARCH_LOCK), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if _acquire(descriptor, go_on):
            with _giving_signs(descriptor):
                yield True
        else:
            yield False
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, go_on: Callable[[], bool]) -> bool:
    last, polls = None, 0  # counted, since this process may itself be suspended for a while
    while True:
        # Not `try_lock`: its library takes longer to import than a small search takes.
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _stalled_at.clear()
            return True
        sign = os.pread(descriptor, _SIGN_SIZE, 0)
        last, polls = sign, polls + 1 if sign == last else 0
        if sign in _stalled_at or polls * _POLL_SECONDS > STALL_SECONDS:
            _stalled_at.add(sign)
            raise Stalled
        if not go_on():
            return False
        time.sleep(_POLL_SECONDS)


@contextlib.contextmanager
def _giving_signs(descriptor: int) -> Iterator[None]:
    is_done = threading.Event()

    def give_signs() -> None:
        while True:
            with contextlib.suppress(OSError):
                os.pwrite(descriptor, os.urandom(_SIGN_SIZE), 0)
            if is_done.wait(_SIGN_SECONDS):
                return

    (thread := threading.Thread(target=give_signs, daemon=True)).start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()
