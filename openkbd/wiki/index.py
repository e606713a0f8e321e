"""The front page, in the line format that OpenKB finds entries by."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from openkbd.kb.evidence import Topic
from openkbd.wiki.block import Generated
from openkbd.wiki.escape import link, prose, shorten

INDEX = "index"
PART_SIZE = 1000  # a longer section is split into pages under index/
FRONT_TOPICS = 100  # and the front page keeps this many of its most shared topics


class _Entry(NamedTuple):
    label: str
    line: str


def index_pages(
    documents: Iterable[tuple[str, str]], topics: Iterable[Topic]
) -> Iterator[tuple[str, Generated]]:
    """Yield each page of the index. `documents` are names and descriptions, in reading order."""
    ranked = sorted(topics, key=lambda topic: (-topic.sources, topic.page))
    sections = {
        "Documents": [_entry(f"summaries/{name}", " (short)", text) for name, text in documents],
        "Concepts": [_entry(t.page, "", t.description) for t in ranked if not t.type],
        "Entities": [_entry(t.page, f" ({t.type})", t.description) for t in ranked if t.type],
    }
    counts = ", ".join(f"{title.lower()}: {len(entries):,}" for title, entries in sections.items())
    front = [f"{counts.capitalize()}. The most widely shared concepts and entities come first."]
    for title, entries in sections.items():
        lines = [entry.line for entry in entries]
        if len(entries) > PART_SIZE:
            is_topics = title != "Documents"
            lines = lines[:FRONT_TOPICS] if is_topics else []
            for page, span, part in _parts(title, sorted(entries) if is_topics else entries):
                lines.append(f"- {link(page, span)}")
                yield page, part
        front.append("\n".join([f"## {title}", *lines]))
    body = "\n\n".join(front) + "\n"
    yield INDEX, Generated(body, (), "# Knowledge Base Index\n\n", "\n## Explorations\n")


def _parts(title: str, entries: Sequence[_Entry]) -> Iterator[tuple[str, str, Generated]]:
    for number, start in enumerate(range(0, len(entries), PART_SIZE), 1):
        part = entries[start : start + PART_SIZE]
        span = f"{title} from {part[0].label} to {part[-1].label}"
        body = f"# {prose(span)}\n\n" + "".join(f"{entry.line}\n" for entry in part)
        yield f"{INDEX}/{title.lower()}-{number:03d}", span, Generated(body)


def _entry(page: str, kind: str, description: str) -> _Entry:
    line = f"- [[{page}]]{kind} — {prose(shorten(description))}"
    return _Entry(page.partition("/")[2], line)
