"""What a person typed, as words that a page must all hold. Any text is a valid query."""

import re
from typing import NamedTuple

from openkbd.search.alternatives import MOST_TERMS, Alternatives, all_of, alternatives, any_of
from openkbd.search.index.vocabulary import LANGUAGE, Vocabulary
from openkbd.search.languages import CHINESE, small_words
from openkbd.search.words import (
    ENGLISH,
    HAN,
    KATAKANA,
    UNKNOWN,
    WORD,
    Phrase,
    bare,
    language_of,
    tokens,
)

PIECE = re.compile(r'["“„]([^"“”„]*)["”“]|([^\s"“”„、。，；：？！]+)')  # quoted, or bare
_HAN_OR_KATAKANA = re.compile(rf"[{HAN}]+|[{KATAKANA}]+|[^\W\u3041-\u3096{HAN}{KATAKANA}]+")
_SENTENCE = re.compile(rf"[{HAN}{KATAKANA}\u3041-\u3096]{{3}}")
_ELISION = re.compile(r"\A\W*(?:[cdjlmnst]|qu|dell|all|nell|un)['’](?=[aeiouhà-ü]\w)", re.I)


class Need(NamedTuple):
    word: Alternatives
    is_scored: bool = True  # a quoted phrase is not, since its words are
    waived: tuple[str, ...] = ()  # the marks of the languages in which it is a small word

    @property
    def expression(self) -> str:
        return any_of([self.word.expression, *(f'"{mark}"' for mark in self.waived)])


class Query(NamedTuple):
    needs: list[Need]
    shown: list[Alternatives]  # what a snippet highlights
    as_title: list[Phrase]  # all that was typed, in each language

    @property
    def expression(self) -> str:
        return all_of(need.expression for need in self.needs)


def parse(vocabulary: Vocabulary, text: str) -> Query:
    """Words such as "the" and "how" count only in quotes, or if there are no others."""
    pieces = pieces_of(text)
    phrases = [piece for piece, is_quoted in pieces if is_quoted]
    words = [piece for piece, is_quoted in pieces if not is_quoted]
    words = [word for word in words if not is_small(word, ENGLISH)] or ([] if phrases else words)
    needs = _needs(vocabulary, words, has_phrases=bool(phrases))
    shown = [need.word for need in needs]
    for phrase in phrases:
        shown.append(whole := alternatives(vocabulary, phrase, is_quoted=True))
        parts = [part for part in phrase.split()[:MOST_TERMS] if tokens(part)]
        needs.append(Need(whole, is_scored=len(parts) == 1))
        if len(parts) > 1:
            parts = [part for part in parts if not is_small(part, ENGLISH)] or parts
            needs += (Need(alternatives(vocabulary, part, is_quoted=True)) for part in parts)
    titles = {tuple(tokens(text, language)[:MOST_TERMS]) for language in vocabulary.languages}
    unique = {(need.word[1:], need[1:]): need for need in needs}
    return Query(list(unique.values()), shown, sorted(titles))


def is_small(typed: str, language: str) -> bool:
    """WHO and IT are meant, but AND and OR are a habit from other search boxes."""
    if "*" in typed or (typed.isupper() and typed not in ("AND", "OR", "I", "A", "UND", "ODER")):
        return False
    return bool(words := WORD.findall(typed)) and (
        bare("".join(words)) in small_words(language) and (len(words) == 1 or language == CHINESE)
    )


def with_spaces(text: str) -> str:
    """Split unquoted Chinese and Japanese into words, less the small ones between them."""

    def split(piece: re.Match[str]) -> str:
        if not (piece[2] and _SENTENCE.search(piece[2])):
            return piece[0]
        import rjieba  # it loads a dictionary

        runs = _HAN_OR_KATAKANA.findall(piece[2])
        words = (
            w for run in runs for w in (rjieba.cut(run) if re.match(f"[{HAN}]", run) else [run])
        )
        return " ".join(word for word in words if not is_small(word, CHINESE))

    return PIECE.sub(split, text)


def pieces_of(text: str) -> list[tuple[str, bool]]:
    """Return each word or quoted phrase that has terms, and whether it is quoted."""
    pieces, room = [], MOST_TERMS
    for quoted, word in PIECE.findall(text):
        if room > 0 and (size := len(tokens(piece := quoted or _ELISION.sub("", word)))):
            if size > room:
                piece = " ".join(WORD.findall(piece)[:room])
            pieces.append((piece, bool(quoted)))
            room -= size
    return pieces


def _needs(vocabulary: Vocabulary, words: list[str], *, has_phrases: bool) -> list[Need]:
    """A small word of another language is waived only in its texts: "war" is German for "was"."""
    waived: dict[str, set[str]] = {word: set() for word in words}
    for language in vocabulary.languages.keys() - {ENGLISH, UNKNOWN}:
        small = [word for word in waived if is_small(word, language)]
        for typed in small if has_phrases or len(small) < len(waived) else ():
            waived[typed].add(language)
            is_meant = len(small) > 1 or _is_commoner(vocabulary, typed, language)
            if is_meant and UNKNOWN in vocabulary.languages:  # the query is in that language
                waived[typed].add(UNKNOWN)
    needs = []
    for typed, languages in waived.items():
        word = alternatives(vocabulary, typed)
        kept = tuple(phrase for phrase in word.phrases if language_of(phrase[0]) not in languages)
        loose = frozenset(term for term in word.loose if language_of(term) not in languages)
        marks = tuple(LANGUAGE + language for language in sorted(languages))
        needs.append(Need(word._replace(phrases=kept, loose=loose), waived=marks))
    return needs


def _is_commoner(vocabulary: Vocabulary, typed: str, language: str) -> bool:
    """Whether more texts have the word in that language than in English. The main one wins ties."""

    def holders(language: str) -> int:
        return sum(entry.texts for entry in vocabulary.entries(tokens(typed, language)).values())

    return holders(language) + (language == vocabulary.main_language) > holders(ENGLISH)
