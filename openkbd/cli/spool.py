"""Output that never holds up the work. What a reader has yet to take waits in memory."""

import contextlib
import os
import select
import threading
from collections import deque


class Spool:
    """One stream. Past `limit` waiting bytes, whole messages are dropped and counted."""

    def __init__(self, descriptor: int, limit: int | None) -> None:
        self._descriptor = descriptor
        self._limit = limit
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLOUT)
        self._changed = threading.Condition()
        self._waiting: deque[bytes] = deque()
        self._size = 0
        self.dropped = 0  # lines

    def write(self, data: bytes) -> None:
        with self._changed:
            if self._waiting and self._limit is not None and self._size > self._limit:
                self.dropped += data.count(b"\n")
                return
            rest = memoryview(data)
            while rest and not self._waiting and self._poll.poll(0):
                rest = rest[os.write(self._descriptor, rest[: select.PIPE_BUF]) :]
            if rest:
                self._waiting.append(bytes(rest))
                self._size += len(rest)
                if len(self._waiting) == 1:
                    threading.Thread(target=self._drain, name="output", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Return True once all has been written."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def _drain(self) -> None:
        while True:
            rest = memoryview(self._waiting[0])
            with contextlib.suppress(OSError):  # the next direct write meets the same error
                while rest:
                    select.select([], [self._descriptor], [])
                    rest = rest[os.write(self._descriptor, rest[: select.PIPE_BUF]) :]
            with self._changed:
                self._size -= len(self._waiting.popleft())
                if not self._waiting:
                    self._changed.notify_all()
                    return
