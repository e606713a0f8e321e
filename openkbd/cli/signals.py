"""SIGINT and SIGTERM: the first asks for a clean stop, and the second exits at once."""

import os
import signal
from collections.abc import Callable


class Signals:
    def __init__(self) -> None:
        self.received: int | None = None
        self._on_first: Callable[[], None] = lambda: None
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)

    @property
    def exit_code(self) -> int:
        return 128 + (self.received or signal.SIGINT)

    def on_first(self, action: Callable[[], None]) -> None:
        self._on_first = action
        if self.received is not None:
            action()

    def exit_now(self) -> None:
        """Whatever is under way is built to survive a crash, so this is always safe."""
        os._exit(self.exit_code)

    def _handle(self, number: int, _frame: object) -> None:
        is_first, self.received = self.received is None, number
        if is_first:
            self._on_first()
        else:
            self.exit_now()
