"""Scoring passages by BM25, with their title and heading, and with words that keep their order."""

from dataclasses import dataclass

from openkbd.search.answers.documents import TITLE_WEIGHT, Text
from openkbd.search.answers.question import Question, Word, spaced
from openkbd.search.passages import Passage

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b
_USUAL_LENGTH = 800  # characters
_PAIR_WEIGHT = 0.3
_DOCUMENT_WEIGHT = 0.5  # of the whole text's score, which each of its passages gets


@dataclass(slots=True, eq=False)
class Candidate:
    text: Text
    passage: Passage
    terms: str  # spaced
    matches: list[float]  # what each of the question's words adds to its score
    score: float


class Pool:
    """The passages of the texts that have been looked at."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self._by_text: dict[int, list[Candidate]] = {}

    def of(self, text: Text, text_score: float = 0) -> list[Candidate]:
        if text.number not in self._by_text:
            self._by_text[text.number] = _candidates(self.question, text, text_score)
        return self._by_text[text.number]

    def ranked(self) -> list[Candidate]:
        found = [each for text in self._by_text.values() for each in text if each.score > 0]
        return sorted(found, key=lambda each: (-each.score, each.text.page, each.passage.start))


def _candidates(question: Question, text: Text, text_score: float) -> list[Candidate]:
    title = spaced(text.title)
    bodies = [spaced(passage.text) for passage in text.passages]
    headings = [spaced(passage.heading or "") for passage in text.passages]
    norms = [
        _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(body) / _USUAL_LENGTH)
        for body in bodies
    ]

    def matches(word: Word) -> list[float]:
        in_title = word.count(title)
        counts = (
            word.count(body) + TITLE_WEIGHT * (in_title + word.count(heading))
            for body, heading in zip(bodies, headings, strict=True)
        )
        return [
            word.weight * count * (_SATURATION + 1) / (count + norm)
            for count, norm in zip(counts, norms, strict=True)
        ]

    by_word, by_pair = [*map(matches, question.words)], [*map(matches, question.pairs)]
    found = []
    for at, passage in enumerate(text.passages):
        own = [word[at] for word in by_word]
        score = sum(own) + _PAIR_WEIGHT * sum(pair[at] for pair in by_pair)
        score += _DOCUMENT_WEIGHT * text_score if score else 0
        found.append(Candidate(text, passage, bodies[at], own, score))
    return found
