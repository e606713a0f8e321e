"""The front page, in the line format that OpenKB finds entries by."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from openkbd.kb.evidence import Topic
from openkbd.wiki.block import Generated, marked
from openkbd.wiki.escape import link, prose, shorten

INDEX = "index"
PART_SIZE = 1000  # a longer section is split into pages under index/
FRONT_TOPICS = 100  # and the front page keeps this many of its most shared topics

_FOLDERS = ("summaries", "concepts", "entities")
_LINE = re.compile(
    rf"^- \[\[(?P<page>(?:{'|'.join(_FOLDERS)})/[^\]/\0\n]+)\]\][^\r\n]*", re.MULTILINE
)
_HEADING = re.compile(r"^## (?:Documents|Concepts|Entities)[ \r]*\n", re.MULTILINE)


class _Entry(NamedTuple):
    label: str
    line: str


def index_pages(
    documents: Iterable[tuple[str, str]],
    topics: Iterable[Topic],
    existing: str = "",
    is_foreign: Callable[[str], bool] = lambda page: False,
) -> Iterator[tuple[str, Generated]]:
    """Yield each page of the index. `documents` are names and descriptions, in reading order.

    The lines of the `existing` front page stay if the page that they list `is_foreign`.
    """
    ranked = sorted(topics, key=lambda topic: (-topic.sources, topic.page))
    sections = {
        "Documents": [_entry(f"summaries/{name}", " (short)", text) for name, text in documents],
        "Concepts": [_entry(t.page, "", t.description) for t in ranked if not t.type],
        "Entities": [_entry(t.page, f" ({t.type})", t.description) for t in ranked if t.type],
    }
    ours = {entry.line for entries in sections.values() for entry in entries}
    kept = {
        found["page"]: found[0]
        for found in _LINE.finditer(existing)
        if found[0] not in ours and is_foreign(found["page"])
    }
    counts, front = [], []
    for (title, entries), folder in zip(sections.items(), _FOLDERS, strict=True):
        entries = [entry for entry in entries if f"{folder}/{entry.label}" not in kept]
        theirs = [line for page, line in kept.items() if page.startswith(folder)]
        counts.append(f"{title.lower()}: {len(entries) + len(theirs):,}")
        lines = [entry.line for entry in entries]
        if len(entries) > PART_SIZE:
            is_topics = title != "Documents"
            lines = lines[:FRONT_TOPICS] if is_topics else []
            for page, span, part in _parts(title, sorted(entries) if is_topics else entries):
                lines.append(f"- {link(page, span)}")
                yield page, part
        front.append("\n".join([f"## {title}", *theirs, *lines]))
    lead = ", ".join(counts).capitalize()
    lead += ". The most widely shared concepts and entities come first."
    body = "\n\n".join([lead, *front]) + "\n"
    yield INDEX, Generated(body, (), "# Knowledge Base Index\n\n", "\n## Explorations\n")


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


def _parts(title: str, entries: Sequence[_Entry]) -> Iterator[tuple[str, str, Generated]]:
    for number, start in enumerate(range(0, len(entries), PART_SIZE), 1):
        part = entries[start : start + PART_SIZE]
        span = f"{title} from {part[0].label} to {part[-1].label}"
        body = f"# {prose(span)}\n\n" + "".join(f"{entry.line}\n" for entry in part)
        yield f"{INDEX}/{title.lower()}-{number:03d}", span, Generated(body)


def _entry(page: str, kind: str, description: str) -> _Entry:
    line = f"- [[{page}]]{kind} — {prose(shorten(description))}"
    return _Entry(page.partition("/")[2], line)
