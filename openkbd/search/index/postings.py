"""What the index keeps of a text's terms: to find it, to score it, and to pass it over unscored.

A term's *impact* is how often a text has it, over a norm for the text's length, as in BM25. The
usual length is a constant, so an impact never changes, and its *level* can be stored as a *mark*:
a term of its own, with a short list of texts. Only repeated terms have one. For all the others,
one mark gives the text's *floor*, a level that none of them exceeds.
"""

import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from openkbd.search.index.vocabulary import LANGUAGE
from openkbd.search.variants import variants
from openkbd.search.words import TAG, TAG_END, tokens

TITLE_WEIGHT, NAMES_WEIGHT = 5, 2  # a word there counts as this many of the text
IN_TITLE, _LEVEL, _WHOLE_TITLE = "^", "*", "="
TOKEN_CHARACTERS = f"+#_{TAG}{TAG_END}{IN_TITLE}{_LEVEL}{_WHOLE_TITLE}"

_K1, _B = 1.2, 0.75  # BM25's usual constants
_USUAL_LENGTH = 400  # terms
# A level's impacts lie below its edge. The last level has none.
EDGES = tuple(0.45 * 2 ** (step / 2) for step in range(13))
_LOWEST_MARKED = 2  # so that a long text does not mark all that it says twice
_GAP = b"|"  # among the codes, where no phrase goes on


def norm(length: int) -> float:
    return _K1 * (1 - _B + _B * length / _USUAL_LENGTH)


def level_of(impact: float) -> int:
    return bisect.bisect_right(EDGES, impact)


HIGHEST_FLOOR = level_of(1 / norm(0))
_LEVEL_MARKS = [_LEVEL + chr(ord("a") + level) for level in range(len(EDGES) + 1)]


def level_mark(level: int, term: str = "") -> str:
    """Without a term, it is the mark of a floor."""
    return _LEVEL_MARKS[level] + term


def whole_title(terms: Sequence[str]) -> str:
    return _WHOLE_TITLE + "_".join(terms)


class _Field(NamedTuple):
    words: list[str]
    variants: list[str]

    def __str__(self) -> str:
        return " ".join(self.words + self.variants)

    def codes(self, code: Callable[[str], bytes]) -> bytes:
        return _GAP.join([b"".join(map(code, self.words)), *map(code, self.variants), b""])


class Postings:
    """`names` is what else the text is known by: its file, folders, authors and tags."""

    def __init__(
        self, title: str, names: str, text: str, language: str, words: list[str] | None = None
    ) -> None:
        def field(text: str, words: list[str] | None = None) -> _Field:
            others = [variant.term for variant in variants(text, language)] if text else []
            return _Field(words or tokens(text, language), others)

        self._title, self._names, self._text = field(title), field(names), field(text, words)
        self._language = LANGUAGE + language
        self.length = len(self._title.words) + len(self._text.words)
        # A title says no less of a book than of a note, so the text's length must not dilute it.
        scale = max(1, round(norm(self.length) / _K1))
        self._weights = titles, named = TITLE_WEIGHT * scale, NAMES_WEIGHT * scale
        weighted = (*self._text, *self._title * titles, *self._names * named)
        self.counts = Counter(chain([self._language], *weighted))

    def columns(self) -> tuple[str, str, str, str]:
        """Return its title, text, marks and names, for FTS5."""
        marks = [self._language, whole_title(self._title.words), *self._levels()]
        marks += [IN_TITLE + term for term in chain(*self._title)]
        return str(self._title), str(self._text), " ".join(marks), str(self._names)

    def codes(self, code: Callable[[str], bytes]) -> bytes:
        """Each field is there as many times as it counts."""
        title, names = self._title.codes(code), self._names.codes(code)
        weighted = title * self._weights[0] + names * self._weights[1] + self._text.codes(code)
        return weighted + code(self._language)

    def _levels(self) -> list[str]:
        usual = norm(self.length)
        levels = {count: level_of(count / usual) for count in set(self.counts.values())}
        marks = {
            count: level_mark(level)
            for count, level in levels.items()
            if count > 1 and level >= _LOWEST_MARKED
        }
        floor = max(level for count, level in levels.items() if count not in marks)
        repeated = [marks[count] + term for term, count in self.counts.items() if count in marks]
        return [level_mark(floor), *repeated]
