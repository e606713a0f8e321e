"""What ordering needs to know of a document's content. It needs no model."""

from msgspec import Struct

from openkbd.kb.digest import Converted, Digest


class Survey(Struct, frozen=True):
    """None means that the document does not have it."""

    title: str | None
    headings: tuple[str, ...]
    links: tuple[str, ...]  # to other files, as written
    timestamp: str | None  # ISO 8601
    embedding: dict[str, float]  # a sparse word vector
    entities: tuple[str, ...]


def survey(converted: Converted, digest: Digest) -> Survey:
    """`digest` is the embedded compiler's, incidental terms included."""
    embedding = {term.name: float(term.weight) for term in digest.concepts if not term.incidental}
    entities = tuple(term.name for term in digest.entities if not term.incidental)
    return Survey(digest.title or None, (), (), converted.date or None, embedding, entities)
