"""What anydoc does not tell about an Office file: its size, its title, and what gets skipped."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.parsers import expat

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_EXPANDED_BYTES, MB

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_METADATA = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_TITLE = re.compile(r"<dc:title\b[^<>]*>([^<]+)")
_SHEET_OR_SLIDE = re.compile(r"(?:xl/worksheets|ppt/slides)/(\w+)\.xml")
_HIDDEN_SHEET = re.compile(
    r"""<(?:\w+:)?sheet\s(?=[^<>]*state=.(?:h|veryH)idden)[^<>]*name=(["'])(.*?)\1"""
)
# The record that lists a sheet of an .xls file: type, size, offset, hidden, kind, name's size.
_HIDDEN_XLS_SHEET = re.compile(rb"\x85\0([\x09-\x46])\0....[\1\2]\0([\1-\x1f])([\0\1])", re.DOTALL)


def check_expansion(data: bytes) -> None:
    archive = _open(data)
    if archive and sum(part.file_size for part in archive.infolist()) > MAX_EXPANDED_BYTES:
        limit = MAX_EXPANDED_BYTES // MB
        raise ConversionError(f"the document unpacks to over the limit of {limit:,} MB; split it")


def title(data: bytes) -> str:
    if archive := _open(data):
        for name in filter(_METADATA.fullmatch, archive.namelist()):
            if found := _TITLE.search(_text(archive, name)):
                return html.unescape(found[1])
    return ""


def omissions(data: bytes) -> Iterator[str]:
    archive = _open(data)
    for sheet in _hidden_sheets(archive) if archive else _hidden_xls_sheets(data):
        yield f'the hidden sheet "{sheet}" was left out'
    if archive:
        for part in filter(None, map(_SHEET_OR_SLIDE.fullmatch, archive.namelist())):
            try:
                with archive.open(part[0]) as xml:
                    expat.ParserCreate().ParseFile(xml)
            except (expat.ExpatError, LookupError, *_UNREADABLE):
                yield f"{part[1]} is damaged, so some or all of it was left out"


def _hidden_sheets(archive: zipfile.ZipFile) -> Iterator[str]:
    for sheet in _HIDDEN_SHEET.finditer(_text(archive, "xl/workbook.xml")):
        yield html.unescape(sheet[2])


def _hidden_xls_sheets(data: bytes) -> Iterator[str]:
    for record in _HIDDEN_XLS_SHEET.finditer(data):
        size, letters, wide = map(ord, record.groups())
        name = data[record.end() : record.end() + (letters << wide)]
        if size == 8 + len(name):
            yield name.decode("utf-16-le" if wide else "latin-1", errors="replace")


def _open(data: bytes) -> zipfile.ZipFile | None:
    try:
        return zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    except _UNREADABLE:
        return None


def _text(archive: zipfile.ZipFile, name: str) -> str:
    try:
        return archive.read(name).decode(errors="replace")
    except (KeyError, *_UNREADABLE):
        return ""
