"""The sentences that answer a question, if any do."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.search.answers.question import Question, spaced
from openkbd.search.answers.scoring import Candidate
from openkbd.search.places import BLOCK_BREAK
from openkbd.text.shorten import shorten

LONGEST = 400  # characters
_PASSAGES = 3  # that may be quoted
PAIR_WEIGHT = 0.3
PASSAGE_WEIGHT = 1.0
NEIGHBOUR_WEIGHT = 0.4  # of a word that stands only in the sentences around, or in the heading
NUMBER_WEIGHT = 0.2
_WANTS_NUMBER = re.compile(
    r"""\b(?: how\ (?:many|much|long|large|big|often|old|far|high|fast|few) | ^when
            | (?:what|which)\ (?:is\ the\ |was\ the\ )?(?:\w+\ )?
              (?:year|date|day|size|share|percent|percentage|number|price|cost|total|amount) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"(?<![\w\[])\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve)\b")


class Quote(NamedTuple):
    text: str
    passage: int  # its index


class _Sentence(NamedTuple):
    start: int
    end: int
    block: int
    terms: str


def best_quote(question: Question, passages: list[Candidate]) -> Quote:
    total = sum(word.weight for word in question.words)
    wants_number = bool(_WANTS_NUMBER.search(question.text))
    best, most = Quote("", 0), -1.0
    for index, candidate in enumerate(passages[:_PASSAGES]):
        text = candidate.passage.text
        sentences = list(_sentences(text))
        title = spaced(candidate.text.title)
        heading = spaced(candidate.passage.heading or "")
        for at, sentence in enumerate(sentences):
            window = _window(sentences, at)
            around = "".join([title, heading, *(each.terms for each in window)])
            shown = " ".join(text[window[0].start : window[-1].end].split())
            score = sum(
                word.weight * (1 if word.count(sentence.terms) else NEIGHBOUR_WEIGHT)
                for word in question.words
                if word.count(around)
            )
            score += PAIR_WEIGHT * sum(p.weight for p in question.pairs if p.count(sentence.terms))
            score = score / total + PASSAGE_WEIGHT * candidate.score / passages[0].score
            score += NUMBER_WEIGHT * (wants_number and bool(_NUMBER.search(shown)))
            if score > most:
                best, most = Quote(_fitted(question, shown), index), score
    return best


def _sentences(text: str) -> Iterator[_Sentence]:
    import sentencex  # type: ignore[import-untyped]

    end = 0
    for number, block in enumerate(text.split(BLOCK_BREAK)):
        flat, at = block.replace("\n", " "), 0
        for sentence in filter(None, map(str.strip, sentencex.segment("en", flat))):
            start = max(at, flat.find(sentence, at))
            at = start + len(sentence)
            yield _Sentence(end + start, end + at, number, spaced(sentence))
        end += len(block) + len(BLOCK_BREAK)


def _window(sentences: list[_Sentence], at: int) -> list[_Sentence]:
    """An answer often follows the sentence that has the question's words, or else precedes it."""
    first = last = at
    for other in (at + 1, at - 1):
        if 0 <= other < len(sentences):
            left, right = sentences[min(first, other)], sentences[max(last, other)]
            is_short = sentences[last].end - sentences[first].start < LONGEST // 5
            if right.end - left.start <= LONGEST and (left.block == right.block or is_short):
                first, last = min(first, other), max(last, other)
    return sentences[first : last + 1]


def _fitted(question: Question, sentence: str) -> str:
    """Of a sentence that is too long, keep the stretch with most of the question."""
    if len(sentence) <= LONGEST:
        return sentence
    starts = [0, *(cut.end() for cut in re.finditer(r"[,;:] |[，；：]", sentence))]

    def weight(start: int) -> float:
        terms = spaced(sentence[start : start + LONGEST - 2])
        return sum(word.weight for word in question.words if word.count(terms))

    start = max(starts, key=weight)
    return shorten("…" * bool(start) + sentence[start:], LONGEST)
