"""Scoring passages by BM25, with their title and heading, and with words that keep their order."""

from dataclasses import dataclass

from openkbd.search.answers.documents import Documents, Text
from openkbd.search.answers.question import Counted, Question, spaced
from openkbd.search.passages import Passage

TITLE_WEIGHT = 2.0  # a word of the title or the heading counts as this many of the text
PAIR_WEIGHT = 0.3
DOCUMENT_WEIGHT = 1.1  # of the whole text's score, which each of its passages gets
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


class Pool:
    """The passages of the texts that have been looked at."""

    def __init__(self, documents: Documents, question: Question) -> None:
        self.documents, self.question = documents, question
        self.by_text: dict[int, list[Candidate]] = {}

    def of(self, text: Text, text_score: float = 0) -> list[Candidate]:
        if text.number not in self.by_text:
            passages, language = self.documents.read(text)
            headings = {passage.heading or "" for passage in passages}
            contexts = {each: spaced(f"{text.title}\n{each}", language) for each in headings}
            self.by_text[text.number] = [
                self._candidate(
                    text, passage, language, contexts[passage.heading or ""], text_score
                )
                for passage in passages
            ]
        return self.by_text[text.number]

    def ranked(self) -> list[Candidate]:
        found = [each for text in self.by_text.values() for each in text if each.score > 0]
        return sorted(found, key=lambda each: (-each.score, each.text.page, each.passage.start))

    def _candidate(
        self, text: Text, passage: Passage, language: str, context: str, text_score: float
    ) -> Candidate:
        terms = spaced(passage.text, language)
        norm = _SATURATION * (
            1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(passage.text) / _USUAL_LENGTH
        )

        def match(word: Counted) -> float:
            count = word.count(terms) + TITLE_WEIGHT * word.count(context)
            return word.weight * count * (_SATURATION + 1) / (count + norm)

        matches = list(map(match, self.question.words))
        if score := sum(matches):
            score += PAIR_WEIGHT * sum(map(match, self.question.pairs))
            score += DOCUMENT_WEIGHT * text_score
        return Candidate(text, passage, language, terms, context, matches, score)
