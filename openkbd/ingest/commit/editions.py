"""The versions of documents that a transaction is about to publish."""

from typing import NamedTuple

import msgspec

from journal import Disk
from openkbd.kb import layout
from openkbd.kb.records import Rank
from openkbd.kb.stored import Published, read_published


class Edition(NamedTuple):
    published: Published
    images: dict[str, bytes]

    @property
    def model(self) -> str | None:
        return self.published.content.digest().model

    def with_digest(self, packed_digest: bytes) -> "Edition":
        content = msgspec.structs.replace(self.published.content, packed_digest=packed_digest)
        return self._replace(published=msgspec.structs.replace(self.published, content=content))

    def moved(self, name: str, path: bytes, rank: Rank | None) -> "Edition":
        published = msgspec.structs.replace(self.published, name=name, path=path, rank=rank)
        return Edition(published, self.images)


class Editions:
    """Changes by name, laid over what is on disk. None retracts."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.changes: dict[str, Edition | None] = {}

    def publish(self, edition: Edition) -> None:
        self.changes[edition.published.name] = edition

    def retract(self, name: str) -> None:
        self.changes[name] = None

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
