"""Processes that may help with one long document, in the place of workers that are idle."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

T = TypeVar("T")


class Helpers(Protocol):
    def borrow(self) -> int:
        """Return how many more may be started."""

    def start(self, work: Callable[[], T]) -> AbstractContextManager[Callable[[], T | None]]:
        """Do `work` in a copy of this process. What is given waits for its result, if any."""
