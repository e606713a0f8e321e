"""The pages that outline the collection: its overview, and one for each topic."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from openkbd.catalog.overviews import Overview
from openkbd.catalog.term_index import SharedTerm
from openkbd.catalog.topics import Subtopic, Topic
from openkbd.kb.layout import OVERVIEW, SUMMARY
from openkbd.text.plural import count
from openkbd.text.shorten import shorten
from openkbd.text.terms import term_key
from openkbd.wiki.block import Generated
from openkbd.wiki.escape import link, prose
from openkbd.wiki.index import INDEX, beyond_title
from openkbd.wiki.pages import overview_paragraphs

LONGEST_OVERVIEW = 12_000  # characters
STARTS = 5  # documents that a reader is sent to first
_MARKERS = 100  # characters
_TERMS_IN_LINE = 4
_MOST_PERIODS = 12


class Entry(NamedTuple):
    """A document in a list."""

    name: str
    label: str
    description: str

    @property
    def link(self) -> str:
        return link(SUMMARY.page(self.name), shorten(self.label, 120))

    @property
    def line(self) -> str:
        said = beyond_title(self.label, self.description)
        return f"{self.link} — {prose(shorten(said))}" if said else self.link


class Facts(NamedTuple):
    years: dict[int | None, int]
    dates: tuple[str, str]  # the first and the last
    topics: list[tuple[Topic, list[SharedTerm]]]
    concepts: list[SharedTerm]
    entities: list[SharedTerm]
    starts: list[Entry]
    cited: list[tuple[Entry, int]]


def overview_page(facts: Facts) -> Generated:
    opening = f"# Overview\n\n{_opening(facts)}"
    closing = f"Every page is listed in the {link(INDEX, 'index')}.\n"
    sections = {
        "Where to start": [entry.line for entry in facts.starts],
        "Topics": [_topic_line(topic, terms) for topic, terms in facts.topics],
        "Main concepts": list(map(_term_line, facts.concepts)),
        "Main entities": list(map(_term_line, facts.entities)),
        "Most cited": [f"{e.link}, by {count(times, 'document')}" for e, times in facts.cited],
        "Span of time": _periods(facts.years),
    }
    while True:
        body = "\n\n".join([opening, *_listed(sections), closing])
        if len(body) <= LONGEST_OVERVIEW - _MARKERS:
            return Generated(body)
        # Topics weigh less, since no other page lists them.
        longest = max(sections, key=lambda s: len("".join(sections[s])) / (1 + 3 * (s == "Topics")))
        sections[longest].pop()


def topic_page(
    topic: Topic,
    subtopics: Sequence[Subtopic],
    terms: Sequence[SharedTerm],
    entries: Sequence[Entry],
    overview: Overview | None,
) -> Generated:
    pages = {term.page: term.label for term in terms}
    sections = {
        "Where to start": [entry.line for entry in entries[:STARTS]],
        "Main terms": [link(page, label) for page, label in pages.items()],
    }
    links = {entry.name: entry.link for entry in entries[STARTS:]}
    for subtopic in subtopics:
        lines = sections.setdefault(prose(subtopic.title), [])
        lines += (links.pop(name) for name in subtopic.names if name in links)
    others = sections.setdefault("More documents", [])
    others += links.values()
    if more := topic.size - len(topic.leading):
        others.append(f"and {more:,} more, which `openkbd topics --json` lists")
    parts = [
        f"# {prose(topic.title)}",
        f"A topic of {count(topic.size, 'document')} in this {link(OVERVIEW, 'collection')}.",
        *(overview_paragraphs(overview, pages) if overview else []),
        *_listed(sections),
    ]
    return Generated("\n\n".join(parts) + "\n")


def _opening(facts: Facts) -> str:
    text = f"This wiki is made from {count(sum(facts.years.values()), 'document')}"
    first, last = facts.dates
    if first[:4] != last[:4]:
        first, last = first[:4], last[:4]
    if first:
        dated = sum(documents for year, documents in facts.years.items() if year is not None)
        text += f", {dated:,} of them dated" if facts.years.get(None) else ", dated"
        text += f" {prose(first)}" + (f" to {prose(last)}" if last != first else "")
    if facts.topics:
        largest = "; ".join(link(topic.page, topic.title) for topic, _ in facts.topics[:3])
        return f"{text}. Its largest topics are: {largest}."
    main = (facts.concepts or facts.entities)[:_TERMS_IN_LINE]
    about = ", ".join(link(term.page, term.label) for term in main)
    return f"{text}. Its main subjects are: {about}." if about else f"{text}."


def _topic_line(topic: Topic, terms: list[SharedTerm]) -> str:
    titled = set(map(term_key, re.split(", | and ", topic.title)))
    others = [term.label for term in terms if term_key(term.label) not in titled]
    labels = prose(shorten(", ".join(others[:_TERMS_IN_LINE]), 100))
    line = f"{link(topic.page, topic.title)}, {count(topic.size, 'document')}"
    return f"{line} — {labels}" if labels else line


def _term_line(term: SharedTerm) -> str:
    return f"{link(term.page, term.label)}, in {count(term.sources, 'document')}"


def _periods(years: dict[int | None, int]) -> list[str]:
    """Count the documents by year, or by as many years as keeps the list short."""
    dated = {year: documents for year, documents in years.items() if year is not None}
    if len(dated) < 2:
        return []
    step = next(s for s in (1, 5, 10, 100, 1000) if len({y // s for y in dated}) <= _MOST_PERIODS)
    periods: Counter[str] = Counter()
    earliest, latest = min(dated), max(dated)
    for year, documents in dated.items():
        start = year - year % step
        first, last = max(start, earliest), min(start + step - 1, latest)
        periods[f"{first}–{last}" if last > first else str(year)] += documents
    periods["No date"] = years.get(None, 0)
    return [f"{period}: {count(n, 'document')}" for period, n in periods.items() if n]


def _listed(sections: dict[str, list[str]]) -> list[str]:
    return [
        f"## {heading}\n\n" + "\n".join(f"- {line}" for line in lines)
        for heading, lines in sections.items()
        if lines
    ]
