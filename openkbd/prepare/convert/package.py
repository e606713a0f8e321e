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
_SHEET_SLIDE_OR_CHAPTER = re.compile(r"(?:xl/worksheets|ppt/slides)/\w+\.xml|.*\.x?html")
# What anydoc passes over without a word: the part, a sign of it there, and the warning.
_SKIPPED = (
    ("xl/worksheets/", rb"<(?:row|col) [^<>]*hidden=.[1t]", "hidden rows or columns"),
    ("xl/drawings/", rb"<a:t>", "text boxes"),
    ("xl/comments", rb"<comment ", "comments"),
    ("word/comments.xml", rb"<w:comment ", "comments"),
    ("word/document.xml", rb"<w:altChunk ", "inserted documents"),
)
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
    if archive is None:
        return
    for name in archive.namelist():
        if _SHEET_SLIDE_OR_CHAPTER.fullmatch(name) and not _is_well_formed(_part(archive, name)):
            yield f"the part {name} is damaged, so its text may be missing"
        for prefix, sign, what in _SKIPPED:
            if name.startswith(prefix) and re.search(sign, _part(archive, name)):
                yield f"{what} were left out"


def _is_well_formed(xml: bytes) -> bool:
    parser = expat.ParserCreate()
    parser.UseForeignDTD()  # allows HTML's entities, and loads nothing
    try:
        parser.Parse(xml, True)
    except (expat.ExpatError, LookupError, ValueError):
        return False
    return True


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


def _part(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except (KeyError, *_UNREADABLE):
        return b""


def _text(archive: zipfile.ZipFile, name: str) -> str:
    return _part(archive, name).decode(errors="replace")
