"""A document's key sentences, and the one that describes it."""

import heapq
import math
from collections import defaultdict

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.evidence import quote
from openkbd.prepare.embedded.inline import clip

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

    lead = max(whole[:6], key=lambda n: merit(n) * (1 if _fits(sentences[n].text) else 0.6))
    shortlist = heapq.nlargest(_SHORTLIST, whole, key=merit)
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
    """With no whole sentence, as in a table, slides or code, the first lines have to serve."""
    body = [sentence for sentence in document.sentences if sentence.kind is not Kind.HEADING]
    lines = [sentence for sentence in body if len(sentence.words) > 2] or body or document.sentences
    quotes = {sentence.text: quote(sentence) for sentence in lines[:3]}
    if not lines:
        return "", ()
    label = "Table: " if lines[0].kind is Kind.ROW else ""
    return _describe(label + lines[0].text), tuple(quotes.values())


def _fits(text: str) -> bool:
    return len(text) <= MAX_DESCRIPTION_CHARS


def _describe(text: str) -> str:
    return clip(text.replace("`", ""), MAX_DESCRIPTION_CHARS)
