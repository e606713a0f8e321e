"""The pictures that a member shows, from anywhere in its container."""

import functools
from collections.abc import Callable
from contextlib import suppress

from openkbd.kb.records import Member, Stamp
from openkbd.prepare.containers.reader import Nest
from openkbd.prepare.convert import ConversionError
from openkbd.prepare.convert.neighbours import Neighbours
from openkbd.prepare.picture_index import container_index


class PackedPictures(Neighbours):
    def __init__(
        self, nest: Nest, document: bytes, is_ignored: Callable[[bytes], bool] = lambda path: False
    ) -> None:
        def search(wanted: str) -> bytes | None:
            index = container_index(top, stamp, self._directory)
            return index.find(wanted, document, is_ignored)

        container, stamp = nest.innermost
        super().__init__(document, top := container + b"!", is_ignored, search)
        self._nest = nest

    def read(self, path: bytes, limit: int) -> bytes | None:
        member = self._member(path)
        with suppress(ConversionError):
            return self._nest.read_neighbour(member) if member and member.size <= limit else None
        return b""  # which is left out, with a warning

    def stamp_of(self, path: bytes) -> Stamp | None:
        return member.entry_stamp if (member := self._member(path)) else None

    def _has(self, path: bytes) -> bool:
        return self._member(path) is not None

    def _member(self, path: bytes) -> Member | None:
        return self._directory.get(path[len(self.top) + 1 :])

    @functools.cached_property
    def _directory(self) -> dict[bytes, Member]:
        return self._nest.neighbours()
