"""The ZIP archive around most Office files: its size, its title and its parts."""

import html
import io
import re
import zipfile
import zlib

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_EXPANDED_BYTES, MB

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_METADATA = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_TITLE = re.compile(r"<dc:title\b[^<>]*>([^<]+)")
_WORD_TEXT = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_UNBREAKING_HYPHEN = re.compile(rb"<w:noBreakHyphen ?/>")


class Package:
    """A file that is no readable archive has no parts."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        except _UNREADABLE:
            self._archive = None
        entries = self._archive.infolist() if self._archive else []
        if sum(entry.file_size for entry in entries) > MAX_EXPANDED_BYTES:
            limit = f"{MAX_EXPANDED_BYTES // MB:,} MB"
            raise ConversionError(f"the document unpacks to over the limit of {limit}; split it")
        self.names = list(dict.fromkeys(entry.filename for entry in entries))

    def part(self, name: str) -> bytes:
        try:
            return self._archive.read(name) if self._archive else b""
        except (KeyError, *_UNREADABLE):
            return b""

    def text(self, name: str) -> str:
        return self.part(name).decode(errors="replace")

    def title(self) -> str:
        for name in filter(_METADATA.fullmatch, self.names):
            if found := _TITLE.search(self.text(name)):
                return html.unescape(found[1])
        return ""

    def with_plain_hyphens(self) -> bytes:
        """anydoc drops Word's non-breaking hyphens, which would turn "10-12" into "1012"."""
        if not any(_UNBREAKING_HYPHEN.search(self.part(name)) for name in _WORD_TEXT):
            return self.data
        hyphen = b"<w:t>-</w:t>"
        return self.with_parts(
            {n: _UNBREAKING_HYPHEN.sub(hyphen, self.part(n)) for n in _WORD_TEXT}
        )

    def with_parts(self, changed: dict[str, bytes]) -> bytes:
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for name in self.names:
                archive.writestr(name, changed[name] if name in changed else self.part(name))
        return copy.getvalue()
