"""What stands for a document whose sentences do not: its headings, or its first lines."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import CELL_BREAK, Kind
from openkbd.prepare.embedded.document import MAX_QUOTE_CHARS, Document, Sentence
from openkbd.prepare.embedded.evidence import quote
from openkbd.prepare.embedded.title import is_generic, section_name
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.text.shorten import shorten

_LINES = 40
_LEAST_TOPICS = 3
_ROUTINE = DOCUMENTS["routine"] | DOCUMENTS["attendance"]
_CAPTION = re.compile(r"(?:Fig(?:ure|\.)|Table) \d")


def outline(document: Document, lead: int | None) -> str:
    """Return the headings, unless the `lead` sentence is likely to speak for the whole."""
    sentences = document.sentences[: 10 * _LINES]
    if lead is not None and lead < len(sentences) and _speaks_for_all(document, lead):
        return ""
    headings = list(filter(_is_topic, sentences[bool(document.title) :]))
    least = _LEAST_TOPICS
    if headings and headings[0].place.startswith("page "):
        # In print, names and addresses pass for headings too, so only slides are outlined.
        headings = [next(group) for _, group in groupby(headings, lambda heading: heading.place)]
        least = max(least, sum(sentence.is_whole for sentence in sentences))
    if len(topics := dict.fromkeys(heading.text.rstrip(":") for heading in headings)) < least:
        return ""
    return "; ".join(topics)


def _speaks_for_all(document: Document, lead: int) -> bool:
    """It does if it stands above every section, or in a first one that is named like the title.

    One that addresses the reader, or has no word of the title, is an instruction or an aside.
    """
    words = document.sentences[lead].words
    is_aside = document.subject and document.subject.isdisjoint([word.stem for word in words])
    if is_aside or any(word.lower == "you" for word in words):
        return False
    above = list(filter(_is_topic, document.sentences[bool(document.title) : lead]))
    if len(above) != 1:
        return not above
    return not document.subject.isdisjoint([word.stem for word in above[0].words])


def _is_topic(sentence: Sentence) -> bool:
    if sentence.kind is not Kind.HEADING:
        return False
    text = sentence.text
    return not (is_generic(text) or section_name(text) in _ROUTINE or _CAPTION.match(text))


def first_lines(document: Document) -> tuple[Quote, ...]:
    """With no whole sentence, as in slides or code, the first lines have to serve."""
    lines = list(islice(_lines(document.sentences), _LINES))
    lines = [line for line in lines if line.text.count(" ") > 1] or lines
    rest = [s for s in document.sentences[:3] if s.kind is not Kind.MARGIN] or document.sentences
    return tuple({line.text: line for line in lines[:3] or map(quote, rest[:3])}.values())


def _lines(sentences: list[Sentence]) -> Iterator[Quote]:
    """No row speaks for a table, so its header stands for it."""
    in_table = False
    for sentence in sentences:
        if sentence.kind is Kind.ROW:
            if not in_table:
                yield Quote(shorten(_about_table(sentence.text), MAX_QUOTE_CHARS), sentence.place)
        elif sentence.kind not in (Kind.HEADING, Kind.MARGIN):
            yield quote(sentence)
        in_table = sentence.kind is Kind.ROW


def _about_table(header: str) -> str:
    if not any(map(str.isalpha, header)):
        return "A table with no column names."
    *others, last = header.split(CELL_BREAK)
    return f"A table with the columns {', '.join(others)} and {last}." if others else header
