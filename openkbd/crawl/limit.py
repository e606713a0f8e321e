"""The time that one download may take, over all of its requests."""

import contextlib
import time
from collections.abc import Iterator

from openkbd.crawl.guard import Unfetched


class TooSlow(Unfetched):
    """The time ran out."""


class TimeLimit:
    """It runs only during requests: waiting one's turn at a host is not the server's doing."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.used = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[float]:
        """Give the deadline. What ends after it is too slow, however else it ended."""
        start = time.monotonic()
        try:
            yield start + self.seconds - self.used
        finally:
            self.used += time.monotonic() - start
            if self.used >= self.seconds:
                raise TooSlow(f"it took more than {self.seconds:g} s") from None
