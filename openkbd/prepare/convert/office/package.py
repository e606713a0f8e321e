"""The ZIP archive around most Office files: reading its parts, and changing them."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_EXPANDED_BYTES, MB
from openkbd.prepare.convert.office.elements import MALFORMED, name_of, parse
from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.files import gather

DAMAGED_PART = "the part {} is damaged, so its text may be missing"
SCHEMAS = "http://schemas.openxmlformats.org"

_MAX_NODES, _MAX_PART_BYTES = 2_000_000, 128 << 20  # anydoc's own, which cannot be set
_LIMITS = {
    "max_xml_nodes": "a sheet or text, 2 million XML nodes (about 650,000 cells)",
    "max_entry_bytes": "one unpacked part, 128 MiB",
}
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def over_limit(name: str) -> ConversionError:
    limit, advice = _LIMITS.get(name, "size or nesting"), "split it, or save a large sheet as CSV"
    return ConversionError(f"the document is over the limit on {limit}; {advice}")


class Package:
    """A file that is no readable archive has no parts."""

    def __init__(self, data: bytes, warn: Callable[[str], None]) -> None:
        self._data, self._warn = data, warn
        self._archive = None
        with suppress(*_UNREADABLE):
            self._archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        entries = self._archive.infolist() if self._archive else []
        if sum(entry.file_size for entry in entries) > MAX_EXPANDED_BYTES:
            limit = f"{MAX_EXPANDED_BYTES // MB:,} MB"
            raise ConversionError(f"the document unpacks to over the limit of {limit}; split it")
        self.sizes = {entry.filename: entry.file_size for entry in entries}
        self._last = ("", b"")
        self._trees: dict[str, Element] = {}
        self._changed: dict[str, bytes] = {}

    def part(self, name: str) -> bytes:
        try:
            return self._archive.read(name) if self._archive else b""
        except (KeyError, *_UNREADABLE):
            return b""

    def xml(self, name: str) -> bytes:
        """Return a part in an encoding in which its tags can be searched for."""
        if name != self._last[0]:
            if self.sizes.get(name, 0) > _MAX_PART_BYTES:
                raise over_limit("max_entry_bytes")
            if b"\0" in (part := self.part(name))[:4]:
                text = part.decode("utf-16-be" if part[0] in b"\0\xfe" else "utf-16-le", "replace")
                part = re.sub(r"^\ufeff?(?:<\?xml[^>]*>)?", "", text).encode()
            if len(part) > _MAX_NODES and part.count(b"<") - part.count(b"</") > _MAX_NODES:
                raise over_limit("max_xml_nodes")
            self._last = (name, part)
        return self._last[1]

    def mentions(self, name: str, *signs: bytes) -> bool:
        """A quick look, since most parts need no parsing."""
        return any(map(self.xml(name).__contains__, signs))

    def read(self, name: str, *hiding: bytes) -> Element:
        """A damaged part is empty here, unless it has one of these signs of hiding something."""
        if name not in self._trees:
            self._trees[name] = Element("absent")
            try:
                if name in self.sizes:
                    self._trees[name] = parse(self.xml(name))
            except MALFORMED:
                if self.mentions(name, *hiding):
                    cause = f"the part {name} is damaged, so what it hides cannot be told"
                    advice = "open the document and save a new copy"
                    raise ConversionError(f"{cause}; {advice}") from None
                self._warn(DAMAGED_PART.format(name))
        return self._trees[name]

    def opening(self, name: str, end: int) -> Element:
        """Return the root with the children that lie before this position."""
        xml = self.xml(name)
        with suppress(*MALFORMED):
            return parse(xml[:end] + xml[xml.rfind(b"</") :])
        return self.read(name, b"display=", b"visibility=")

    def put(self, name: str, content: Element | bytes) -> None:
        if isinstance(content, bytes):
            self._changed[name] = content
        elif content.tag != "absent":
            self._changed[name] = ElementTree.tostring(content, encoding="unicode").encode()

    def relationships(self, name: str) -> Element:
        root = self.read(_relationships_of(name))
        if root.tag == "absent":
            root.tag, root.attrib["xmlns"] = (
                "Relationships",
                f"{SCHEMAS}/package/2006/relationships",
            )
        return root

    def relate(self, name: str, *links: dict[str, str]) -> None:
        (root := self.relationships(name)).extend(Element("Relationship", link) for link in links)
        self.put(_relationships_of(name), root)

    def related(self, name: str, *kinds: str) -> dict[str, str]:
        """Return the parts, or the addresses outside, that this one refers to, by id."""
        return {
            link.get("Id", ""): target_of(name, link)
            for link in self.relationships(name)
            if not kinds or link.get("Type", "").rpartition("/")[2] in kinds
        }

    def part_for(self, source: str, kind: str, usual: str = "") -> str:
        beside = usual and posixpath.join(posixpath.dirname(source), usual)
        return next(iter(self.related(source, kind).values()), beside)

    def links(self, name: str) -> Iterator[str]:
        """Yield a part's addresses, but not those that have gone with what was hidden."""
        if links := self.related(name, "hyperlink"):
            root = self._trees.get(name)
            used = links if root is None else {v for e in root.iter() for v in e.attrib.values()}
            yield from (url for key, url in links.items() if key in used)

    def properties(self) -> Fields:
        with suppress(*MALFORMED):
            root = parse(self.xml("docProps/core.xml") or self.xml("meta.xml"))
            return gather((name_of(element), element.text) for element in root.iter())
        return {}

    def saved(self) -> bytes:
        """The changed parts are appended, so that no other is unpacked."""
        self._trees, self._last = {}, ("", b"")
        if not self._changed:
            return self._data
        with zipfile.ZipFile(copy := io.BytesIO(self._data), "a") as archive:
            archive.filelist = [e for e in archive.filelist if e.filename not in self._changed]
            while self._changed:
                name, part = self._changed.popitem()
                archive.NameToInfo.pop(name, None)
                archive.writestr(name, part)
        return copy.getvalue()


def target_of(name: str, link: Element) -> str:
    target = link.get("Target", "")
    return target if link.get("TargetMode") == "External" else resolve(name, target)


def resolve(name: str, url: str) -> str:
    """Return the name of the part that a URL in another part means."""
    path = posixpath.join("/", posixpath.dirname(name), unquote(url))
    return posixpath.normpath(path).lstrip("/")


def _relationships_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")
