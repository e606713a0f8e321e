"""Asking long work to stop, and waking a loop that waits."""

import contextlib
import queue
from collections.abc import Callable

from openkbd.errors import Interrupted


class Stop:
    """Safe to use from signal handlers and other threads."""

    def __init__(self) -> None:
        self.requested = False
        self.wants_reload = False  # of the daemon, which clears it
        self.heartbeats: list[Callable[[], None]] = []  # told of each check, as a sign of life
        self._wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()  # reentrant, unlike an Event

    def request(self) -> None:
        self.requested = True
        self.wake()

    def request_reload(self, *_: object) -> None:
        self.wants_reload = True
        self.wake()

    def beat(self) -> None:
        for heartbeat in self.heartbeats:
            heartbeat()

    def check(self) -> None:
        self.beat()
        if self.requested:
            raise Interrupted

    def wake(self, *_: object) -> None:
        if self._wakeups.empty():
            self._wakeups.put(None)

    def wait(self, seconds: float) -> None:
        """Sleep until woken, or for `seconds`."""
        if not self.requested and seconds > 0:
            with contextlib.suppress(queue.Empty):
                self._wakeups.get(timeout=seconds)
