"""The file of topics in `digests/`: how the documents were last clustered."""

import contextlib
import zlib

import msgspec
from msgspec import Struct

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.kb.layout import TOPICS, TOPICS_FILE
from openkbd.kb.records import Clustered
from openkbd.kb.stored import seal, unseal

TOPIC_KEY = "topic."  # starts the key of a topic's overview. No term's has a dot.
MODEL_SOURCES = 12  # a model writes from so many of a topic's documents
_MAGIC = b"OKBDTOPI"


class Titled(Struct, frozen=True):
    title: str
    witnesses: list[dict[str, bytes]]  # for each part of the title, documents that say it: hashes

    def holds(self, catalog: Catalog) -> bool:
        """Its title must not outlive the documents that it was taken from."""

        def is_unchanged(name: str, content: bytes) -> bool:
            return (document := catalog.documents.named(name)) is not None and (
                document.published == content
            )

        return all(any(map(is_unchanged, part, part.values())) for part in self.witnesses)


class Subtopic(Titled, frozen=True):
    """A heading on a topic's page."""

    names: list[str]


class Topic(Titled, frozen=True):
    slug: str
    terms: dict[str, str]  # their pages by their keys, best first
    size: int
    leading: list[str]  # the documents that its page lists, best first
    packed_names: bytes  # of all its documents, likewise
    basis: bytes | None  # as a shared term's
    subtopics: list[Subtopic] = []

    @property
    def page(self) -> str:
        return f"{TOPICS}/{self.slug}"

    @property
    def key(self) -> str:
        return TOPIC_KEY + self.slug

    def names(self) -> list[str]:
        return zlib.decompress(self.packed_names).decode().split("\n")


def pack_names(names: list[str]) -> bytes:
    return zlib.compress("\n".join(names).encode(), 1)


def encode_topics(topics: list[Topic]) -> bytes:
    return seal(_MAGIC, msgspec.msgpack.encode(topics))


def read_topics(disk: Disk) -> list[Topic]:
    """Return them largest first. A damaged file counts as none, since it can be made again."""
    if (data := disk.read(TOPICS_FILE)) and (body := unseal(_MAGIC, data)):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(body, type=list[Topic])
    return []


def as_record(topics: list[Topic]) -> Clustered:
    return Clustered([(topic.key, topic.page, topic.size, topic.basis) for topic in topics])
