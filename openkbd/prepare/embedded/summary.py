"""A document's description, and its key sentences."""

import heapq
import math
import re
from collections import defaultdict

from openkbd.kb.digest import Converted, Quote
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.description import describe
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.evidence import as_description, is_notice, quote
from openkbd.prepare.embedded.lead import abstract_lead, is_telling, opening_lead
from openkbd.prepare.embedded.outline import first_lines

_SHORTLIST = 40


class _Ranking:
    """Sentences by how well they read, and by how much they hold of what is not yet said."""

    def __init__(
        self,
        document: Document,
        terms: list[tuple[Candidate, int]],
        definitions: set[int],
        scores: list[float],
    ) -> None:
        self._sentences = sentences = document.sentences
        self._held: dict[int, set[int]] = defaultdict(set)
        for index, (term, _) in enumerate(terms):
            for mention in term.mentions + term.nested:
                self._held[mention.sentence].add(index)
        self._weights = [float(weight) for _, weight in terms]
        whole = [number for number, sentence in enumerate(sentences) if sentence.is_whole]
        self._prior = {
            number: scores[number]
            * (1 + 2 / (1 + order))
            * (1.3 if sentences[number].opens_block else 1)
            * (1.6 if number in definitions else 1)
            / math.sqrt(max(len(sentences[number].words), 20))
            for order, number in enumerate(whole)
        }
        merits = [(-self._merit(number), number) for number in whole]
        self._shortlist = sorted(merits)[:_SHORTLIST]

    def _merit(self, number: int) -> float:
        weight = sum(map(self._weights.__getitem__, self._held.get(number, ())))
        return self._prior[number] * math.sqrt(50 + weight)

    def best(self) -> int | None:
        """Return the best sentence that can open a summary."""
        standing = (n for _, n in self._shortlist if not self._sentences[n].leans)
        return next((n for n in standing if not is_notice(self._sentences[n])), None)

    def around(self, lead: int, length: int) -> list[int]:
        """Return the lead and the best others in order. None that leans comes before it."""
        sentences, heap = self._sentences, list(self._shortlist)
        chosen = {sentences[lead].text: lead}
        self._discount(lead)
        while heap and len(chosen) < length:
            was, number = heapq.heappop(heap)
            sentence = sentences[number]
            if sentence.text in chosen or (number < lead and sentence.leans):
                continue
            if (now := -self._merit(number)) != was:  # merits only fall, so it has to queue again
                heapq.heappush(heap, (now, number))
            elif not is_notice(sentence):
                chosen[sentence.text] = number
                self._discount(number)
        return sorted(chosen.values())

    def _discount(self, number: int) -> None:
        """What has been said counts for less, so the next sentence says something else."""
        for index in self._held.get(number, ()):
            self._weights[index] /= 3


def summarise(
    converted: Converted,
    document: Document,
    terms: list[tuple[Candidate, int]],
    definitions: set[int],
    scores: list[float],
) -> tuple[str, tuple[Quote, ...]]:
    """Return the description and the summary, given the main terms and their weights."""
    sentences = document.sentences
    ranking = _Ranking(document, terms, definitions, scores)
    abstract = abstract_lead(document)
    lead = opening_lead(document) if abstract is None else abstract
    if abstract is None and (lead is None or _rambles(document, lead)):
        lead = ranking.best()
    first = lead if lead is not None and sentences[lead].is_whole else ranking.best()
    first = lead if first is None else first
    topics = [term.name for term, _ in sorted(terms, key=lambda pair: -pair[1])]
    description = describe(converted, document, lead, topics, is_abstract=abstract is not None)
    description = as_description(re.sub(":$", "…", description))
    if first is None:
        return description, first_lines(document)
    length = min(7, 3 + int(math.log2(1 + document.chars / 4000)))
    return description, tuple(quote(sentences[n]) for n in ranking.around(first, length))


def _rambles(document: Document, lead: int) -> bool:
    """A long text with no title or heading seldom opens with its point."""
    sentences = document.sentences
    is_plain = len(sentences) >= _SHORTLIST and all(s.kind is not Kind.HEADING for s in sentences)
    return is_plain and not is_telling(document, sentences[lead])
