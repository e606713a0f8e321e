"""What anydoc passes over in an Excel 97 file."""

import re
import struct
from collections.abc import Iterator

from openkbd.prepare.convert import syntax
from openkbd.prepare.convert.office import drawingml, marks, officeart, sheets
from openkbd.prepare.convert.office.binary import number, numbers, pairs, utf16, widened
from openkbd.prepare.convert.office.compound import Streams
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.reading import (
    CHART_VALUES,
    CONTROLS,
    FOOTER,
    HEADER,
    HIDDEN_SHAPES,
    HIDDEN_SHEET,
    Reading,
)

_START, _END, _MORE, _SHEET, _FONT, _STYLE, _STRINGS = 0x809, 0xA, 0x3C, 0x85, 0x31, 0xE0, 0xFC
_DRAWINGS, _DRAWING, _OBJECT, _OBJECT_TEXT, _CHART_TEXT = 0xEB, 0xEC, 0x5D, 0x1B6, 0x100D
_FORMULA, _SHARED_CELL, _NUMBERS, _LINK, _NOTE = 0x6, 0xFD, 0xBD, 0x1B8, 0x1C
_CELLS = {_FORMULA, _SHARED_CELL, _NUMBERS, 0x203, 0x204, 0x205, 0x27E, 0xD6}
_HEADERS = {0x14: HEADER, 0x15: FOOTER}
_ROW, _COLUMNS, _FORMAT, _ANCHOR = 0x208, 0x7D, 0x41E, 0xF010
_HIDING = {_ROW: (12, 0x20), _COLUMNS: (8, 0x01)}  # which byte and bit
_PICTURE, _TICK_BOX, _RADIO_BUTTON, _LIST, _COMMENT = 0x08, 0x0B, 0x0C, 0x12, 0x19  # objects
_NO_RESULTS = (bytes(8), b"\3\0\0\0\0\0\xff\xff")
# A URL moniker's class id, its size, and the address in UTF-16.
_URL = re.compile(
    rb"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\0\xaa\0\x4b\xa9\x0b....((?:[^\0].|\0[^\0])++)",
    re.DOTALL,
)


def prepare(streams: Streams, reading: Reading) -> dict[str, bytes]:
    """A sheet that gets pins is appended anew, so that no other moves."""
    stream = streams.get("Workbook") or streams.get("Book")
    book, result, seen = _Workbook(stream, reading), bytearray(stream), set()
    for at, code in book.formats.items():
        result[at : at + len(code)] = code
    for at, entry in book.entries:
        start, name = number(entry, 0), book.string(entry, 6, 1)
        if number(entry, 4, 1) & 3:
            reading.warn(HIDDEN_SHEET.format(name))
        elif start not in seen:
            seen.add(start)
            end, radio_buttons = book.read(start, sheet := sheets.Sheet(name, reading))
            for place in radio_buttons:  # anydoc reads only tick boxes
                result[place] = _TICK_BOX
            if sheet.pins and not book.is_97:
                reading.warn("the struck and raised text of this old workbook is shown as plain")
            elif sheet.pins:
                result[at : at + 4] = struct.pack("<I", len(result))
                body = start + 4 + number(stream, start + 2, 2)
                pins = b"".join(_pin(*pin) for pin in sheet.pins)
                result += result[start:body] + pins + result[body:end]
    if book.results and book.results <= set(_NO_RESULTS):
        reading.warn("every formula gives 0 or nothing, so the results may not have been stored")
    return {} if result == stream else {"Workbook": bytes(result)}


class _Workbook:
    def __init__(self, stream: bytes, reading: Reading) -> None:
        self._stream, self._reading = stream, reading
        self.is_97 = number(stream, 4, 2) == 0x600
        self.entries: list[tuple[int, bytes]] = []  # of the sheets, with their positions
        self.results: set[bytes] = set()  # of formulas
        self.formats: dict[int, bytes] = {}  # of numbers, as they should be, by their positions
        self._looks: dict[int, Look] = {}
        fonts: dict[int, Look] = {}
        strings, drawings = [], b""
        for at, kind, body, more in self._records(0):
            if kind == _SHEET:
                self.entries.append((at, body))
            elif kind == _FONT:
                font = sheets.font(
                    bool(number(body, 2) & 8), number(body, 8, 2), self.string(body, 14, 1)
                )
                fonts[len(fonts) + (len(fonts) > 3)] = font  # none has the number 4
            elif kind == _STYLE:
                self._looks[len(self._looks)] = fonts.get(number(body, 0, 2), {})
            elif kind == _FORMAT and self.is_97:
                encoding = "utf-16-le" if number(body, 4, 1) & 1 else "latin-1"
                self.formats[at + 5] = sheets.signed(self.string(body, 2)).encode(
                    encoding, "replace"
                )
            elif kind == _STRINGS:
                strings = [body[8:], *more]
            elif kind == _DRAWINGS:
                drawings += b"".join([body, *more])
        self._has_looks = any(any(font.values()) for font in fonts.values())
        self._rich = dict(_rich_strings(strings, fonts)) if self._has_looks else {}
        self._pictures = officeart.Pictures(officeart.record(drawings, 0), b"", reading)

    def string(self, body: bytes, at: int, width: int = 2) -> str:
        """Read text that follows its length, which has this width."""
        if not self.is_97:
            return body[at + 1 :][: number(body, at, 1)].decode("cp1252", "replace")
        is_wide = number(body, at + width, 1) & 1
        text = body[at + width + 1 :][: number(body, at, width) << is_wide]
        return utf16(text if is_wide else widened(text))

    def read(self, start: int, sheet: sheets.Sheet) -> tuple[int, list[int]]:
        """Return where the sheet ends, and where the kind of each radio button is."""
        at, radio_buttons, texts, titles, charts = start, [], {}, list[str](), 0
        notes, drawing, what, key, is_shown = [], b"", 0, 0, True
        for at, kind, body, more in self._records(start):
            if kind == _START and number(body, 2, 2) == 0x20:
                charts += 1
            elif charts:
                if kind == _CHART_TEXT:
                    titles.append(syntax.escape(syntax.one_line(self.string(body, 2, 1))))
                elif kind == _END and not (charts := charts - 1) and is_shown:
                    self._reading.warn(CHART_VALUES)
                    sheet.drawings.append(drawingml.chart(titles, []))
                titles = titles if charts else []
            elif kind in _CELLS:
                if kind == _FORMULA and len(self.results) < 3:
                    self.results.add(body[6:14])
                if self._has_looks:
                    self._style(kind, body, sheet)
            elif kind in _HIDING:
                if number(body, _HIDING[kind][0], 1) & _HIDING[kind][1]:
                    axis = sheets.ROWS if kind == _ROW else sheets.COLUMNS
                    sheet.hide(axis, number(body, 0, 2), number(body, 2 * axis, 2))
            elif kind in _HEADERS:
                sheet.header(_HEADERS[kind], self.string(body, 0))
            elif kind in (_OBJECT, _NOTE) and not self.is_97:
                self._reading.warn("the drawings and comments of this old workbook were left out")
            elif kind == _DRAWING:
                drawing = b"".join([body, *more])
            elif kind == _OBJECT:
                what, key, shape = number(body, 4, 2), number(body, 6, 2), _last_shape(drawing)
                if len(edges := numbers(shape.part(_ANCHOR).body, "H")) == 9:
                    shape.is_hidden |= sheet.hides((edges[3], edges[1]), (edges[7], edges[5]))
                drawing, is_shown = b"".join(more), not shape.is_hidden  # a long one goes on there
                radio_buttons += [at + 4] * (what == _RADIO_BUTTON)
                if what != _COMMENT:
                    sheet.drawings += self._drawn(what, body, shape)
            elif kind == _OBJECT_TEXT:
                units, place = _characters([b"", *more], 0, 0, number(body, 10, 2), 0)[:2]
                texts[key], drawing = utf16(units), b"".join(more[place + bool(units) :])
                if is_shown and what not in (_COMMENT, _TICK_BOX, _RADIO_BUTTON):
                    sheet.drawings.append(marks.written(texts[key]))
            elif kind == _NOTE:
                notes.append(body)
            elif kind == _LINK and (url := _URL.search(body)):
                sheet.link((number(body, 0, 2), number(body, 4, 2)), utf16(url[1]))
        for note in notes:  # last, so that a mark follows its cell's link
            cell, text = (number(note, 0, 2), number(note, 2, 2)), texts.get(number(note, 6, 2), "")
            sheet.comment(cell, self.string(note, 8), text)
        return at, radio_buttons

    def _style(self, kind: int, body: bytes, sheet: sheets.Sheet) -> None:
        row, column = number(body, 0, 2), number(body, 2, 2)
        rich = self._rich.get(number(body, 6)) if kind == _SHARED_CELL else None
        for n, at in enumerate(range(4, len(body) - 2, 6) if kind == _NUMBERS else [4]):
            sheet.style((row, column + n), self._looks.get(number(body, at, 2), {}), rich)

    def _drawn(self, what: int, body: bytes, shape: officeart.Shape) -> list[str]:
        if shape.is_hidden:
            if what < _TICK_BOX:
                self._reading.warn(HIDDEN_SHAPES)
            return []
        if what == _LIST:
            self._reading.warn(CONTROLS)
        if what == _PICTURE and number(body, 34, 2) == 9:  # it has a formula, which names a program
            return [self._reading.embedded("")]
        return shape.drawn(self._pictures)

    def _records(self, at: int) -> Iterator[tuple[int, int, bytes, list[bytes]]]:
        """Yield a sheet's records: the body's position, the type, the body, and what goes on."""
        stream, depth = self._stream, 0
        while at + 4 <= len(stream):
            kind, size = struct.unpack_from("<HH", stream, at)
            start, at, more = at + 4, at + 4 + size, []
            while stream.startswith(b"\x3c\0", at):
                more.append(stream[at + 4 : (at := at + 4 + number(stream, at + 2, 2))])
            yield start, kind, stream[start : start + size], more
            if (depth := depth + (kind == _START) - (kind == _END)) <= 0:
                return


def _last_shape(drawing: bytes) -> officeart.Shape:
    """A sheet's drawing comes in pieces, each of which ends with the shape of the next object."""
    parts: dict[int, officeart.Record] = {}
    at = 0
    while (part := officeart.record(drawing, at)).kind:
        parts = {} if part.kind == officeart.SHAPE else parts | {part.kind: part}
        at += 8 if drawing[at] & 0xF == 0xF else 8 + len(part.body)  # into a container
    return officeart.Shape(parts, [])


def _characters(
    pieces: list[bytes], place: int, at: int, count: int, is_wide: int
) -> tuple[bytes, int, int]:
    """Return UTF-16, and the piece and position after it. Each piece says its width anew."""
    units = b""
    while place < len(pieces):
        text = pieces[place][at : at + (count - len(units) // 2 << is_wide)]
        units, at = units + (text if is_wide else widened(text)), at + len(text)
        if len(units) >= 2 * count or place + 1 == len(pieces):
            break
        place, at, is_wide = place + 1, 1, number(pieces[place + 1], 0, 1) & 1
    return units, place, at


def _rich_strings(pieces: list[bytes], fonts: dict[int, Look]) -> Iterator[tuple[int, sheets.Rich]]:
    place = at = index = 0

    def take(size: int) -> bytes:
        nonlocal place, at
        taken = b""
        while len(taken) < size and place < len(pieces):
            part = pieces[place][at : at + size - len(taken)]
            taken, place, at = taken + part, place + (not part), (at + len(part)) * bool(part)
        return taken

    while head := take(3):
        flags = number(head, 2, 1)
        runs, extra = number(take(2 * bool(flags & 8)), 0), number(take(flags & 4), 0)
        units, place, at = _characters(pieces, place, at, number(head, 0, 2), flags & 1)
        if runs:
            yield index, sheets.rich(units, pairs(take(4 * runs)), fonts)
        take(extra)
        index += 1


def _pin(cell: sheets.Cell, label: str) -> bytes:
    units = label.encode("utf-16-le")
    records = {
        _DRAWING: struct.pack("<HHI4H10x", 0, _ANCHOR, 18, 0, cell[1], 0, cell[0]),
        _OBJECT: struct.pack("<3H16x2H12x", 0x15, 18, _TICK_BOX, 0x12, 8),
        _OBJECT_TEXT: struct.pack("<10xH6x", len(units) // 2),
        _MORE: b"\1" + units,
    }
    return b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in records.items())
