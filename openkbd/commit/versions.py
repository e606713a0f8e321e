"""The versions of documents that a transaction is about to publish."""

from typing import NamedTuple

from msgspec.structs import replace

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.kb.layout import image_file
from openkbd.kb.records import Rank
from openkbd.kb.stored import Published, read_published


class Version(NamedTuple):
    published: Published
    images: dict[str, bytes]
    original: bytes | None = None  # to be written as its copy

    @property
    def model(self) -> str | None:
        return self.published.content.digest().model

    def with_digest(self, packed_digest: bytes) -> "Version":
        content = replace(self.published.content, packed_digest=packed_digest)
        return self._replace(published=replace(self.published, content=content))

    def moved(self, name: str, path: bytes, rank: Rank | None) -> "Version":
        copy = None if self.published.copy == path else self.published.copy
        published = replace(self.published, name=name, path=path, rank=rank, copy=copy)
        return self._replace(published=published)

    def with_copy(self, copy: bytes | None, original: bytes | None = None) -> "Version":
        return Version(replace(self.published, copy=copy), self.images, original)


class PendingVersions:
    """Changes by name, laid over what is on disk. None retracts."""

    def __init__(self, disk: Disk, catalog: Catalog) -> None:
        self._disk = disk
        self._catalog = catalog
        self.changes: dict[str, Version | None] = {}
        self.adopted: dict[str, bytes] = {}  # OpenKB's hash, by the name of each that is taken over

    def publish(self, version: Version) -> None:
        self.changes[version.published.name] = version

    def retract(self, name: str) -> None:
        self.changes[name] = None

    def copy_of(self, name: str) -> bytes | None:
        version = self.changes.get(name)
        return version.published.copy if version else self._catalog.documents.copy_of(name)

    def current(self, name: str) -> Version:
        if version := self.changes.get(name):
            return version
        published = read_published(self._disk, name)
        images = {
            file: data
            for file in published.content.images
            if (data := self._disk.read(image_file(name, file))) is not None
        }
        return Version(published, images)
