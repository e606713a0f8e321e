"""The versions of documents that a transaction is about to publish."""

from typing import NamedTuple

import msgspec

from journal import Disk
from openkbd.kb import layout
from openkbd.catalog.catalog import Catalog
from openkbd.kb.records import Rank
from openkbd.kb.stored import Published, read_published


class Edition(NamedTuple):
    published: Published
    images: dict[str, bytes]
    original: bytes | None = None  # to be written as its copy

    @property
    def model(self) -> str | None:
        return self.published.content.digest().model

    def with_digest(self, packed_digest: bytes) -> "Edition":
        content = msgspec.structs.replace(self.published.content, packed_digest=packed_digest)
        return self._replace(published=msgspec.structs.replace(self.published, content=content))

    def moved(self, name: str, path: bytes, rank: Rank | None) -> "Edition":
        copy = None if self.published.copy == path else self.published.copy
        changes = {"name": name, "path": path, "rank": rank, "copy": copy}
        return self._replace(published=msgspec.structs.replace(self.published, **changes))

    def with_copy(self, copy: bytes | None, original: bytes | None = None) -> "Edition":
        published = msgspec.structs.replace(self.published, copy=copy)
        return Edition(published, self.images, original)


class Editions:
    """Changes by name, laid over what is on disk. None retracts."""

    def __init__(self, disk: Disk, catalog: Catalog) -> None:
        self._disk = disk
        self._catalog = catalog
        self.changes: dict[str, Edition | None] = {}
        self.inherited: dict[
            str, bytes
        ] = {}  # OpenKB's hash, by the name of each that is taken over

    def publish(self, edition: Edition) -> None:
        self.changes[edition.published.name] = edition

    def retract(self, name: str) -> None:
        self.changes[name] = None

    def copy_of(self, name: str) -> bytes | None:
        edition = self.changes.get(name)
        return edition.published.copy if edition else self._catalog.copy_of(name)

    def current(self, name: str) -> Edition:
        if edition := self.changes.get(name):
            return edition
        published = read_published(self._disk, name)
        images = {
            file: data
            for file in published.content.images
            if (data := self._disk.read(layout.image_file(name, file))) is not None
        }
        return Edition(published, images)
