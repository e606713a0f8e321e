"""A typed word, as all that may stand for it in one index."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from openkbd.search.index.vocabulary import Vocabulary, is_listed
from openkbd.search.languages import COMPOUNDING
from openkbd.search.variants import number_terms, spellings
from openkbd.search.words import (
    ENGLISH,
    UNKNOWN,
    WORD,
    Phrase,
    bare,
    stem,
    stemmed,
    tag,
    tokens,
    untagged,
)

MOST_TERMS = 64
LOOSE_WORTH = 0.5  # of a loose match, to the word itself

_LIKELY = ("de", "es", "fr")  # tried on a text of unknown language, with those of the other texts
_SHORTEST_PART, _SHORTEST_GUESS, _SHORTEST_INNER_PART = 4, 5, 6  # letters of a stem
_MAY_BE_A_WORD = re.compile(r"(?=.*[aeiouy]).{3,}|").fullmatch  # or is nothing
_FIRST_PART = "muster"  # any will do: a stemmer takes more from a word's end if the word is long
# A prefix may reach into an ending that stemming took off.
_ENDINGS = """ungen heit keit lich isch ation ing ement ity ness ive able ance ence ical ous acion
    idad amente ies"""
_TAILS = {"", *(ending[start:] for ending in _ENDINGS.split() for start in range(1, len(ending)))}


class Alternatives(NamedTuple):
    """A text holds the word if it has any of these."""

    typed: str
    phrases: tuple[Phrase, ...]  # the word itself, in each language and spelling
    loose: frozenset[str] = frozenset()  # compounds, and what may be its forms in a short text
    prefixes: tuple[str, ...] = ()  # of terms

    @property
    def is_possible(self) -> bool:
        return bool(self.phrases or self.loose or self.prefixes)

    @property
    def expression(self) -> str:
        """For FTS5. It matches nothing if there are no alternatives."""
        return any_of([*map(quoted, self.phrases), *self.wider()])

    def wider(self, mark: str = "") -> list[str]:
        """Return an expression for each alternative but the phrases."""
        loose = [f'"{mark}{term}"' for term in sorted(self.loose)]
        return loose + [f'"{mark}{prefix}"*' for prefix in self.prefixes]

    def places(self, terms: Sequence[str]) -> Iterator[tuple[int, int, float]]:
        """Yield where each match starts and ends among the terms of a text, and its worth."""
        firsts = {phrase[0] for phrase in self.phrases}
        held = firsts.union(self.loose).intersection(terms)
        if self.prefixes:
            held.update(term for term in terms if term.startswith(self.prefixes))
        for at in [at for at, term in enumerate(terms) if term in held] if held else ():
            ends = [at + len(p) for p in self.phrases if tuple(terms[at : at + len(p)]) == p]
            if ends or terms[at].startswith(self.prefixes):
                yield at, max(ends, default=at + 1), 1.0
            elif terms[at] in self.loose:
                yield at, at + 1, LOOSE_WORTH

    def frequency(self, terms: Sequence[str]) -> float:
        return sum(worth for _, _, worth in self.places(terms))


def alternatives(vocabulary: Vocabulary, typed: str, *, is_quoted: bool = False) -> Alternatives:
    """`typed` is a word, with a star if it is a prefix, or else all that stood in quotes."""
    languages, written = list(vocabulary.languages), spellings(typed)
    forms = [tuple(tokens(text, code)[:MOST_TERMS]) for text in written for code in languages]
    forms += zip(number_terms(typed))
    words = [bare(found[0]) for text in written if len(found := WORD.findall(text)) == 1]
    words = [] if is_quoted else [word for word in dict.fromkeys(words) if len(word) > 1]
    loose: set[str] = set()
    prefixes: list[str] = []
    for word in words:
        if typed.rstrip(".,;?!)").endswith("*"):
            prefixes += _prefixes(word, languages)
            forms += ((stemmed(word + tail, code),) for code in languages for tail in _TAILS)
        elif word.isalpha():
            loose.update(_compounds(vocabulary, word), _guessed_forms(vocabulary, word))
    held = vocabulary.entries({term for form in forms for term in form})
    phrases = {
        form
        for form in forms
        if form and all(term in held or not is_listed(term) for term in form)
        if not (len(form) == 1 and form[0].startswith(tuple(prefixes)))
    }
    loose.difference_update(phrase[0] for phrase in phrases if len(phrase) == 1)
    return Alternatives(typed, tuple(sorted(phrases)), frozenset(loose), tuple(prefixes))


def quoted(phrase: Iterable[str]) -> str:
    return f'"{" ".join(phrase)}"'


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions) or quoted('_')})"  # no text has that term


def all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def _prefixes(word: str, languages: list[str]) -> list[str]:
    found = [tag(language) + word for language in (ENGLISH, *languages)]
    if "de" in languages:  # its stemmer reads "ue" as "ü"
        found.append(tag("de") + re.sub("(?<=[ao])e|(?<=[^aeq]u)e", "", word))
    return list(dict.fromkeys(found))


def _compounds(vocabulary: Vocabulary, word: str) -> Iterator[str]:
    """Yield the terms that have the word as a part, beside what could be other words."""
    searched = [(code, code, _SHORTEST_PART) for code in COMPOUNDING & vocabulary.languages.keys()]
    if UNKNOWN in vocabulary.languages:
        searched.append((UNKNOWN, UNKNOWN, _SHORTEST_INNER_PART))
        searched.append((UNKNOWN, "de", _SHORTEST_INNER_PART))
        if vocabulary.main_language in COMPOUNDING:
            searched.append((UNKNOWN, vocabulary.main_language, _SHORTEST_PART))
    containing: dict[str, list[str]] = {}
    for language, stemmer, shortest in searched:
        part = stem(word, stemmer)
        last = stem(_FIRST_PART + word, stemmer).removeprefix(_FIRST_PART)
        if len(part) < shortest:
            continue
        if len(last) < _SHORTEST_PART or not part.startswith(last):
            last = part
        if last not in containing:
            containing[last] = vocabulary.containing(last)
        for term in containing[last]:
            if term.startswith(tag(language)) and _has_part(untagged(term), part, last):
                yield term


def _has_part(compound: str, part: str, last: str) -> bool:
    if compound.endswith(last) and _MAY_BE_A_WORD(compound.removesuffix(last)):
        return True
    before, found, after = compound.partition(part)
    is_clear = len(part) >= _SHORTEST_INNER_PART or not (before and after)
    return bool(found and is_clear and _MAY_BE_A_WORD(before) and _MAY_BE_A_WORD(after))


def _guessed_forms(vocabulary: Vocabulary, word: str) -> Iterator[str]:
    """Yield the terms of texts of unknown language that share its stem in a likely one."""
    if UNKNOWN in vocabulary.languages and word.isascii():
        for language in {*_LIKELY, *vocabulary.languages} - {ENGLISH, UNKNOWN}:
            shortest = _SHORTEST_PART if language == vocabulary.main_language else _SHORTEST_GUESS
            if len(root := stem(word, language)) >= shortest:
                near = vocabulary.starting(tag(UNKNOWN) + root)
                yield from (term for term in near if stem(untagged(term), language) == root)
