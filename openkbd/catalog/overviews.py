"""The files in `digests/overviews/`: a model's prose about a term or topic, and its sources."""

import contextlib

import msgspec
from msgspec import Struct

from journal import Disk
from openkbd.catalog.term_index import TermIndex
from openkbd.kb.layout import OVERVIEWS, overview_file
from openkbd.kb.stored import seal, unseal

_MAGIC = b"OKBDOVER"


class Paragraph(Struct, frozen=True):
    text: str
    cited: tuple[str, ...]  # names of documents


class Overview(Struct, frozen=True):
    model: str
    basis: bytes  # the term's, when it was written
    sources: dict[str, int]  # the fingerprint of each document that the model saw, by name
    paragraphs: tuple[Paragraph, ...]

    def encode(self) -> bytes:
        return seal(_MAGIC, msgspec.msgpack.encode(self))

    def holds(self, term: str, term_index: TermIndex) -> bool:
        """It outlives the arrival of new sources, but not a change to one of its own."""
        shared_term = term_index.shared_term(term)
        return (shared_term is not None and shared_term.term == term) and all(
            (indexed := term_index.indexed(name))
            and indexed.fingerprint == known
            and term_index.has_evidence(indexed, term)
            for name, known in self.sources.items()
        )

    def rests_on_current(self, term_index: TermIndex) -> bool:
        current = filter(None, map(term_index.indexed, self.sources))
        return {indexed.name: indexed.fingerprint for indexed in current} == self.sources


def read_overview(disk: Disk, term: str) -> Overview | None:
    """A damaged one counts as none, since it can be written again."""
    if (data := disk.read(overview_file(term))) and (body := unseal(_MAGIC, data)):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(body, type=Overview)
    return None


def overviewed_terms(disk: Disk) -> list[str]:
    files = disk.names(OVERVIEWS)
    return [file.removesuffix(".overview") for file in files if file.endswith(".overview")]
