"""A result that may be a little old, since no page should wait long for it."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from openkbd.errors import OpenkbdError
from openkbd.kb.faults import unexpected

T = TypeVar("T")

PATIENCE_SECONDS = 0.25
SPACING = 20  # times its own cost, unless it is quick
GRACE_SECONDS = 5.0  # after it is due; a result that nobody asked for since then is dropped


class Recent(Generic[T]):
    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._result: T | None = None
        self._ended = self._cost = 0.0
        self.fault: str | None = None  # why the last try gave none

    def get(self) -> T | None:
        """Return None while there is no recent one."""
        is_quick = self._cost < PATIENCE_SECONDS / 5
        with self._lock:
            overdue = time.monotonic() - self._ended - SPACING * self._cost
            if (is_quick or overdue > 0) and not (self._thread and self._thread.is_alive()):
                if overdue > GRACE_SECONDS:
                    self._result = None
                self._thread = threading.Thread(target=self._refresh, daemon=True)
                self._thread.start()
        if self._thread and self._cost < PATIENCE_SECONDS and (is_quick or self._result is None):
            self._thread.join(PATIENCE_SECONDS)
        return self._result

    def _refresh(self) -> None:
        started = time.thread_time()
        try:
            self._result, self.fault = self._compute(), None
        except Exception as error:
            fault = str(error) if isinstance(error, OpenkbdError) else unexpected(error)
            self._result, self.fault = None, fault
        finally:
            self._ended, self._cost = time.monotonic(), time.thread_time() - started
