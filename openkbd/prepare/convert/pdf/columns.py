"""The columns of a table that has no upright rules."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import attrgetter

from msgspec.structs import replace

from openkbd.prepare.convert.pdf.cells import Row
from openkbd.prepare.convert.pdf.lines import MARKER, line_of
from openkbd.prepare.convert.pdf.model import FIXED_WIDTH, RECOGNISED, Box, Line

_LEFT, _RIGHT = attrgetter("left"), attrgetter("right")
_GAP = 0.45  # ems: more than a space
_THOUSANDS = re.compile(r"\d{3}(?!\d)")


def overlapped(spans: list[Box], box: Box) -> range:
    """Which of `spans`, that stand side by side from the left, share some width with the box."""
    return range(
        bisect_right(spans, box.left, key=_RIGHT), bisect_left(spans, box.right, key=_LEFT)
    )


class Columns:
    """The fullest rows set them."""

    def __init__(self, rows: list[Row]) -> None:
        self.spans: list[Box] = []
        self._rows = rows
        self._starts = Counter(round(line.left) for row in rows for line in row)
        for row in sorted(rows, key=len, reverse=True):
            for place, line in enumerate(row):
                met = overlapped(self.spans, line)
                if not met:
                    insort(self.spans, Box(line.left, 0, line.right, 0), key=_LEFT)
                elif len(met) == 1:
                    span, beside = self.spans[met[0]], row[max(place - 1, 0) : place + 2]
                    if not any(span.shared_width(o) > 0 for o in beside if o is not line):
                        span.left = min(span.left, line.left)
                        span.right = max(span.right, line.right)

    def cut(self, rows: list[Row]) -> list[Row]:
        """Cells that nearly touch look like one line, until other rows show the columns."""
        tabs = Counter(
            round(word.left)
            for row in rows
            for line in row
            if not (line.is_prose or line.style & (FIXED_WIDTH | RECOGNISED))
            for last, word in pairwise(line.words)
            if word.left - last.right > _GAP * line.size and not MARKER.fullmatch(last.text)
        )
        self._starts.update(x for x, count in tabs.items() if count > max(1, 0.7 * len(rows)))
        return [[piece for line in row for piece in self._pieces(line)] for row in rows]

    def _pieces(self, line: Line) -> Iterator[Line]:
        start, is_figures = 0, not any(map(str.isalpha, line.text))
        for end, (last, word) in enumerate(pairwise(line.words), 1):
            is_new_number = (
                is_figures and last.text[-1].isdigit() and not _THOUSANDS.match(word.text)
            )
            if word.left - last.right > (0.2 if is_new_number else _GAP) * line.size:
                before, after = overlapped(self.spans, last), overlapped(self.spans, word)
                is_between = before and after and before[-1] != after[0] and not line.is_prose
                if is_between or self._starts[round(word.left)] > (2 if line.is_prose else 0):
                    yield replace(line_of(line.words[start:end]), index=line.index)
                    start = end
        yield replace(line_of(line.words[start:]), index=line.index) if start else line

    def numbers(self) -> dict[Line, int]:
        """The column of each line. What spans several goes in the first."""
        used: list[set[int]] = [set() for _ in self.spans]
        firsts: dict[Line, int] = {}
        for number, row in enumerate(self._rows):
            for line in row:
                met = overlapped(self.spans, line)
                firsts[line] = min(met.start, len(self.spans) - 1)
                for span in met:
                    used[span].add(number)
        # A heading that is set to the left of its amounts may not reach them.
        apart = (bool(a & b) or {0} not in (a, b) for a, b in pairwise(used))
        numbers = list(accumulate(apart, initial=0))
        return {line: numbers[first] for line, first in firsts.items()}


def by_column(rows: list[Row]) -> list[Row]:
    columns: defaultdict[int, Row] = defaultdict(list)
    for line, number in Columns(rows).numbers().items():
        columns[number].append(line)
    return [columns[number] for number in sorted(columns)]
