"""Listing a container, and reading a member through all the containers around it.

The owner says where each member lay when it was listed. The hash shows whether it still does. If
not, the container is listed again, once for all of its members that this worker gets.
"""

import errno
import functools
import hashlib
import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Protocol

from msgspec.structs import replace

from openkbd.kb.layout import INSIDE
from openkbd.kb.records import Member, Stamp
from openkbd.prepare.containers import attachments, is_archive, limits, zip
from openkbd.prepare.containers.cache import Cache
from openkbd.prepare.containers.names import unique
from openkbd.prepare.convert import MAX_FILE_BYTES, ConversionError, format_of
from openkbd.prepare.reasons import TOO_LARGE

_Key = tuple[bytes, Stamp]  # a container's path, and the stamp of the outermost file

_SPOOL_IN_MEMORY = 2**19
_unpacked: Cache["Container"] = Cache()
_listings: Cache[dict[bytes, Member]] = Cache()
_directories: Cache[dict[bytes, Member]] = Cache()


class _Format(Protocol):
    """A module of this package."""

    def members(self, file: IO[bytes], room: int) -> list[Member]: ...

    def entries(self, file: IO[bytes]) -> list[Member]: ...

    def chunks(self, file: IO[bytes], member: Member) -> Iterator[bytes]: ...


class Absent(FileNotFoundError):
    def __init__(self) -> None:
        super().__init__(errno.ENOENT, "its container holds no such file")


class Container:
    """An open one. `weight` is its share of the bytes of the outermost file."""

    def __init__(
        self, path: bytes, file: IO[bytes], depth: int, weight: int, scratch: str | None
    ) -> None:
        self._depth, self._weight, self._scratch = depth, weight, scratch
        self._room = limits.room_for(weight, is_nested=depth > 0)
        self._format: _Format = zip
        self._file: IO[bytes] | None = file
        if not is_archive(path):
            format = format_of(os.fsdecode(path)) or ""
            self._file = attachments.as_zip(format, read_whole(file), self._room, self._spool)
        elif not path.lower().endswith(b".zip"):
            from openkbd.prepare.containers import mbox

            self._format = mbox

    def members(self) -> list[Member]:
        if self._file is None:
            return []
        limits.check_depth(self._depth)
        found = unique(self._format.members(self._file, self._room))
        # By halves, so that one more member seldom changes the weights of the others.
        total = sum(member.length for member in found)
        halvings = (max(0, total - 1) // max(1, self._weight)).bit_length()
        return [replace(member, weight=member.length >> halvings) for member in found]

    def entries(self) -> list[Member]:
        return self._format.entries(self._file) if self._file else []

    def chunks(self, member: Member) -> Iterator[bytes]:
        if member.error:
            raise ConversionError(member.error)
        return self._format.chunks(self._file, member) if self._file else iter(())

    def extract(self, member: Member) -> IO[bytes]:
        """Return a copy, in a file that has no name."""
        copy, content = self._spool(), hashlib.sha256()
        for chunk in self.chunks(member):
            content.update(chunk)
            copy.write(chunk)
        if content.digest() != member.hash:
            raise ConversionError("its container changed while it was read", passing=True)
        return copy

    def _spool(self) -> IO[bytes]:
        return tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY, dir=self._scratch)


class Nest:
    """An open file, and the way to one member: each step a member of the one before."""

    def __init__(
        self, path: bytes, file: IO[bytes], stamp: Stamp, way: Sequence[Member], scratch: str | None
    ) -> None:
        self._path, self._file, self._stamp = path, file, stamp
        self._way, self._scratch = way, scratch

    def extract(self, depth: int | None = None) -> tuple[IO[bytes], Member]:
        """Return the member at the end of the way, or the one at this step."""
        depth = len(self._way) - 1 if depth is None else depth
        wanted = self._way[depth]
        if wanted.error:
            raise ConversionError(wanted.error)
        try:
            container = self._container(depth)
            with suppress(ConversionError):
                if wanted.hash:
                    return container.extract(wanted), wanted
            listing = _listings.get(
                self._key(depth), lambda: {m.name: m for m in container.members()}
            )
        except (ConversionError, attachments.Unreadable) as error:  # no fault of the member's
            cause = str(error) or "it is damaged"
            raise ConversionError(f"cannot open its container: {cause}", passing=True) from None
        if (found := listing.get(wanted.name)) is None or found.is_link:
            raise Absent
        return container.extract(found), found

    @property
    def innermost(self) -> _Key:
        """The container that the member is in."""
        return self._key(len(self._way) - 1)

    def neighbours(self) -> dict[bytes, Member]:
        """Return all that its container holds, by name."""
        depth = len(self._way) - 1
        return _directories.get(
            self.innermost,
            lambda: {member.name: member for member in reversed(self._container(depth).entries())},
        )

    def read_neighbour(self, member: Member) -> bytes:
        return b"".join(self._container(len(self._way) - 1).chunks(member))

    def _container(self, depth: int) -> Container:
        key = self._key(depth)
        opened = functools.partial(Container, key[0], depth=depth, scratch=self._scratch)

        def unpack() -> Container:
            if depth == 0:
                return opened(self._file, weight=self._stamp[0])
            file, member = self.extract(depth - 1)
            return opened(file, weight=member.weight)

        # A file of the person's is never kept open: its volume may have to go.
        return unpack() if depth == 0 and is_archive(self._path) else _unpacked.get(key, unpack)

    def _key(self, depth: int) -> _Key:
        return INSIDE.join([self._path, *(m.name for m in self._way[:depth])]), self._stamp


def read_whole(file: IO[bytes]) -> bytes:
    if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
        raise ConversionError(TOO_LARGE)
    file.seek(0)
    return file.read()
