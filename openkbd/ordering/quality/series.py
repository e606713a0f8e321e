"""Numbered chapters and dates: which documents form a series, and whose turn it is."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openkbd.ordering.model import OrderInput

DIVISION = r"(?:chapter|chap|ch|part|section|lecture|lesson|unit|module|step|volume|vol|week)"
_TITLE_NUMBER = re.compile(
    rf"(?:(?P<division>{DIVISION})\.? ?(?=\d)|(?=\d{{1,3}}[.):]))"
    r"(?P<number>\d{1,9}(?:\.\d{1,9})*)"
)
_TITLE_NUMERAL = re.compile(rf"(?P<division>{DIVISION}) (?P<numeral>[a-z]+)\b")
_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_SPELT = "one two three four five six seven eight nine ten eleven twelve"
_NUMERALS = {"x" * (number // 10) + _UNITS[number % 10]: number for number in range(1, 40)}
_NUMERALS |= {word: number for number, word in enumerate(_SPELT.split(), 1)}
_CHAPTER_PREFIX = re.compile(rf"(?:^|/|(?<![a-z]){DIVISION}[-_. ]*)$")
# Digits with letters on both sides belong to a code or a hash.
_NUMBER = re.compile(r"(?<!\d)(?:(?<![a-z])\d{1,18}+|\d{1,18}+(?![a-z]))(?!\d)")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")

DATES = ("date",)  # the one series of all dated documents


class Position(NamedTuple):
    series: tuple[str, ...]
    numbers: tuple[int, ...]
    label: str


class Series:
    """A document waits until every earlier position in its series has had one placed."""

    def __init__(self, documents: Sequence[OrderInput]) -> None:
        folders = [os.path.dirname(document.source_path) for document in documents]
        top = os.path.join(os.path.commonpath(folders), b"") if folders else b""
        self.positions = [_position(document, top) for document in documents]
        self._members: dict[tuple[tuple[str, ...], tuple[int, ...]], list[int]] = defaultdict(list)
        for index, position in enumerate(self.positions):
            if position:
                self._members[position.series, position.numbers].append(index)
        self._ahead: dict[tuple[str, ...], list[tuple[int, ...]]] = defaultdict(list)  # last first
        for series, numbers in sorted(self._members, reverse=True):
            self._ahead[series].append(numbers)
        self.waits = [
            bool(position and position.numbers != self._ahead[position.series][-1])
            for position in self.positions
        ]
        self._begun: set[tuple[tuple[str, ...], tuple[int, ...]]] = set()

    def decides(self, one: int, other: int) -> bool:
        """Say whether a series already puts these two documents in an order."""
        a, b = self.positions[one], self.positions[other]
        return bool(a and b and a.series == b.series and a.numbers != b.numbers)

    def place(self, placed: int) -> Iterator[int]:
        """Yield each document whose wait ends."""
        if position := self.positions[placed]:
            yield from self._begin(position.series, position.numbers)

    def pass_turn(self, waiting: int) -> Iterator[int]:
        """Stop waiting for whatever holds up this document's series."""
        if position := self.positions[waiting]:
            yield from self._begin(position.series, self._ahead[position.series][-1])

    def _begin(self, series: tuple[str, ...], numbers: tuple[int, ...]) -> Iterator[int]:
        self._begun.add((series, numbers))
        ahead = self._ahead[series]
        while len(ahead) > 1 and (series, ahead[-1]) in self._begun:
            ahead.pop()
            for index in self._members[series, ahead[-1]]:
                self.waits[index] = False
                yield index


def _position(document: OrderInput, top: bytes) -> Position | None:
    """Trust a chapter's number most, then a date, then any number that like names differ in."""
    path = os.fsdecode(os.path.splitext(document.source_path.removeprefix(top))[0]).casefold()
    named_date = _DATE.search(path)
    first = None if named_date else _NUMBER.search(path)
    prefix = path[: first.start()] if first else ""
    in_name = _numbered(("name", prefix), _NUMBER.findall(path)) if first else None
    if in_name and _CHAPTER_PREFIX.search(prefix):
        return in_name
    if in_title := _in_title((document.title or "").casefold(), os.path.dirname(path)):
        return in_title
    day = document.timestamp or (named_date and "-".join(named_date.group(1, 3, 4)))
    if day:
        return Position(DATES, tuple(map(int, re.findall(r"\d+", day))), day)
    return in_name


def _in_title(title: str, folder: str) -> Position | None:
    if found := _TITLE_NUMBER.match(title):
        return _numbered(("title", folder, found["division"] or ""), found["number"].split("."))
    if (found := _TITLE_NUMERAL.match(title)) and (number := _NUMERALS.get(found["numeral"])):
        return _numbered(("title", folder, found["division"]), [str(number)])
    return None


def _numbered(series: tuple[str, ...], digits: list[str]) -> Position:
    numbers = tuple(map(int, digits))
    return Position(series, numbers, ".".join(map(str, numbers)))
