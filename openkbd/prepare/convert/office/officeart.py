"""The drawings that `doc`, `ppt` and `xls` share, and the records in which they are written."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.binary import number, utf16
from openkbd.prepare.convert.office.reading import Reading

DRAWING, GROUP, SHAPE, IDENTITY, OPTIONS = 0xF002, 0xF003, 0xF004, 0xF00A, 0xF00B
_STORE, _MORE_OPTIONS = 0xF001, 0xF122
_WORD_ART, _PICTURE, _DESCRIPTION, _FLAGS = 0xC0, 0x104, 0x381, 0x3BF
_IS_HIDDEN = 0x20002  # and the bit that says that it is given
_BITMAPS = (0xF01D, 0xF01E, 0xF02A)  # JPEG and PNG
_MAX_DEPTH = 64


class Record(NamedTuple):
    kind: int = 0
    instance: int = 0
    body: bytes = b""

    def children(self, *kinds: int) -> Iterator["Record"]:
        at = 0
        while at + 8 <= len(self.body):
            child = record(self.body, at)
            at += 8 + len(child.body)
            if not kinds or child.kind in kinds:
                yield child

    def find(self, kind: int, instance: int | None = None) -> "Record":
        found = (child for child in self.children(kind) if instance in (None, child.instance))
        return next(found, Record())


def record(data: bytes, at: int) -> Record:
    if at + 8 > len(data):
        return Record()
    version, kind, size = struct.unpack_from("<HHI", data, at)
    return Record(kind, version >> 4, data[at + 8 : at + 8 + size])


class Shape:
    def __init__(self, parts: dict[int, Record], members: list["Shape"]) -> None:
        self.parts, self.members = parts, members
        self.options: dict[int, int] = {}
        self._long: dict[int, bytes] = {}
        for table in (parts[kind] for kind in (OPTIONS, _MORE_OPTIONS) if kind in parts):
            at = 6 * min(table.instance, len(table.body) // 6)  # long values follow the table
            for key, value in struct.iter_unpack("<HI", table.body[:at]):
                self.options[key & 0x3FFF] = value
                if key & 0x8000:
                    self._long[key & 0x3FFF], at = table.body[at : at + value], at + value
        self.is_hidden = self.options.get(_FLAGS, 0) & _IS_HIDDEN == _IS_HIDDEN

    def part(self, kind: int) -> Record:
        return self.parts.get(kind, Record())

    def drawn(self, pictures: "Pictures | None") -> list[str]:
        """Return its picture and its WordArt, as Markdown."""
        alt, art = (utf16(self._long.get(key, b"")) for key in (_DESCRIPTION, _WORD_ART))
        return [
            pictures.embed(self.options.get(_PICTURE, 0), alt) if pictures else "",
            marks.written(art),
        ]


def shapes(group: Record, depth: int = 0) -> Iterator[Shape]:
    for child in group.children(SHAPE, GROUP):
        if child.kind == SHAPE:
            yield Shape({part.kind: part for part in child.children()}, [])
        elif depth < _MAX_DEPTH and (members := list(shapes(child, depth + 1))):
            members[0].members = members[1:]  # the first is the group's own
            yield members[0]


def on_page(drawing: Record) -> list[Shape]:
    return list(shapes(drawing.find(GROUP)))[1:]


class Pictures:
    """Each is in the store of all drawings, or has its position in another stream there."""

    def __init__(self, drawings: Record, stream: bytes, reading: Reading) -> None:
        self._entries = dict(enumerate((e.body for e in drawings.find(_STORE).children()), 1))
        self._stream, self._images = stream, reading.images
        self._read: dict[int, bytes] = {}

    def embed(self, place: int, alt: str) -> str:
        if not (entry := self._entries.get(place)):
            return ""
        if place not in self._read:  # a logo is on every page
            picture = record(entry, 36 + number(entry, 33, 1))
            picture = picture if picture.kind else record(self._stream, number(entry, 28))
            start = 17 + 16 * (picture.instance & 1)  # after one or two checksums
            self._read[place] = picture.body[start:] if picture.kind in _BITMAPS else b""
        return self._images.embed(self._read[place], alt)
