"""What a sheet has besides its values, whatever the format of its workbook."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from openkbd.prepare.convert import symbol_fonts, syntax
from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.reading import (
    HIDDEN_CELLS,
    Change,
    Reading,
    comment,
    is_address,
)

Cell = tuple[int, int]  # row and column, from 0
Rich = list[tuple[str, Look | None]]  # runs of text. None stands for the cell's own font.

UNCALCULATED = "some formulas have no stored result; open the workbook and save it again"
ROWS, COLUMNS = 0, 1
_MAX_SPAN = 16_384
_MAX_PINS = 200_000
_ONLY_RED = re.compile(r"^([^;<>=]*+;)\[Red\](?!(?:\[\$[^\]]*+\]|[_*].|[^;(<>=-])*+[-(<>=])", re.I)
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|\d+|K.{6}|(.))', re.DOTALL)
_HEADER_TEXT = {"&": "&", "L": "\n", "C": "\n", "R": "\n", "P": "1", "N": "1"}


class Sheet:
    """A cell is changed by a pin: a tick box with a token for its label.

    anydoc writes such a box into its cell, and drops it if that cell is hidden.
    """

    def __init__(self, name: str, reading: Reading) -> None:
        self.pins: list[tuple[Cell, str]] = []
        self.drawings: list[str] = []
        self._reading = reading
        self._hidden: tuple[set[int], set[int]] = (set(), set())
        reading.sheets.append((name, self.drawings))

    def hide(self, axis: int, first: int, last: int) -> None:
        self._reading.warn(HIDDEN_CELLS)
        self._hidden[axis].update(range(first, min(last, first + _MAX_SPAN) + 1))

    def hides(self, start: Cell, end: Cell) -> bool:
        """A drawing shrinks to nothing with the rows or the columns that it lies on."""
        spans = (range(first, max(first, last) + 1) for first, last in zip(start, end, strict=True))
        return any(
            all(map(own.__contains__, s)) for own, s in zip(self._hidden, spans, strict=True)
        )

    def style(self, cell: Cell, look: Look, rich: Rich | None) -> None:
        looks = [look if own is None else own for _, own in rich or [("", look)]]
        if not any(any(own.values()) for own in looks):
            return

        def restyled(markdown: str) -> str:
            texts = [text for text, _ in rich] if rich else [re.sub(r"\\(.)", r"\1", markdown)]
            text = "".join(map(marks.styled, texts, looks))
            return syntax.one_line(marks.markdown([(0, text)]))

        self._pin(cell, restyled)

    def formula(self, cell: Cell, source: str) -> None:
        self._reading.warn(UNCALCULATED)
        self._pin(cell, lambda _: syntax.code_span(f"={syntax.one_line(source) or '…'}"))

    def link(self, cell: Cell, url: str) -> None:
        if is_address(url):
            self._pin(cell, lambda text: syntax.link(text or syntax.escape(url), url))

    def comment(self, cell: Cell, author: str, text: str) -> None:
        note = comment(author, marks.written(text.removeprefix(f"{author}:")))
        self._pin(cell, lambda text: text + self._reading.footnote(note))

    def header(self, label: str, coded: str) -> None:
        text = _HEADER_CODE.sub(lambda code: _HEADER_TEXT.get(code[1], ""), coded)
        self._reading.repeat(label, marks.written(text))

    def _pin(self, cell: Cell, change: Change) -> None:
        if len(self.pins) < _MAX_PINS:
            self.pins.append((cell, marks.PIN + self._reading.change(change)))
        else:
            cause = f"a sheet has over {_MAX_PINS:,} links, comments and struck or raised cells"
            self._reading.warn(f"{cause}; the rest are plain")


def font(is_struck: bool, script: int, name: str) -> Look:
    """Return the look of a font in Excel's binary formats."""
    shift = marks.SCRIPT_CODES.get(script, 0)
    return Look(struck=is_struck, shift=shift, font=symbol_fonts.font(name))


def signed(code: str) -> str:
    """Give a minus to a number format that says "negative" only by red. Its length stays."""
    return _ONLY_RED.sub(r'\1""""-', code)


def rich(units: bytes, changes: Iterable[tuple[int, int]], fonts: dict[int, Look]) -> Rich:
    """Split UTF-16 at each position where another font begins."""
    edges = [(0, -1), *sorted(changes), (len(units), -1)]
    return [
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), fonts.get(number))
        for (start, number), (end, _) in pairwise(edges)
        if start < end
    ]


def arranged(blocks: list[str], reading: Reading) -> Iterator[str]:
    """Put each sheet's drawings after its table. anydoc names sheets only if there are several."""
    waiting = deque(blocks)
    for name, drawings in reading.sheets:
        heading = f"## {syntax.one_line(syntax.escape(name))}"
        if len(reading.sheets) == 1:
            yield from waiting
            waiting.clear()
        elif len(waiting) > 1 and waiting[0] == heading:
            yield from (waiting.popleft(), waiting.popleft())
        elif any(drawings):
            yield heading
        yield from drawings
    yield from waiting
