"""Whether a term deserves a page, by the way that the collection uses it.

The rules compare a term's documents with one another, so a document has a say only in the terms
that it uses. The one exception, for words that are everywhere, goes by a rough count.
"""

import re
from collections.abc import Sequence

from openkbd.catalog.tallies import Mark, Tally

_HABIT = 3  # documents, to show that something is usual
_MANY = 16
_VARIABLE = re.compile(r"[^\W\d_][\d₀-₉ₐ-ₜᵢⱼ'′]?")
_UNTYPED = ("", "other")
_IDEOGRAPHS = "\u3000"  # from here on, one character can be a word, and a phrase has no spaces


def has_support(tally: Tally, min_sources: int) -> bool:
    """Enough documents have it among their own terms, or more of them dwell on it."""
    if tally.count(Mark.MAIN) >= min_sources:
        return True
    named = tally.count(Mark.NAMED)
    return named > min_sources and 2 * _rough(named) >= _rough(tally.count(Mark.REPEATED))


def is_junk(label: str, kind: str, tally: Tally, sentences: Sequence[int], size: int) -> bool:
    """`sentences` tells apart what the best documents would be quoted for.

    `size` is the number of documents in the collection.
    """
    documents, main, apart, titled, defined = (
        _rough(tally.count(marks))
        for marks in (0, Mark.MAIN, Mark.APART, Mark.TITLED, Mark.DEFINED)
    )
    is_everywhere = documents >= _everywhere(size) and 10 * titled < documents
    if is_everywhere and (10 * main < documents or (_is_word(label) and not kind)):
        return True
    if kind not in (*_UNTYPED, "place"):
        return False
    # A template's heading, a field, a greeting, or part of a citation.
    if apart >= _HABIT and 5 * apart >= 2 * documents and 5 * (titled + defined) < apart:
        return True
    if kind not in _UNTYPED:
        return False
    is_footer = len(sentences) > _HABIT and 4 * len(set(sentences)) <= len(sentences)
    if is_footer and not titled:
        return True
    if _VARIABLE.fullmatch(label) and label[0] < _IDEOGRAPHS:
        return documents > _HABIT and 10 * titled < main
    if kind:  # a word that mostly goes without its capital is no name
        return not titled and 3 * _rough(tally.count(counted_marks(label, kind))) < documents
    return _is_word(label) and documents > _MANY + 5 * (main + 2 * titled)  # few are about it


def is_slight(label: str, kind: str, tally: Tally) -> bool:
    """Say whether documents only use it in passing."""
    documents, main, named, titled, everyday = (
        _rough(tally.count(marks))
        for marks in (0, Mark.MAIN, Mark.NAMED, Mark.TITLED, Mark.EVERYDAY)
    )
    is_introduced, treated = tally.count(Mark.TITLED | Mark.DEFINED), tally.count(Mark.TREATED)
    if kind in _UNTYPED and 2 * everyday >= named:
        # Ordinary words are a term only if a good share of their users are about them.
        is_usual = main >= _HABIT and 2 * named >= documents
        is_subject = is_introduced and main > 1 and 4 * (main + 2 * titled) >= documents
        is_dwelt_on = tally.count(Mark.CENTRAL) >= _HABIT and 4 * main >= documents
        if not (is_usual or is_subject or is_dwelt_on):
            return True
    if is_introduced:
        return False
    if kind not in _UNTYPED:  # thanks and lists of authors name a person once
        return not (treated or main >= _HABIT or tally.count(Mark.REPEATED) > 1)
    if kind:
        return not (treated or (main >= _HABIT and label.rstrip("+#").isalnum()))
    is_phrase_of_note = tally.count(Mark.CENTRAL) or named >= 2 * _HABIT
    return treated < 2 and (_is_word(label) or not is_phrase_of_note)


def swayed_from(old_size: int, new_size: int) -> int | None:
    """Return how many documents a term must have for this change of size to bear on it."""
    bounds = {_everywhere(old_size), _everywhere(new_size)}
    return min(bounds) if len(bounds) > 1 else None


def counted_marks(label: str, kind: str, *, is_merged: bool = False) -> int:
    """A document with only "windows" does not mention Windows, nor one with "rm" the RM."""
    return Mark.NAMELIKE | Mark.NAMED if is_merged or (kind and not label.islower()) else 0


def _is_word(label: str) -> bool:
    return label.isalpha() and label[0] < _IDEOGRAPHS


def _everywhere(size: int) -> int:
    return max(_MANY, 2 * _rough(size) // 3)


def _rough(count: int) -> int:
    """Keep three binary digits, so that a much used term's page cannot keep coming and going."""
    spare = max(0, count.bit_length() - 3)
    return count >> spare << spare
