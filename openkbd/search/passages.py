"""Cutting an indexed text into passages, each of which lies under one heading and on one page."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openkbd.search.places import BLOCK_BREAK, Place
from openkbd.search.struck import STRIKE

LONGEST = 1400  # characters, which leaves room for the marks of struck text
_JOINED = 1000  # short blocks share a passage up to here
_SHORTEST = 200  # what is shorter joins its neighbour, if they fit at all
# From the best place for a cut to the worst.
_CUTS = tuple(map(re.compile, (r"[.!?][\"”’)\]]*\s+(?![a-z])|[。！？]\s*", r"\n", r"\s+|[，、；]")))


class Passage(NamedTuple):
    start: int  # in the text
    text: str
    heading: str | None
    page_number: int | None


def passages(text: str, places: Sequence[Place]) -> Iterator[Passage]:
    """A heading is no part of the passages below it."""
    places = places or [Place()]
    is_struck, read = False, 0
    ends = [*(place.start for place in places[1:]), len(text)]
    for (start, heading, page_number), end in zip(places, ends, strict=True):
        if heading and text.startswith(heading + BLOCK_BREAK, start):
            start += len(heading) + len(BLOCK_BREAK)
        for left, right in _joined(_blocks(text, start, end)):
            is_struck ^= bool(text.count(STRIKE, read, left) % 2)
            words, read = STRIKE * is_struck + text[left:right].rstrip(), left
            words += STRIKE * (words.count(STRIKE) % 2)
            yield Passage(left, words, heading, page_number)


def under_bare_headings(text: str, places: Sequence[Place]) -> Iterator[Passage]:
    """A heading with no text of its own is in no passage. Yield each with what follows it."""
    starts = [*(place.start for place in places), len(text), len(text)]
    for at, (start, heading, page_number) in enumerate(places):
        if heading and text[start : starts[at + 1]] == heading + BLOCK_BREAK:
            following = text[start : starts[at + 2]]
            for first in itertools.islice(passages(following, ()), 1):
                yield Passage(start, first.text, heading, page_number)


def _blocks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A long block is cut into parts of about one size."""
    while start < end:
        stop = found if (found := text.find(BLOCK_BREAK, start, end)) >= 0 else end
        while stop - start > LONGEST:
            parts = -((start - stop) // _JOINED)
            cut = _cut(text, start, start + (stop - start) // parts)
            yield start, cut
            start = cut
        if text[start:stop].strip():
            yield start, stop
        start = stop + len(BLOCK_BREAK)


def _cut(text: str, start: int, ideal: int) -> int:
    for pattern in _CUTS:
        if ends := [
            cut.end() for cut in pattern.finditer(text, start + _SHORTEST, start + LONGEST)
        ]:
            return min(ends, key=lambda end: abs(end - ideal))
    return ideal


def _joined(blocks: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    if (first := next(blocks, None)) is None:
        return
    left, right = first
    for start, end in blocks:
        is_slight = min(right - left, end - start) < _SHORTEST
        if end - left > (LONGEST if is_slight else _JOINED):
            yield left, right
            left = start
        right = end
    yield left, right
