"""Dividing a long document's pages among helpers. The result is that of reading them in order."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

from openkbd.prepare.convert.helpers import Helpers

_ASK_SECONDS = 0.25
_WORTH_SECONDS = 1.0  # of reading that is left

Findings = TypeVar("Findings")


class Reader(Protocol[Findings]):
    def read(self, number: int) -> None: ...

    def read_apart(self, numbers: range) -> Findings | None:
        """Only for a copy, which may forget its earlier pages, or give up."""

    def take(self, findings: Findings) -> bool:
        """Refuse them if the pages that were read meanwhile would have changed them."""


def read_pages(reader: Reader[Findings], numbers: range, helpers: Helpers | None) -> None:
    """Helpers take the last pages. What they fail on, or would read differently, is read here."""
    began = asked = time.monotonic()
    shares: list[tuple[range, Callable[[], Findings | None]]] = []
    with contextlib.ExitStack() as running:
        while numbers:
            reader.read(numbers[0])
            now, done, numbers = time.monotonic(), numbers[0], numbers[1:]
            is_long = len(numbers) > 1 and (now - began) / done * len(numbers) > _WORTH_SECONDS
            if helpers and is_long and now > asked + _ASK_SECONDS:
                asked = now
                for readers in range(min(helpers.borrow() + 1, len(numbers)), 1, -1):
                    kept = len(numbers) - len(numbers) // readers
                    numbers, theirs = numbers[:kept], numbers[kept:]
                    helper = helpers.start(partial(reader.read_apart, theirs))
                    shares.append((theirs, running.enter_context(helper)))
        for theirs, wait in reversed(shares):
            if not ((findings := wait()) and reader.take(findings)):
                for number in theirs:
                    reader.read(number)
