"""A result that may be a little old, since no page should wait long for it."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from openkbd.errors import OpenkbdError

T = TypeVar("T")

PATIENCE_SECONDS = 0.25
SPACING = 20  # times its own cost, unless it is quick


class Recent(Generic[T]):
    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._result: T | None = None
        self._ended = self._cost = 0.0

    def get(self) -> T | None:
        """Return None until there is a first one."""
        is_quick = self._cost < PATIENCE_SECONDS / 5
        with self._lock:
            is_due = is_quick or time.monotonic() > self._ended + SPACING * self._cost
            if is_due and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._refresh, daemon=True)
                self._thread.start()
        if self._thread and is_quick:
            self._thread.join(PATIENCE_SECONDS)
        return self._result

    def _refresh(self) -> None:
        started = time.thread_time()
        try:
            with contextlib.suppress(OpenkbdError):  # which the status itself names
                self._result = self._compute()
        finally:
            self._ended, self._cost = time.monotonic(), time.thread_time() - started
