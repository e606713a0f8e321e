"""What ordering needs to know of a document's content. It needs no model."""

from collections import Counter

from msgspec import Struct

from openkbd.kb.digest import Converted, Digest
from openkbd.kb.stored import date_of
from openkbd.links.documents import handles
from openkbd.prepare.citations import citations
from openkbd.text import markdown
from openkbd.text.terms import slug, term_key

# The owner holds every survey of a run at once, so each part is bounded.
MAX_HEADINGS = 12
MAX_LINKS = 100
MAX_WORDS = 32
_MAX_HEADING_CHARS = 100
_MAX_LINK_CHARS = 300
_READ_CHARS = 500_000


class OrderingFacts(Struct, frozen=True):
    """None means that the document does not have it."""

    title: str | None
    headings: tuple[str, ...]
    links: tuple[str, ...]  # its references, but for URLs
    timestamp: str | None  # ISO 8601
    embedding: dict[str, float]  # a sparse word vector
    entities: tuple[str, ...]
    terms: tuple[str, ...] = ()  # the keys of the concepts and entities that count towards pages
    handles: tuple[str, ...] = ()  # by which the references of others may mean it


def survey(converted: Converted, digest: Digest, path: bytes) -> OrderingFacts:
    """`digest` is the embedded compiler's, incidental terms included."""
    blocks = list(markdown.blocks(converted.markdown[:_READ_CHARS]))
    headings = [block.text[:_MAX_HEADING_CHARS] for block in blocks if block.level]
    cited = citations(converted.markdown[:_READ_CHARS], converted.properties).references
    links = [r for r in cited if len(r) <= _MAX_LINK_CHARS and not r.startswith("http")]
    return OrderingFacts(
        title=digest.title or converted.title or None,
        headings=tuple(headings[:MAX_HEADINGS]),
        links=tuple(links)[:MAX_LINKS],
        timestamp=date_of(converted, path),
        embedding=_embedding(digest),
        entities=tuple(term.name for term in digest.entities if not term.incidental),
        terms=tuple(
            term_key(term.name) for term in digest.concepts + digest.entities if not term.incidental
        ),
        handles=tuple(sorted(handles(path, digest.title, converted.properties)))[:MAX_LINKS],
    )


def _embedding(digest: Digest) -> dict[str, float]:
    """Weigh the words of the digest's terms, which are already segmented in any language."""
    weights: Counter[str] = Counter()
    for term in digest.concepts + digest.entities:
        for word in slug(term.name).split("-"):
            weights[term_key(word)] += term.weight
    return {word: float(weight) for word, weight in weights.most_common(MAX_WORDS) if weight}
