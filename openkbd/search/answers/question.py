"""A question as words, each weighted by how rare it is in the wiki."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from openkbd.search.alternatives import LOOSE_WORTH, Alternatives, alternatives
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.languages import small_words_of_question
from openkbd.search.query import Need, pieces_of, with_spaces
from openkbd.search.scoring import WordScorer
from openkbd.search.variants import terms
from openkbd.search.words import WORD, bare

_COMPOUND = re.compile(r"(?<=[^\W\d]{3})[-\u2010\u2011/](?=[^\W\d]{2})")  # but not e-mail
_WANTS_DEFINITION = re.compile(
    r"(?:what|who)(?:'s| is|(?P<plural> are)| was) (?!the )", re.IGNORECASE
)
_DEFINING = (" is  a ", " is  an ", " was  a ", " was  an ")
_LONGEST_TERM, _DEFINITION_WEIGHT = 3, 3.0


class Counted:
    """Something to count in a text that is `spaced`."""

    def __init__(self, forms: Iterable[str], weight: float) -> None:
        self.forms, self.weight = tuple(forms), weight

    def count(self, text: str) -> float:
        most = 0
        for form in self.forms:  # twice as fast as `max`, and this is the innermost loop
            if (count := text.count(form)) > most:
                most = count
        return most


class Pair(Counted):
    """Words that follow one another in a question, or in a definition."""

    def __init__(self, forms: Iterable[str], weight: float, words: slice) -> None:
        super().__init__(forms, weight)
        self.words = words  # of the question


class Word(Counted):
    def __init__(self, vocabulary: Vocabulary, word: Alternatives) -> None:
        self.scorer = WordScorer(vocabulary, Need(word))
        self.holders = self.scorer.holders() if word.is_possible else 0
        rarity = math.log((vocabulary.size + 1) / (self.holders + 0.5))
        super().__init__(map(_spaced, word.phrases), rarity)
        # A small base lacks most words by chance, so one that it lacks is no rarer than its rarest.
        self.needed = min(rarity, math.log((vocabulary.size + 1) / 1.5))
        wider = [*(f"{term} " for term in word.loose), *word.prefixes]
        self._wider = re.compile(f" (?:{'|'.join(map(re.escape, wider))})") if wider else None

    def count(self, text: str) -> float:
        count = Counted.count(self, text)
        return count + LOOSE_WORTH * len(self._wider.findall(text)) if self._wider else count


class Question(NamedTuple):
    text: str
    words: list[Word]
    pairs: list[Pair]

    @property
    def weight(self) -> float:
        return sum(word.weight for word in self.words)

    def weight_in(self, text: str) -> float:
        """Add up the words that a spaced text holds."""
        return sum(word.weight for word in self.words if word.count(text))


def spaced(text: str, language: str) -> str:
    """Return its terms in a form in which a word or a phrase is counted as a substring."""
    return _spaced(terms(text, language))


def read_question(vocabulary: Vocabulary, text: str) -> Question:
    pieces = list(_split(pieces_of(with_spaces(text))))
    plain = [bare("".join(WORD.findall(piece))) for piece, _ in pieces]
    small = small_words_of_question(plain)
    telling = [
        (piece, is_quoted)
        for (piece, is_quoted), word in zip(pieces, plain, strict=True)
        if is_quoted or word not in small or (len(word) > 1 and piece.isupper() != text.isupper())
    ]
    found = (alternatives(vocabulary, piece, is_quoted=q) for piece, q in telling or pieces)
    unique = {word[1:] if word.is_possible else word: word for word in found}
    words = [Word(vocabulary, word) for word in unique.values()]
    pairs = [
        Pair(_in_turn(a.forms, b.forms), min(a.weight, b.weight), slice(at, at + 2))
        for at, (a, b) in enumerate(itertools.pairwise(words))
    ]
    if 0 < len(words) <= _LONGEST_TERM and (asked := _WANTS_DEFINITION.match(text)):
        verbs = (" are ",) if asked["plural"] else _DEFINING
        weight = _DEFINITION_WEIGHT * sum(word.weight for word in words)
        pairs.append(Pair(_in_turn(*(word.forms for word in words), verbs), weight, slice(None)))
    return Question(text, words, pairs)


def _split(pieces: list[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    """An answer may have the parts of a quoted title, or of "well-known", in another order."""
    for piece, is_quoted in pieces:
        if is_quoted and " " in piece:
            yield from ((part, False) for part in piece.split() if WORD.search(part))
        else:
            yield from ((part, is_quoted) for part in _COMPOUND.split(piece))


def _in_turn(*forms: Iterable[str]) -> Iterator[str]:
    return map("".join, itertools.product(*forms))


def _spaced(found: Iterable[str]) -> str:
    return f" {'  '.join(found)} "
