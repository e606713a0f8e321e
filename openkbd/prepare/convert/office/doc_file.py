"""The tables of a Word 97 file: where its characters are, and how they look."""

import bisect
import functools
import struct
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from openkbd.prepare.convert import symbol_fonts
from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.binary import number, numbers, utf16
from openkbd.prepare.convert.office.marks import Look

# Where the file's header says that each table is.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _FONTS, PIECES = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
_LISTS = 0x2E2
LENGTHS = 0x4C  # of the stories, which follow one another in this order:
BODY, FOOTNOTES, HEADERS, _MACROS, COMMENTS, ENDNOTES, BOXES, HEADER_BOXES = range(8)

_HIDDEN, _DELETED, _STYLE, _SCRIPT, _HEIGHT, _FONT = 0x083C, 0x0800, 0x4A30, 0x2A48, 0x4845, 0x4A4F
_DOUBLY_STRUCK, INSERTED, SYMBOL, DATA = 0x2A53, 0x0801, 0x6A09, 0x6A03
_SHORT = {0x41: _DELETED, 0x42: INSERTED, 0x5C: _HIDDEN, 0x68: _SCRIPT}  # as a piece names them
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
_PAGE = 512
_BULLET, _DIGITS = 23, 0  # how a list counts


class Piece(NamedTuple):
    start: int  # in the text
    end: int
    offset: int  # in the stream
    width: int  # of a character
    change: int  # to its formatting, by a fast save


class Run(NamedTuple):
    piece: Piece
    text: str  # one character for each position, and exact only for ASCII
    look: Look
    values: dict[int, int]


class WordFile:
    def __init__(self, document: bytes, table: bytes) -> None:
        self.document, self._table = document, table
        self.starts = [0, *accumulate(numbers(document[LENGTHS : LENGTHS + 32]))]
        self.fonts = dict(enumerate(_fonts(self.table(_FONTS))))
        self._styles = self._read_styles(self.table(_STYLES))
        self._characters = sorted(self._formatted(_CHARACTER_PAGES))
        self._paragraphs = sorted(self._formatted(_PARAGRAPH_PAGES))
        self._look_of = functools.cache(self._resolve)
        pieces, at, self._changes = self.table(PIECES), 0, []
        while pieces[at] == 1:
            self._changes.append(pieces[at + 3 :][: number(pieces, at + 1, 2)])
            at += 3 + len(self._changes[-1])
        self.changes = pieces[:at]
        self._pieces = []
        for (start, end), entry in _entries(pieces[at + 5 :], 8):
            place = number(entry, 2)
            offset, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 1 << 30 else (place, 2)
            self._pieces.append(Piece(start, end, offset, width, number(entry, 6, 2)))
        if self.starts[-1] > 2 * len(document):
            raise ValueError("more text than the file can hold")

    def table(self, entry: int) -> bytes:
        start, size = struct.unpack_from("<II", self.document, entry)
        return self._table[start : start + size]

    def entries(self, entry: int, size: int = 0) -> list[tuple[tuple[int, int], bytes]]:
        """Return the ranges of text in a table, each with its data of this size."""
        return _entries(self.table(entry), size)

    def runs(self, start: int, end: int) -> Iterator[Run]:
        place = max(0, bisect.bisect(self._pieces, (start + 1,)) - 1)
        while start < end and place < len(self._pieces):
            piece = self._pieces[place]
            offset = piece.offset + (start - piece.start) * piece.width
            if not piece.start <= start < piece.end or offset >= len(self.document):
                place += 1
                continue
            formatting, own_end = _at(self._characters, offset)
            style, paragraph_end = _at(self._paragraphs, offset)
            length = -(-(min(own_end, paragraph_end) - offset) // piece.width)
            stop = min(start + length, piece.end, end)
            data = self.document[offset : offset + (stop - start) * piece.width]
            text = data.decode("latin-1") if piece.width == 1 else _units(data)
            own = Piece(start, stop, offset, piece.width, piece.change)
            yield Run(own, text, *self._look_of(formatting, style, piece.change))
            start = stop

    def with_ticked_bullets(self) -> bytes:
        """Return the tables' stream. anydoc keeps a list's label only if that is no bullet."""
        table, lists = bytearray(self._table), self.table(_LISTS)
        at = number(self.document, _LISTS) + len(lists)  # their levels follow them
        for _ in range(sum(1 if flags & 1 else 9 for flags in lists[28::28])):
            if len(level := self._table[at : at + 28]) < 28:
                break
            text = at + 30 + level[24] + level[25]
            end = text + 2 * number(self._table, text - 2, 2)
            look = self._look(properties(self._table[text - 2 - level[24] : text - 2]))
            tick = symbol_fonts.tick(utf16(self._table[text:end]), look.get("font", ""))
            if tick and level[4] == _BULLET:
                table[at + 4], table[text : text + 2] = _DIGITS, tick.encode("utf-16-le")
            at = end
        return bytes(table)

    def _resolve(self, formatting: bytes, style: bytes, change: int) -> tuple[Look, dict[int, int]]:
        values = properties(formatting)
        if change & 1:
            values |= properties(b"".join(self._changes[change >> 1 :][:1]))
        elif code := _SHORT.get(change >> 1 & 0x7F):
            values[code] = change >> 8
        looks = (self._styles.look(number(style, 0, 2)), self._styles.look(values.get(_STYLE)))
        is_hidden = any(look.get("hidden") for look in looks)
        look = looks[0] | looks[1] | self._look(values)
        toggle = values.get(_HIDDEN, 0x80)
        look["hidden"] = {0: False, 1: True, 0x81: not is_hidden}.get(toggle, is_hidden)
        return look, values

    def _look(self, values: dict[int, int]) -> Look:
        look = Look()
        if values.get(_HIDDEN, 0x80) != 0x80:
            look["hidden"] = values[_HIDDEN] != 0
        if values.get(_DELETED) in (1, 0x81):
            look["deleted"] = True
        if _DOUBLY_STRUCK in values:
            look["struck"] = values[_DOUBLY_STRUCK] in (1, 0x81)
        if _SCRIPT in values:
            look["shift"] = marks.SCRIPT_CODES.get(values[_SCRIPT], 0)
        if shift := marks.shift((values.get(_HEIGHT, 0) ^ 0x8000) - 0x8000, least=5):  # half points
            look["shift"] = shift
        if _FONT in values:
            look["font"] = self.fonts.get(values[_FONT], "")
        return look

    def _formatted(self, entry: int) -> Iterator[tuple[int, int, bytes]]:
        """Yield ranges of the stream, with their formatting."""
        are_paragraphs = entry == _PARAGRAPH_PAGES
        for place in {number(data, 0) for _, data in self.entries(entry, 4)}:
            page = self.document[place * _PAGE : (place + 1) * _PAGE]
            count = page[-1] if len(page) == _PAGE else 0
            for n, (start, end) in enumerate(pairwise(numbers(page[: 4 * count + 4]))):
                at = 2 * number(page, 4 * count + 4 + n * (13 if are_paragraphs else 1), 1)
                if not at:
                    yield start, end, b""
                elif are_paragraphs:  # only the style, which follows a size of one or two bytes
                    yield start, end, page[at + (1 if page[at] else 2) :][:2]
                else:
                    yield start, end, page[at + 1 : at + 1 + page[at]]

    def _read_styles(self, sheet: bytes) -> marks.Styles:
        styles, fixed, at = marks.Styles(), number(sheet, 4, 2), 2 + number(sheet, 0, 2)
        for key in range(number(sheet, 2, 2)):
            style, at = _counted(sheet, at)
            if len(style) >= fixed + 2:
                parent, kind = divmod(number(style, 2, 2), 16)
                formatting, following = _counted(style, fixed + 4 + 2 * number(style, fixed, 2))
                if kind == 1:  # a paragraph's style has that of its characters second
                    formatting, _ = _counted(style, following)
                styles.define(key, self._look(properties(formatting * (kind in (1, 2)))), parent)
        return styles


def properties(formatting: bytes) -> dict[int, int]:
    values, at = {}, 0
    while at + 2 < len(formatting):
        code = number(formatting, at, 2)
        size = _OPERAND_SIZES[code >> 13] or 1 + formatting[at + 2]
        values[code] = number(formatting, at + 2, size)
        at += 2 + size
    return values


def _at(ranges: list[tuple[int, int, bytes]], offset: int) -> tuple[bytes, int]:
    """Return the formatting at an offset, and where it ends."""
    place = bisect.bisect(ranges, (offset + 1,))
    if place and offset < ranges[place - 1][1]:
        return ranges[place - 1][2], ranges[place - 1][1]
    return b"", ranges[place][0] if place < len(ranges) else 1 << 32


def _units(data: bytes) -> str:
    text = data.decode("utf-16-le", "replace")
    return text if 2 * len(text) == len(data) else "".join(map(chr, numbers(data, "H")))


def _entries(table: bytes, size: int) -> list[tuple[tuple[int, int], bytes]]:
    start = 4 * ((len(table) + size) // (4 + size))
    spans = enumerate(pairwise(numbers(table[:start])))
    return [(span, table[start + n * size : start + (n + 1) * size]) for n, span in spans]


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        yield symbol_fonts.font(utf16(table[at + 40 : (at := at + 1 + table[at])]))


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    """Return the bytes that follow their size, and the even position after them."""
    size = number(data, at, 2)
    return data[at + 2 : at + 2 + size], at + 2 + size + size % 2
