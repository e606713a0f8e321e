"""The sentences that answer a question, if any do."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.search.answers.question import Question, spaced
from openkbd.search.answers.scoring import Candidate
from openkbd.search.places import BLOCK_BREAK
from openkbd.search.struck import excerpt, with_struck
from openkbd.search.words import ENGLISH, WORD
from openkbd.text.shorten import shorten

LONGEST = 400  # characters
_PASSAGES = 3  # that may be quoted
LEAST_SHARE = 0.45  # of the question's weight, which a passage that answers it holds
LEAST_LIKENESS = 0.55  # or else so much of its meaning
PAIR_WEIGHT = 0.3
PASSAGE_WEIGHT = 1.0
NEIGHBOUR_WEIGHT = 0.4  # of a word that stands only in the sentences around
OTHER_DOCUMENT = 0.25  # against one that a mere link may have lifted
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


def best_quote(question: Question, passages: list[Candidate]) -> Quote | None:
    """Return None if no passage holds enough of the question."""
    if not any(_may_answer(question, candidate) for candidate in passages[:_PASSAGES]):
        return None
    wants_number = bool(_WANTS_NUMBER.search(question.text))
    best, most = None, -1.0
    for index, candidate in enumerate(passages[:_PASSAGES]):
        sentences = list(_sentences(candidate))
        standing = PASSAGE_WEIGHT * candidate.score / passages[0].score
        standing -= OTHER_DOCUMENT * (candidate.text.page != passages[0].text.page)
        for at, sentence in enumerate(sentences):
            window = _window(sentences, at)
            around = "".join([candidate.context, *(each.terms for each in window)])
            shown = excerpt(candidate.passage.text, window[0].start, window[-1].end)
            own = question.weight_in(near := candidate.context + sentence.terms)
            score = own + NEIGHBOUR_WEIGHT * (question.weight_in(around) - own)
            score += PAIR_WEIGHT * sum(pair.weight for pair in question.pairs if pair.count(near))
            score = score / question.weight + standing
            score += NUMBER_WEIGHT * (wants_number and bool(_NUMBER.search(shown)))
            if score > most:
                best, most = (shown, index), score
    return best and Quote(_fitted(question, best[0], passages[best[1]].language), best[1])


def _may_answer(question: Question, candidate: Candidate) -> bool:
    held = question.weight_in(candidate.context + candidate.terms)
    asked = sum(word.needed for word in question.words)
    return held >= LEAST_SHARE * asked or candidate.likeness >= LEAST_LIKENESS


def _sentences(candidate: Candidate) -> Iterator[_Sentence]:
    import sentencex  # type: ignore[import-untyped]

    end, language = 0, candidate.language
    for number, block in enumerate(candidate.passage.text.split(BLOCK_BREAK)):
        flat, at, opening = block.replace("\n", " "), 0, None
        for sentence in filter(None, map(str.strip, sentencex.segment(language or ENGLISH, flat))):
            start = max(at, flat.find(sentence, at))
            at = start + len(sentence)
            opening = start if opening is None else opening
            if WORD.search(sentence) or not flat[at:].strip():  # not the "!" of code or an embed
                yield _Sentence(end + opening, end + at, number, spaced(sentence, language))
                opening = None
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


def _fitted(question: Question, sentence: str, language: str) -> str:
    """Of a sentence that is too long, keep the stretch with most of the question."""
    sentence = " ".join(sentence.split())
    if len(whole := with_struck(sentence)) <= LONGEST:
        return whole
    starts = [0, *(cut.end() for cut in re.finditer(r"[,;:] |[，；：]", sentence))]
    start = max(
        reversed(starts),
        key=lambda at: question.weight_in(spaced(sentence[at : at + LONGEST], language)),
    )
    return shorten(
        "…" * bool(start) + with_struck(excerpt(sentence, start, len(sentence))), LONGEST
    )
