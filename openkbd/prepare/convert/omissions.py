"""Warnings for what anydoc passes over in an Office file without a word."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from openkbd.prepare.convert.hidden import HIDDEN_SHEET
from openkbd.prepare.convert.hidden.parts import is_set
from openkbd.prepare.convert.package import Package

_HIDDEN_CELLS = "hidden rows or columns"
_SHEET_SLIDE_OR_CHAPTER = re.compile(r"(?:xl/worksheets|ppt/slides)/\w+\.xml|.*\.x?html")
# The start of a part's name, an element in that part if it takes one, and what it is a sign of.
_IN_PARTS = (
    ("xl/drawings/", "t", "text boxes"),
    ("xl/charts/", "", "charts"),
    ("xl/media/", "", "pictures"),
    ("xl/comments", "", "comments"),
    ("word/comments.xml", "comment", "comments"),
    ("word/document.xml", "altChunk", "inserted documents"),
    ("ppt/comments/", "", "comments"),
)
_IN_ODS = (
    ("content.xml", "annotation", "comments"),
    ("content.xml", "text-box", "text boxes"),
    ("content.xml", "image", "pictures"),
)

# Records of an .xls file, each of which starts with its type and size.
_XLS_START = b"\x09\x08\x10\0\0\x06\x05\0"
_IN_XLS = (
    (rb"\x09\x08\x10\0\0\x06\x20\0", "charts"),
    (rb"\x15\0\x12\0\x08\0", "pictures"),
    (rb"\x15\0\x12\0\x06\0", "text boxes"),
    (rb"\x15\0\x12\0\x19\0", "comments"),
    (rb"\x08\x02\x10\0.{12}[\x20-\x3f\x60-\x7f\xa0-\xbf\xe0-\xff]\x01", _HIDDEN_CELLS),
    (rb"\x7d\0\x0c\0.\0.[\0\1].{4}[\x01\x03\x05\x07]", _HIDDEN_CELLS),
)
# Type, size, offset, hidden, kind, the name's length, and whether it is in UTF-16.
_HIDDEN_XLS_SHEET = re.compile(rb"\x85\0([\x09-\x46])\0....[\1\2]\0([\1-\x1f])([\0\1])", re.DOTALL)

# Records of an .xlsb file. Its types and sizes are written seven bits to the byte.
_XLSB_HEADER = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_XLSB_SHEET = b"\x9c\x01"
_XLSB_HIDDEN = {b"\0": (11, 0x10), b"\x3c": (16, 0x01)}  # a row and a column: which byte and bit


def omissions(package: Package) -> Iterator[str]:
    yield from map(HIDDEN_SHEET.format, _hidden_sheets(package))
    for what in _skipped(package):
        yield f"{what} were left out"
    for name in filter(_SHEET_SLIDE_OR_CHAPTER.fullmatch, package.names):
        if not _is_well_formed(package.part(name)):
            yield f"the part {name} is damaged, so its text may be missing"


def _hidden_sheets(package: Package) -> Iterator[str]:
    for sheet in package.elements("xl/workbook.xml", "sheet"):
        if sheet.get("state", "visible") != "visible":
            yield sheet.get("name", "")
    for kind, body in _xlsb_records(package.part("xl/workbook.bin")):
        if kind == _XLSB_SHEET and any(body[:4]):
            # The state, a number, then two counted strings: the part's id and the name.
            start = 16 + 2 * int.from_bytes(body[8:12], "little")
            yield body[start:].decode("utf-16-le", errors="replace")
    for record in () if package.names else _HIDDEN_XLS_SHEET.finditer(package.data):
        size, letters, wide = map(ord, record.groups())
        name = package.data[record.end() : record.end() + (letters << wide)]
        if size == 8 + len(name):
            yield name.decode("utf-16-le" if wide else "latin-1", errors="replace")


def _skipped(package: Package) -> Iterator[str]:
    if any(_hides_cells(package, n) for n in package.names if n.startswith("xl/worksheets/")):
        yield _HIDDEN_CELLS
    if package.mentions("META-INF/manifest.xml", b"vnd.oasis.opendocument.chart"):
        yield "charts"
    for prefix, tag, what in _IN_PARTS + _IN_ODS * package.mentions("mimetype", b".spreadsheet"):
        for name in (name for name in package.names if name.startswith(prefix)):
            if any(True for _ in package.elements(name, tag)) if tag else package.part(name):
                yield what
                break
    if not package.names and _XLS_START in package.data:
        yield from (what for sign, what in _IN_XLS if re.search(sign, package.data, re.DOTALL))


def _hides_cells(package: Package, sheet: str) -> bool:
    if not re.search(r"/sheet\d+\.bin$", sheet):
        may_hide = package.mentions(sheet, b'hidden="1', b'hidden="t', b"hidden='")
        return may_hide and any(is_set(e, "hidden") for e in package.elements(sheet, "row", "col"))
    for kind, body in _xlsb_records(package.part(sheet)):
        offset, bit = _XLSB_HIDDEN.get(kind, (0, 0))
        if offset < len(body) and body[offset] & bit:
            return True
    return False


def _xlsb_records(part: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = 0
    while header := _XLSB_HEADER.match(part, end):
        end = header.end() + sum((byte & 0x7F) << 7 * n for n, byte in enumerate(header[2]))
        yield header[1], part[header.end() : end]


def _is_well_formed(xml: bytes) -> bool:
    parser = expat.ParserCreate()
    parser.UseForeignDTD()  # allows HTML's entities, and loads nothing
    try:
        parser.Parse(xml, True)
    except (expat.ExpatError, LookupError, ValueError):
        return False
    return True
