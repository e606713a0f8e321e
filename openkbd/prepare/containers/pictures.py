"""The pictures that a member shows, from its own folder in the container or below it."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote

from openkbd.kb.records import Member, Stamp
from openkbd.prepare.containers.names import safe_name
from openkbd.prepare.containers.reader import Nest
from openkbd.prepare.convert import ConversionError

_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|/|\.\.(?:/|$)")


class PackedPictures(dict[str, bytes]):
    """By reference, as a converter keeps those that travel with a document. Read on demand."""

    def __init__(self, nest: Nest, document: bytes, is_ignored: Callable[[bytes], bool]) -> None:
        self._nest, self._is_ignored = nest, is_ignored
        self._folder = os.path.dirname(document)
        self._sought: dict[str, Member | None] = {}  # by name, from the folder
        self._found: dict[object, Member] = {}  # by reference

    def __contains__(self, reference: object) -> bool:
        if not super().__contains__(reference) and isinstance(reference, str):
            as_url = unquote(re.split("[?#]", reference)[0]).replace("\\", "/")
            if member := self._seek(as_url) or self._seek(reference):
                self._found[reference] = member
        return super().__contains__(reference) or reference in self._found

    def __missing__(self, reference: str) -> bytes:
        with suppress(ConversionError):
            return self._nest.read_neighbour(self._found[reference])
        return b""  # which is left out, with a warning

    def inputs(self) -> tuple[str, ...]:
        return tuple(sorted(self._sought))

    def stamp_of(self, path: bytes) -> Stamp | None:
        member = self._sought.get(os.fsdecode(os.path.relpath(path, self._folder)))
        return member.entry_stamp if member else None

    def _seek(self, spelling: str) -> Member | None:
        if _ELSEWHERE.match(spelling := posixpath.normpath(spelling)):
            return None
        name = safe_name(spelling)
        member = self._sought[os.fsdecode(name)] = self._nest.neighbour(name)
        return None if self._is_ignored(self._folder + b"/" + name) else member
