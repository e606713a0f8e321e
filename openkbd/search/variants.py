"""Other ways to write what a text says: email for e-mail, Mueller for Müller, 1920 for 1,920.

A text is indexed with the plainer spelling beside its own, and a query looks for both.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from openkbd.search.words import bare, stemmed, tokens
from openkbd.text.marks import normalize

POINT = "_"  # in the term for a number with decimals

_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]"
_HYPHEN = "[-\u2010\u2011]"
_LONGEST = 64
# Each starts at its rarest character, which `re` finds many times faster than a word's start.
_HYPHENATED = re.compile(rf"{_HYPHEN}(?<={_LETTER}.){_LETTER}++(?:{_HYPHEN}{_LETTER}++)*+")
_UMLAUT = re.compile(rf"[äöüÄÖÜ\u0308]{_LETTER}*+")
_GROUPED = re.compile(
    r"""(?P<whole>[1-9](?<![0-9].)(?<![0-9][.,].)[0-9]{0,2}+
            (?P<gap>[,.'’ \u00a0\u2009\u202f])[0-9]{3}(?:(?P=gap)[0-9]{3}){0,5})(?![0-9])
        (?:(?!(?P=gap))[.,](?P<decimals>[0-9]{1,9}))?""",
    re.VERBOSE,
)
_LETTERS = re.compile(f"{_LETTER}*")
_PART = re.compile(f"{_LETTER}+")
_INNER_HYPHEN = re.compile(rf"{_HYPHEN}(?<={_LETTER}.)(?={_LETTER})(?!(?<=[0-9].)[0-9])")
_DECIMAL = re.compile(r"\W*([0-9]+)[.,]([0-9]+)\W*")


class Variant(NamedTuple):
    start: int  # in the text
    end: int
    term: str


def variants(text: str, language: str) -> Iterator[Variant]:
    for found in _HYPHENATED.finditer(text):
        parts = list(_PART.finditer(text, _word_start(text, found.start()), found.end()))
        for joined in (*pairwise(parts), *[parts] * (len(parts) > 2)):
            if not (word := bare("".join(part[0] for part in joined))).isdigit() and word:
                yield Variant(joined[0].start(), joined[-1].end(), stemmed(word, language))
    if language != "de" and not text.isascii():  # its stemmer reads "ue" as "ü"
        for found in _UMLAUT.finditer(text):
            word = text[(start := _word_start(text, found.start())) : found.end()][:_LONGEST]
            if (spelt := bare(_spelt_out(word))) != bare(word):
                yield Variant(start, found.end(), stemmed(spelt, language))
    for found in _GROUPED.finditer(text):
        yield Variant(*found.span(), whole := _whole(found))
        if found["decimals"]:
            yield Variant(*found.span(), whole + POINT + found["decimals"])


def terms(text: str, language: str) -> list[str]:
    """Return all that a text is found by: its words in order, and then their variants."""
    return tokens(text, language) + [variant.term for variant in variants(text, language)]


def spellings(typed: str) -> list[str]:
    """Return what was typed, and its plainer spellings."""
    joined = _INNER_HYPHEN.sub("", typed)
    found = (typed, joined, _spelt_out(typed), _spelt_out(joined), _ungrouped(typed))
    return list(dict.fromkeys(found))


def number_terms(typed: str) -> list[str]:
    """Return the terms for a number with decimals, however a text groups its digits."""
    if not (found := _DECIMAL.fullmatch(_ungrouped(typed))):
        return []
    return [POINT.join(found.groups()), *[found[1]] * (found[2] == "00" and len(found[1]) > 2)]


def _word_start(text: str, inside: int) -> int:
    before = _LETTERS.match(text[max(0, inside - _LONGEST) : inside][::-1])
    return inside - (before.end() if before else 0)


def _spelt_out(text: str) -> str:
    return normalize("NFC", text).lower().replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")


def _whole(number: re.Match[str]) -> str:
    return number["whole"].replace(number["gap"], "")


def _ungrouped(text: str) -> str:
    return _GROUPED.sub(lambda number: _whole(number) + number[0][len(number["whole"]) :], text)
