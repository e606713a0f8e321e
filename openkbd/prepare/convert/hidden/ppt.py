"""Hidden slides in a PowerPoint 97 file. Their records get a type that no reader knows."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_NOTES_OWNER, _LIST_ENTRY, _SHOW_SETTINGS = 0x3F1, 0x3F3, 0x3F9
_LIST, _EDIT = 0xFF0, 0xFF5
_OF_SLIDES, _OF_NOTES = 0, 2
_IS_HIDDEN = 4


class _Record(NamedTuple):
    kind: int
    instance: int
    start: int  # of its body, after a header of 8 bytes
    end: int


def strip(stream: bytes, current_user: bytes) -> tuple[bytes, list[int]]:
    """Return the main stream, and the numbers of the hidden slides."""
    places, document = _directory(stream, current_user)
    result, numbers, hidden_ids = bytearray(stream), [], set()
    lists = [record for record in _children(stream, document) if record.kind == _LIST]
    for instance in (_OF_SLIDES, _OF_NOTES):
        number, is_hidden = 0, False
        for record in (c for r in lists if r.instance == instance for c in _children(stream, r)):
            if record.kind == _LIST_ENTRY:  # a page begins, and its outline's text follows
                key, _, _, slide_id = struct.unpack_from("<4I", stream, record.start)
                page, number = _record(stream, places[key]), number + 1
                atoms = {
                    atom.kind: stream[atom.start : atom.start + 12]
                    for atom in _children(stream, page)
                    if atom.kind in (_SHOW_SETTINGS, _NOTES_OWNER)
                }
                if instance == _OF_NOTES:
                    owner = int.from_bytes(atoms.get(_NOTES_OWNER, b"")[:4], "little")
                    is_hidden = owner in hidden_ids
                elif is_hidden := bool(atoms.get(_SHOW_SETTINGS, bytes(12))[10] & _IS_HIDDEN):
                    numbers.append(number)
                    hidden_ids.add(slide_id)
                record = page
            if is_hidden:
                result[record.start - 8 : record.start - 4] = bytes(4)
    return bytes(result), numbers


def _directory(stream: bytes, current_user: bytes) -> tuple[dict[int, int], _Record]:
    """Return where each object is after the last of the saved edits, and the document's record."""
    places: dict[int, int] = {}
    documents, seen = [], set()
    (at,) = struct.unpack_from("<I", current_user, 16)
    while at and at not in seen and (edit := _record(stream, at)).kind == _EDIT:
        seen.add(at)
        at, listed_at, document = struct.unpack_from("<3I", stream, edit.start + 8)
        documents.append(document)
        listing = _record(stream, listed_at)
        numbers = (n for (n,) in struct.iter_unpack("<I", stream[listing.start : listing.end]))
        for head in numbers:
            count, first = divmod(head, 1 << 20)
            for key, place in zip(range(first, first + count), numbers, strict=False):
                places.setdefault(key, place)
    return places, _record(stream, places[documents[0]])


def _record(stream: bytes, at: int) -> _Record:
    version, kind, size = struct.unpack_from("<HHI", stream, at)
    return _Record(kind, version >> 4, at + 8, min(at + 8 + size, len(stream)))


def _children(stream: bytes, parent: _Record) -> Iterator[_Record]:
    at = parent.start
    while at + 8 <= parent.end:
        yield (child := _record(stream, at))
        at = child.end
