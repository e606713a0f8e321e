"""What anydoc passes over in the binary parts of an `xlsb`."""

import re
from collections.abc import Iterator

from openkbd.prepare.convert.office import sheets
from openkbd.prepare.convert.office.binary import number, pairs, utf16
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.package import Package
from openkbd.prepare.convert.office.reading import FOOTER, HEADER

# A record starts with its type and size, which are written seven bits to the byte.
_HEADER = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_ROW, _SHARED_CELL, _STRING, _FONT, _STYLE, _COLUMNS, _SHEET = 0, 7, 19, 43, 47, 60, 156
_HEADERS, _LINK, _CELL_STYLES, _AUTHOR, _COMMENT, _COMMENT_TEXT = 479, 494, 617, 632, 635, 637
_FORMAT, _CELLS = 44, range(2, 12)
_HIDING = {_ROW: (11, 0x10), _COLUMNS: (16, 0x01)}  # which byte and bit


class Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._main = package, main
        fonts: dict[int, Look] = {}
        self._looks: dict[int, Look] = {}
        styles = package.part_for(main, "styles", "styles.bin")
        changed = bytearray(part := package.part(styles))
        for kind, at, body in _placed_records(part):
            if kind == _FORMAT:
                code = sheets.signed(utf16(_string(body, 2)[0])).encode("utf-16-le")
                changed[at + 6 : at + 6 + len(code)] = code
            elif kind == _FONT:
                name = utf16(_string(body, 21)[0])
                fonts[len(fonts)] = sheets.font(bool(number(body, 2) & 8), number(body, 6, 2), name)
            elif kind == _CELL_STYLES:  # those before it were named styles
                self._looks = {}
            elif kind == _STYLE:
                self._looks[len(self._looks)] = fonts.get(number(body, 4, 2), {})
        if changed != part:
            package.put(styles, bytes(changed))
        self._has_looks = any(any(font.values()) for font in fonts.values())
        self._rich = {}
        strings = package.part_for(main, "sharedStrings", "sharedStrings.bin") * self._has_looks
        for place, body in enumerate(b for kind, b in self._records(strings) if kind == _STRING):
            if number(body, 0, 1) & 1:
                units, end = _string(body, 1)
                changes = pairs(body[end + 4 :][: 4 * number(body, end)])
                self._rich[place] = sheets.rich(units, changes, fonts)

    def listed(self) -> Iterator[tuple[str, str, bool]]:
        for kind, body in self._records(self._main):
            if kind == _SHEET:
                key, end = _string(body, 8)
                yield utf16(_string(body, end)[0]), utf16(key), bool(number(body, 0))

    def read(self, name: str, sheet: sheets.Sheet) -> None:
        links, row = self._package.related(name, "hyperlink"), 0
        for kind, body in self._records(name):
            if kind in _CELLS:
                if self._has_looks:
                    rich = self._rich.get(number(body, 8)) if kind == _SHARED_CELL else None
                    sheet.style(
                        (row, number(body, 0)), self._looks.get(number(body, 4, 3), {}), rich
                    )
            elif kind in _HIDING:
                row = number(body, 0) if kind == _ROW else row
                if number(body, _HIDING[kind][0], 1) & _HIDING[kind][1]:
                    if kind == _ROW:
                        sheet.hide(sheets.ROWS, row, row)
                    else:
                        sheet.hide(sheets.COLUMNS, number(body, 0), number(body, 4))
            elif kind == _LINK:
                url = links.get(utf16(_string(body, 16)[0]), "")
                sheet.link((number(body, 0), number(body, 8)), url)
            elif kind == _HEADERS:
                at = 2
                for is_used in (True, number(body, 0) & 1, number(body, 0) & 2):  # even, and first
                    for label in (HEADER, FOOTER):
                        units, at = _string(body, at)
                        sheet.header(label, utf16(units) if is_used else "")
        authors: dict[int, str] = {}
        opening = b""
        for kind, body in self._records(self._package.part_for(name, "comments")):
            if kind == _AUTHOR:
                authors[len(authors)] = utf16(_string(body, 0)[0])
            elif kind == _COMMENT:
                opening = body
            elif kind == _COMMENT_TEXT:
                cell, author = (number(opening, 4), number(opening, 12)), number(opening, 0)
                sheet.comment(cell, authors.get(author, ""), utf16(_string(body, 1)[0]))

    def _records(self, name: str) -> Iterator[tuple[int, bytes]]:
        return ((kind, body) for kind, _, body in _placed_records(self._package.part(name)))


def _placed_records(part: bytes) -> Iterator[tuple[int, int, bytes]]:
    end = 0
    while header := _HEADER.match(part, end):
        end = header.end() + _septets(header[2])
        yield _septets(header[1]), header.end(), part[header.end() : end]


def _septets(data: bytes) -> int:
    return data[0] if len(data) == 1 else data[0] & 0x7F | _septets(data[1:]) << 7


def _string(body: bytes, at: int) -> tuple[bytes, int]:
    """Return counted UTF-16, and the position after it."""
    end = at + 4 + 2 * (number(body, at) % 0xFFFFFFFF)  # which stands for none
    return body[at + 4 : end], end
