"""Source, summary, concept and entity pages."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from openkbd.catalog.indexed import EvidenceRow, IndexedDigest
from openkbd.catalog.links import Links
from openkbd.catalog.overviews import Overview
from openkbd.catalog.term_index import SHOWN_SOURCES, SharedTerm, TermIndex
from openkbd.kb.digest import IMAGE_SCHEME, Quote
from openkbd.kb.layout import (
    CONCEPT,
    ENTITY,
    OVERVIEW,
    SOURCE,
    SUMMARY,
    TOPICS,
    image_folder,
    kind_of,
)
from openkbd.kb.names import reading_order
from openkbd.kb.stored import Published
from openkbd.text.shorten import shorten
from openkbd.wiki import about
from openkbd.wiki.block import Generated
from openkbd.wiki.escape import link, linked, prose
from openkbd.wiki.source import linked_text

MOST_RELATED, MOST_ALIASES = 8, 5
MOST_CITED, MOST_CITERS = 200, 50
EVIDENCE_HEADING = "## Related Documents"
KEY_POINTS = "Key points"
WARNINGS_HEADING = "Warnings"

# What the pages of a document say while its file is not known to agree with them.
WARNINGS = {
    "missing": "> [!warning] The original file is missing. This is what it last said.",
    "failed": "> [!warning] The last edit of the original could not be read. This is older text.",
}
_SAYS_NOTHING = re.compile(
    "|".join(["<!-- openkbd:begin ", "\n", *map(re.escape, WARNINGS.values())]).encode()
)
# What only a generated page says, by folder.
_TERM_TRACE = re.compile(r"^\*\*\[\[summaries/.*\]\]\*\*\s*$", re.MULTILINE)
_TRACES = {
    SUMMARY.folder: re.compile(r"^Full text: \[\[sources/.*\]\]\s*$", re.MULTILINE),
    CONCEPT.folder: _TERM_TRACE,
    ENTITY.folder: _TERM_TRACE,
    OVERVIEW: re.compile(r"^This wiki is made from [\d,]+ document", re.MULTILINE),
    TOPICS: re.compile(r"^A topic of [\d,]+ documents? in this \[\[", re.MULTILINE),
    "index": re.compile(r"^(?:Documents: [\d,]+, concepts: |# \w+ from .* to )", re.MULTILINE),
}
_IMAGE = re.compile(re.escape(IMAGE_SCHEME) + r"([\w.-]+)")

FindTerm = Callable[[str], SharedTerm | None]


def our_keys(page: str) -> tuple[str, ...]:
    return kind.keys if (kind := kind_of(page)) else ()


def says_no_more(page: bytes, other: bytes) -> bool:
    """Say whether all lines of a generated page, but for a warning, are in the other in order."""
    others = io.BytesIO(other)
    return all(line in others for line in io.BytesIO(page) if not _SAYS_NOTHING.match(line))


def looks_generated(page: str, text: str) -> bool:
    trace = _TRACES.get(page.partition("/")[0])
    return trace is not None and trace.search(text) is not None


def source_page(
    published: Published, targets: Mapping[str, str] | None, condition: str | None = None
) -> Generated:
    """Given no `targets`, its links stay as they were written."""
    text = published.content.text() if targets is None else linked_text(published, targets)
    if condition:
        text = f"{WARNINGS[condition]}\n\n{text}"
    if images := published.content.images:
        folder = image_folder(published.name)
        text = _IMAGE.sub(lambda m: f"{folder}/{m[1]}" if m[1] in images else m[0], text)
    return Generated(text if text.endswith("\n") else text + "\n")


def summary_page(
    indexed: IndexedDigest,
    find_shared_term: FindTerm,
    links: Links,
    near_copies: list[str],
    condition: str | None = None,
) -> Generated:
    concepts: list[str] = []
    entities: list[str] = []
    pages: dict[str, str] = {}
    for mention in indexed.shown.values():
        shared_term = find_shared_term(mention.term)
        if shared_term and shared_term.page in pages.values():
            continue  # a synonym
        if mention.is_minor and not shared_term:
            continue
        entry = link(shared_term.page, mention.label) if shared_term else prose(mention.label)
        (entities if mention.type else concepts).append(entry)
        if shared_term:
            pages[mention.label.lower()] = shared_term.page
    properties, origin = about.properties_of(indexed), indexed.published.origin
    parts = [
        f"# {prose(indexed.title or indexed.name)}",
        *about.byline(properties),
        *([WARNINGS[condition]] if condition else []),
        *([f"Fetched from <{origin.url}>."] if origin else []),
        *([linked(indexed.digest.abstract, pages)] if indexed.digest.abstract else []),
        *_section(KEY_POINTS, (_quoted(quote, indexed.title) for quote in indexed.digest.summary)),
        *_section("Related Concepts", concepts),
        *_section("Entities", entities),
        *_related_documents(indexed.name, links, near_copies),
        *_section(WARNINGS_HEADING, map(prose, indexed.published.content.warnings)),
        f"Full text: [[{SOURCE.page(indexed.name)}]]",
        *([] if origin else [about.original(indexed.published.path)]),
    ]
    fields = (
        ("type", "Summary"),
        ("description", _description(indexed.description)),
        ("doc_type", "short"),
        ("full_text", f"{SOURCE.page(indexed.name)}.md"),
    )
    return Generated("\n\n".join(parts) + "\n", fields, properties=properties)


def term_page(
    shared_term: SharedTerm, term_index: TermIndex, links: Links, overview: Overview | None
) -> Generated:
    rows = term_index.rows(shared_term.term)
    parts = [f"# {prose(term_title(shared_term))}"]
    definition = None
    for row in rows:
        if definition := next((quote for quote in row.mention.quotes if quote.defines), None):
            parts.append(f"> {prose(definition.text)}\n>\n> — {_source_link(row)}")
            break
    if aliases := term_index.aliases(shared_term)[:MOST_ALIASES]:
        parts.append(f"Also called {', '.join(map(prose, sorted(aliases)))}.")

    related = _related(rows, term_index.shared_term)
    related.pop(shared_term.page, None)  # a synonym
    if overview is not None:
        parts += overview_paragraphs(overview, related)

    shown = sorted(rows, key=_prominence)
    parts.append(EVIDENCE_HEADING)
    parts += (_evidence(row, definition) for row in shown)
    has_room = len(rows) < min(SHOWN_SOURCES, shared_term.sources)
    lesser = term_index.best_sources(shared_term)[len(rows) :] if has_room else []
    if lesser:
        items = (f"- {link(SUMMARY.page(name), links.label(name) or name)}" for name in lesser)
        parts += ("Also mentioned in:", "\n".join(items))
    if left_out := shared_term.sources - len(rows) - len(lesser):
        verb = "document mentions" if left_out == 1 else "documents mention"
        command = f"`openkbd show {shared_term.page}`"
        parts.append(f"{left_out:,} more {verb} it.\n{command} lists them all.")
    parts += _section("See also", (link(page, label) for page, label in related.items()))

    fields = (
        ("type", shared_term.type.title() or "Concept"),
        ("sources", [f"{SUMMARY.page(name)}.md" for name in (*(r.name for r in shown), *lesser)]),
        ("description", _description(shared_term.description)),
    )
    return Generated("\n\n".join(parts) + "\n", fields)


def _related_documents(name: str, links: Links, near_copies: list[str]) -> list[str]:
    def listing(names: list[str], total: int) -> Iterable[str]:
        yield from (link(SUMMARY.page(other), links.label(other) or other) for other in names)
        if more := total - len(names):
            yield f"and {more:,} more, which `openkbd show` lists"

    cited, citers = links.cites(name), links.times_cited(name)
    # Their titles are mostly the same, so it takes their names to tell them apart.
    versions = (link(SUMMARY.page(other), other) for other in near_copies)
    return [
        *_section("Near-copies", versions),
        *_section("Cites", listing(cited[:MOST_CITED], len(cited))),
        *_section("Cited by", listing(links.cited_by(name, MOST_CITERS) if citers else [], citers)),
    ]


def overview_paragraphs(overview: Overview, related: dict[str, str]) -> list[str]:
    pages = {label.lower(): page for page, label in related.items()}
    parts = ["## Overview"]
    for paragraph in overview.paragraphs:
        cited = ", ".join(link(SUMMARY.page(name), name) for name in paragraph.cited)
        parts.append(f"{linked(paragraph.text, pages)} ({cited})")
    return parts


def _prominence(row: EvidenceRow) -> tuple[object, ...]:
    """Documents with the term in their title come first, in reading order, and then the best."""
    weight = 0 if row.mention.is_titled else row.mention.weight
    return not row.mention.is_titled, -weight, reading_order(row.rank, row.path)


def _evidence(row: EvidenceRow, lead: Quote | None) -> str:
    """The sentence that opens the page is repeated only if the document has no other."""
    quotes = [quote for quote in row.mention.quotes if quote != lead] or row.mention.quotes
    lines = (f"\n- {_quoted(quote, row.title)}" for quote in quotes)
    return f"**{_source_link(row)}**" + ("\n" if quotes else "") + "".join(lines)


def _related(rows: Sequence[EvidenceRow], find_shared_term: FindTerm) -> dict[str, str]:
    """Return labels by page."""
    votes: Counter[str] = Counter()
    labels: dict[str, str] = {}
    for row in rows:
        for term, label in row.near:
            if other := find_shared_term(term):
                votes[other.page] += 1
                labels.setdefault(other.page, label)
    return {page: labels[page] for page, _ in votes.most_common(MOST_RELATED)}


def _quoted(quote: Quote, title: str) -> str:
    place = f" *({prose(quote.place)})*" if quote.place and quote.place != title else ""
    return prose(quote.text) + place


def _source_link(row: EvidenceRow) -> str:
    return link(SUMMARY.page(row.name), row.label)


def _section(heading: str, items: Iterable[str]) -> list[str]:
    lines = "\n".join(f"- {item}" for item in items)
    return [f"## {heading}", lines] if lines else []


def _description(text: str) -> str:
    return shorten(text.replace("`", "") or text)


def term_title(shared_term: SharedTerm) -> str:
    """Give it a capital, but leave names such as "iPhone" and "std::fmt" as they are."""
    label = shared_term.label
    first = label.split(" ", 1)[0].replace("-", "")
    return label[:1].upper() + label[1:] if first.isalpha() and first.islower() else label
