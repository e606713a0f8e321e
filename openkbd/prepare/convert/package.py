"""The ZIP archive around most Office files: its size, its title and its parts."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_EXPANDED_BYTES, MB

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_METADATA = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")


class Package:
    """A file that is no readable archive has no parts."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._archive = None
        with suppress(*_UNREADABLE):
            self._archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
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

    def mentions(self, name: str, *signs: bytes) -> bool:
        """A quick look, since most parts need no parsing."""
        part = self.part(name).replace(b"\0", b"")  # it may be in UTF-16
        return any(sign in part for sign in signs)

    def elements(self, name: str, *tags: str) -> Iterator[ElementTree.Element]:
        """Yield those with these local names, up to any damage. Each is emptied after its turn."""
        if self.mentions(name, *map(str.encode, tags)):
            with suppress(ElementTree.ParseError, LookupError, ValueError):
                for _, element in ElementTree.iterparse(io.BytesIO(self.part(name))):
                    if element.tag.rpartition("}")[2] in tags:
                        yield element
                    element.clear()

    def title(self) -> str:
        names = filter(_METADATA.fullmatch, self.names)
        return next((e.text for name in names for e in self.elements(name, "title") if e.text), "")

    def with_parts(self, changed: dict[str, bytes]) -> bytes:
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for name in self.names:
                archive.writestr(name, changed[name] if name in changed else self.part(name))
        return copy.getvalue()
