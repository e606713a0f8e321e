"""Scoring passages by BM25, with their title and heading, and with words that keep their order."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from openkbd.search.answers.documents import Documents, Text
from openkbd.search.answers.question import Counted, Question, spaced
from openkbd.search.passages import Passage

TITLE_WEIGHT = 2.0  # a word of the title or the heading counts as this many of the text
PAIR_WEIGHT = 0.3
DOCUMENT_WEIGHT = 1.1  # of the whole text's score, which each of its passages gets
LEAD_WEIGHT = 0.2  # of the words in a heading, which its first passage gets once more
_LONG, _SUBJECT_SHARE = 10, 0.25  # passages, and how many of them hold a subject
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b
_USUAL_LENGTH = 800  # characters


@dataclass(slots=True, eq=False)
class Candidate:
    text: Text
    passage: Passage
    language: str
    terms: str  # spaced, as is the next
    context: str  # its title and heading
    matches: list[float]  # what each of the question's words adds to its score
    score: float
    likeness: float = 0.0  # to the question in meaning, if there are vectors


class _Terms(NamedTuple):
    terms: str  # spaced
    counts: list[float]  # of each of the question's words


class Pool:
    """The passages of the texts that have been looked at."""

    def __init__(self, documents: Documents, question: Question) -> None:
        self.documents, self.question = documents, question
        self.by_text: dict[int, list[Candidate]] = {}

    def of(self, text: Text, text_score: float = 0) -> list[Candidate]:
        if text.number not in self.by_text:
            self.by_text[text.number] = list(self._candidates(text, text_score))
        return self.by_text[text.number]

    def ranked(self) -> list[Candidate]:
        found = [each for text in self.by_text.values() for each in text if each.score > 0]
        return sorted(found, key=lambda each: (-each.score, each.text.page, each.passage.start))

    def _candidates(self, text: Text, text_score: float) -> Iterator[Candidate]:
        passages, spare, language = self.documents.read(text)
        bodies = [self._counted(spaced(passage.text, language)) for passage in passages]
        for passage in self._needed(spare, passages, bodies, language):  # last: it has no vector
            passages.append(passage)
            bodies.append(self._counted(spaced(passage.text, language)))
        title = spaced(text.title, language)
        names = spaced(self.documents.names(text), language)
        title += "".join(self._subjects(bodies, title, names))
        for heading, section in itertools.groupby(
            zip(passages, bodies, strict=True), lambda pair: pair[0].heading
        ):
            own = spaced(heading, language) if heading else ""
            lead = LEAD_WEIGHT * self.question.weight_in(own)
            context = self._counted(title + own)
            for passage, body in section:
                matches, score = self._score(body, context, len(passage.text))
                score += lead + DOCUMENT_WEIGHT * text_score if score else 0
                yield Candidate(text, passage, language, body.terms, context.terms, matches, score)
                lead = 0

    def _counted(self, terms: str) -> _Terms:
        return _Terms(terms, [word.count(terms) for word in self.question.words])

    def _needed(
        self, spare: list[Passage], passages: list[Passage], bodies: list[_Terms], language: str
    ) -> list[Passage]:
        """Return the spare passages whose heading has a word of the question that the rest lack."""
        if not (spare and passages):
            return spare
        headings = spaced("\n".join(dict.fromkeys(p.heading or "" for p in passages)), language)
        lacking = [
            word
            for at, word in enumerate(self.question.words)
            if not (any(body.counts[at] for body in bodies) or word.count(headings))
        ]
        headed = ((spaced(passage.heading or "", language), passage) for passage in spare)
        return [passage for own, passage in headed if any(word.count(own) for word in lacking)]

    def _subjects(self, bodies: list[_Terms], title: str, names: str) -> Iterator[str]:
        """What a text is known by, or says all along, goes without saying in any one passage."""
        for at, word in enumerate(self.question.words):
            holders = sum(body.counts[at] > 0 for body in bodies) if len(bodies) >= _LONG else 0
            is_subject = word.count(names) or holders > _SUBJECT_SHARE * len(bodies)
            if is_subject and not word.count(title):
                yield from (f"{form}|" for form in word.forms)

    def _score(self, body: _Terms, context: _Terms, length: int) -> tuple[list[float], float]:
        norm = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / _USUAL_LENGTH)

        def match(word: Counted, in_body: float, in_context: float) -> float:
            count = in_body + TITLE_WEIGHT * in_context
            return word.weight * count * (_SATURATION + 1) / (count + norm)

        matches = list(map(match, self.question.words, body.counts, context.counts))
        pairs = sum(
            match(pair, pair.count(body.terms), pair.count(context.terms))
            for pair in self.question.pairs
            if all(matches[pair.words])
        )
        return matches, sum(matches) + PAIR_WEIGHT * pairs
