"""A document's key sentences, and the one that describes it."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import CELL_BREAK, Kind
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.document import MAX_QUOTE_CHARS, Document, Sentence
from openkbd.prepare.embedded.evidence import quote
from openkbd.text.shorten import shorten

MAX_DESCRIPTION_CHARS = 200
_SHORTLIST = 40


def summarise(
    document: Document,
    terms: list[tuple[Candidate, int]],
    definitions: set[int],
    scores: list[float],
) -> tuple[str, tuple[Quote, ...]]:
    """Return the description and the summary, given the main terms and their weights."""
    sentences = document.sentences
    held: dict[int, set[int]] = defaultdict(set)
    for index, (term, _) in enumerate(terms):
        for mention in term.mentions + term.nested:
            held[mention.sentence].add(index)
    weights = [float(weight) for _, weight in terms]
    whole = [number for number, sentence in enumerate(sentences) if sentence.is_whole]
    if not whole:
        return _opening(document)
    prior = {
        number: scores[number]
        * (1 + 2 / (1 + order))
        * (1.3 if sentences[number].opens_block else 1)
        * (1.6 if number in definitions else 1)
        / math.sqrt(max(len(sentences[number].words), 20))
        for order, number in enumerate(whole)
    }

    def merit(number: int) -> float:
        return prior[number] * math.sqrt(50 + sum([weights[i] for i in held.get(number, ())]))

    shortlist = heapq.nlargest(_SHORTLIST, whole, key=merit)
    # A long text with no title, such as a speech or a letter, seldom opens with its point.
    leads = whole[:6] if document.title or len(whole) < _SHORTLIST else shortlist
    fitting = {n for n in leads if len(sentences[n].text) <= MAX_DESCRIPTION_CHARS}
    lead = max(leads, key=lambda n: merit(n) * (1 if n in fitting else 0.6))
    length = min(7, 3 + int(math.log2(1 + document.chars / 4000)))
    chosen = [lead]
    while True:
        # What has been said counts for less, so the next sentence says something else.
        for index in held.get(chosen[-1], ()):
            weights[index] /= 3
        shortlist = [n for n in shortlist if sentences[n].text != sentences[chosen[-1]].text]
        if len(chosen) == length or not shortlist:
            break
        chosen.append(max(shortlist, key=merit))
    return _describe(sentences[lead].text), tuple(quote(sentences[n]) for n in sorted(chosen))


def _opening(document: Document) -> tuple[str, tuple[Quote, ...]]:
    """With no whole sentence, as in slides or code, the first lines have to serve."""
    lines = list(islice(_lines(document.sentences), _SHORTLIST))
    lines = [line for line in lines if line.text.count(" ") > 1] or lines
    quotes = {line.text: line for line in lines[:3] or map(quote, document.sentences[:3])}
    return _describe(next(iter(quotes), "")), tuple(quotes.values())


def _lines(sentences: list[Sentence]) -> Iterator[Quote]:
    """No row speaks for a table, so its header stands for it."""
    in_table = False
    for sentence in sentences:
        if sentence.kind is Kind.ROW:
            if not in_table:
                yield Quote(shorten(_about_table(sentence.text), MAX_QUOTE_CHARS), sentence.place)
        elif sentence.kind is not Kind.HEADING:
            yield quote(sentence)
        in_table = sentence.kind is Kind.ROW


def _about_table(header: str) -> str:
    if not any(map(str.isalpha, header)):
        return "A table with no column names."
    *others, last = header.split(CELL_BREAK)
    return f"A table with the columns {', '.join(others)} and {last}." if others else header


def _describe(text: str) -> str:
    return shorten(text.replace("`", ""), MAX_DESCRIPTION_CHARS)
