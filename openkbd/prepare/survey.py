"""What ordering needs to know of a document's content. It needs no model."""

import re
from collections import Counter
from datetime import date
from itertools import islice

from msgspec import Struct

from openkbd.kb.digest import Converted, Digest
from openkbd.text.terms import slug, term_key

# The owner holds every survey of a run at once, so each part is bounded.
MAX_HEADINGS = 12
MAX_LINKS = 50
MAX_WORDS = 32
_MAX_HEADING_CHARS = 100
_READ_CHARS = 500_000
_OPENING_CHARS = 400

_LINK = re.compile(
    r"""`[^`]*+`
      | !\[[^\[\]]*+\](?:\([^()]*+\))?
      | \[\[ (?P<wiki>[^\[\]|]{1,300}+) (?:\|[^\[\]]*+)? \]\]
      | (?: \]\( | ^\ {0,3}\[[^\[\]^]++\]: ) \ *+
        (?: <(?P<bracketed>[^<>]{1,300}+)> | (?P<bare>[^\s()<>]{1,300}+) )""",
    re.VERBOSE,
)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*$")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:(?! )|//|#")
_DATE_LINE = re.compile(r"(?im)^[#*_ ]*(?:date[:*_ ]+)?(\d{4}-\d\d-\d\d)(?!\d)")


class OrderingFacts(Struct, frozen=True):
    """None means that the document does not have it."""

    title: str | None
    headings: tuple[str, ...]
    links: tuple[str, ...]  # to other files, as written
    timestamp: str | None  # ISO 8601
    embedding: dict[str, float]  # a sparse word vector
    entities: tuple[str, ...]
    terms: tuple[str, ...] = ()  # the keys of the concepts and entities that count towards pages


def survey(converted: Converted, digest: Digest) -> OrderingFacts:
    """`digest` is the embedded compiler's, incidental terms included."""
    lines = _prose_lines(converted.markdown[:_READ_CHARS])
    return OrderingFacts(
        title=digest.title or converted.title or None,
        headings=_headings(lines),
        links=_links(lines),
        timestamp=converted.date or _opening_date(converted.markdown),
        embedding=_embedding(digest),
        entities=tuple(term.name for term in digest.entities if not term.incidental),
        terms=tuple(
            term_key(term.name) for term in digest.concepts + digest.entities if not term.incidental
        ),
    )


def _prose_lines(markdown: str) -> list[str]:
    """Return the lines outside fenced code."""
    lines, opening = [], ""
    for line in markdown.split("\n"):
        fence = _FENCE.match(line)
        if opening:
            opening = "" if fence and fence[1].startswith(opening) else opening
        elif fence:
            opening = fence[1]
        else:
            lines.append(line)
    return lines


def _headings(lines: list[str]) -> tuple[str, ...]:
    found = (
        heading[1].rstrip("# ") if heading else line.strip()
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
        if (heading := _HEADING.match(line)) or (_UNDERLINE.match(below) and line.strip())
    )
    return tuple(heading[:_MAX_HEADING_CHARS] for heading in islice(found, MAX_HEADINGS))


def _links(lines: list[str]) -> tuple[str, ...]:
    matches = (match for line in lines if "]" in line for match in _LINK.finditer(line))
    targets = (match[match.lastgroup].strip() for match in matches if match.lastgroup)
    local = dict.fromkeys(target for target in targets if target and not _ELSEWHERE.match(target))
    return tuple(islice(local, MAX_LINKS))


def _opening_date(markdown: str) -> str | None:
    """Find a date that opens a line near the top. A file's own times change when it is copied."""
    found = _DATE_LINE.search(markdown[:_OPENING_CHARS])
    try:
        return date.fromisoformat(found[1]).isoformat() if found else None
    except ValueError:
        return None


def _embedding(digest: Digest) -> dict[str, float]:
    """Weigh the words of the digest's terms, which are already segmented in any language."""
    weights: Counter[str] = Counter()
    for term in digest.concepts + digest.entities:
        for word in slug(term.name).split("-"):
            weights[term_key(word)] += term.weight
    return {word: float(weight) for word, weight in weights.most_common(MAX_WORDS) if weight}
