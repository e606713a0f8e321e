"""The front page, in the line format that OpenKB finds entries by."""

import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from openkbd.catalog.term_index import SharedTerm
from openkbd.kb.layout import CONCEPT, ENTITY, SUMMARY
from openkbd.text.shorten import shorten
from openkbd.wiki.block import Generated, marked
from openkbd.wiki.escape import link, prose

INDEX = "index"
PART_SIZE = 1000  # a longer section is split into pages under index/
FRONT_TERMS = 100  # and the front page keeps this many of its most shared terms

_FOLDERS = (SUMMARY.folder, CONCEPT.folder, ENTITY.folder)  # OpenKB's three sections
_LINE = re.compile(
    rf"^- \[\[(?P<page>(?:{'|'.join(_FOLDERS)})/[^\]/\0\n]+)\]\][^\r\n]*", re.MULTILINE
)
_HEADING = re.compile(r"^## (?:Documents|Concepts|Entities)[ \r]*\n", re.MULTILINE)


class _Entry(NamedTuple):
    page: str
    line: str


def index_pages(
    documents: Iterable[tuple[str, str, str]],
    shared_terms: Iterable[SharedTerm],
    existing: str = "",
    is_foreign: Callable[[str], bool] = lambda page: False,
) -> Iterator[tuple[str, Generated]]:
    """Yield each page of the index. `documents` are names, titles and descriptions, in order.

    The lines of the `existing` front page stay if the page that they list `is_foreign`.
    """
    ranked = sorted(shared_terms, key=lambda shared_term: (-shared_term.sources, shared_term.page))
    sections = {
        "Documents": itertools.starmap(_document, documents),
        "Concepts": (_entry(t.page, "", t.description) for t in ranked if not t.type),
        "Entities": (_entry(t.page, f" ({t.type})", t.description) for t in ranked if t.type),
    }
    counts, front = [], []
    for (title, entries), folder in zip(sections.items(), _FOLDERS, strict=True):
        # A long section is never held whole, unless it has to be sorted.
        first = list(itertools.islice(entries, PART_SIZE + 1))
        theirs = _their_lines(existing, folder, first, is_foreign)
        ours = (entry for entry in itertools.chain(first, entries) if entry.page not in theirs)
        if len(first) <= PART_SIZE:
            count = len(lines := [entry.line for entry in ours])
        else:
            is_shared_terms = title != "Documents"
            top = first[:FRONT_TERMS] if is_shared_terms else []
            count, lines = 0, [entry.line for entry in top if entry.page not in theirs]
            for page, span, part in _parts(title, iter(sorted(ours)) if is_shared_terms else ours):
                count += len(part)
                lines.append(f"- {link(page, span)}")
                yield page, Generated(f"# {prose(span)}\n\n" + "".join(f"{e.line}\n" for e in part))
        counts.append(f"{title.lower()}: {count + len(theirs):,}")
        front.append("\n".join([f"## {title}", *theirs.values(), *lines]))
    lead = ", ".join(counts).capitalize()
    lead += ". The most widely shared concepts and entities come first."
    body = "\n\n".join([lead, *front]) + "\n"
    yield INDEX, Generated(body, (), "# Knowledge Base Index\n\n", "\n## Explorations\n")


def without_lines(text: str, pages: Container[str]) -> str:
    lines = text.split("\n")
    return "\n".join(
        line for line in lines if not ((found := _LINE.match(line)) and found["page"] in pages)
    )


def with_room_for_block(text: str, generated: Generated) -> str:
    """Turn OpenKB's front page into one whose block replaces the lines that it repeats."""
    if (first := _HEADING.search(text)) is None:
        return text
    repeated = set(generated.body.splitlines())
    lines = _HEADING.sub("", text[first.start() :]).splitlines(keepends=True)
    rest = "".join(
        line for line in lines if not (_LINE.match(line) and line.rstrip("\r\n") in repeated)
    )
    return f"{text[: first.start()]}{marked('')}\n{rest.lstrip()}"


def _their_lines(
    text: str, folder: str, entries: Iterable[_Entry], is_foreign: Callable[[str], bool]
) -> dict[str, str]:
    ours = {entry.line for entry in entries}
    return {
        found["page"]: found[0]
        for found in _LINE.finditer(text)
        if found["page"].startswith(folder) and found[0] not in ours and is_foreign(found["page"])
    }


def _parts(title: str, entries: Iterator[_Entry]) -> Iterator[tuple[str, str, list[_Entry]]]:
    """Yield each part's page, the span that it covers, and its entries."""
    for number, part in enumerate(iter(lambda: list(itertools.islice(entries, PART_SIZE)), []), 1):
        first, last = (entry.page.partition("/")[2] for entry in (part[0], part[-1]))
        yield f"{INDEX}/{title.lower()}-{number:03d}", f"{title} from {first} to {last}", part


def beyond_title(label: str, description: str) -> str:
    """Return what a description adds to a document's title, which `label` may follow by a date."""
    titles = (label, label.rpartition(" (")[0])
    said = min((description.removeprefix(f"{title}: ") for title in titles), key=len)
    return "" if label.startswith(said) else said


def _document(name: str, title: str, description: str) -> _Entry:
    """OpenKB allows the link no label, so the title opens the description."""
    page, said = SUMMARY.page(name), prose(shorten(beyond_title(title, description)))
    line = f"- [[{page}]] (short) — **{prose(shorten(title or name))}**"
    return _Entry(page, f"{line}: {said}" if said else line)


def _entry(page: str, kind: str, description: str) -> _Entry:
    return _Entry(page, f"- [[{page}]]{kind} — {prose(shorten(description))}")
