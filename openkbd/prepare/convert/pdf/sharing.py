"""Dividing a long PDF's pages among helpers. The result is that of reading them in order."""

import contextlib
import time
from collections.abc import Callable
from functools import partial

from openkbd.prepare.convert.helpers import Helpers
from openkbd.prepare.convert.pdf.pages import Findings, Reader

_ASK_SECONDS = 0.25
_WORTH_SECONDS = 1.0  # of reading that is left

_Share = tuple[range, Callable[[], Findings | None]]


def read_pages(reader: Reader, numbers: range, helpers: Helpers | None) -> None:
    """Helpers take the last pages. What they fail on, or would read differently, is read here."""
    began = asked = time.monotonic()
    shares: list[_Share] = []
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
