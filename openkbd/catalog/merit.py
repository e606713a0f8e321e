"""Whether a term deserves a page, by the way that the collection uses it.

Every rule compares a term's documents with one another, never with the size of the collection. So
a document has a say only in the terms that it uses.
"""

import re
from collections.abc import Sequence

from openkbd.catalog.tallies import Mark, Tally

_HABIT = 3  # documents, to show that something is usual
_WIDESPREAD = 16
_VARIABLE = re.compile(r"[^\W\d_][\d₀-₉ₐ-ₜᵢⱼ'′]?")
_UNTYPED = ("", "other")


def has_support(tally: Tally, min_sources: int) -> bool:
    """Enough documents have it among their own terms, or more of them dwell on it."""
    if tally.count(Mark.MAIN) >= min_sources:
        return True
    named = tally.count(Mark.NAMED)
    return named > min_sources and 2 * _rough(named) >= _rough(tally.count(Mark.REPEATED))


def is_junk(label: str, kind: str, tally: Tally, sentences: Sequence[int]) -> bool:
    """`sentences` tells apart what the best documents would be quoted for."""
    if kind not in (*_UNTYPED, "place"):
        return False
    documents, main, apart, titled, defined = (
        _rough(tally.count(marks))
        for marks in (0, Mark.MAIN, Mark.APART, Mark.TITLED, Mark.DEFINED)
    )
    # A template's heading, a field, a greeting, or part of a citation.
    if apart >= _HABIT and 5 * apart >= 2 * documents and 5 * (titled + defined) < apart:
        return True
    if kind not in _UNTYPED:
        return False
    is_footer = len(sentences) > _HABIT and 4 * len(set(sentences)) <= len(sentences)
    if is_footer and not titled:
        return True
    if _VARIABLE.fullmatch(label) and label[0] < "\u3000":
        return documents > _HABIT and 10 * titled < main
    if kind:  # a word that mostly goes without its capital is no name
        return not titled and 3 * _rough(tally.count(counted_marks(label, kind))) < documents
    is_word = label.isalpha() and label[0] < "\u3000"
    if is_word and documents >= _WIDESPREAD and 5 * (main + 2 * titled) < documents:
        return True  # many use it, and few are about it
    return not tally.count(Mark.TREATED) and tally.count(Mark.MAIN) <= 2 * _HABIT


def counted_marks(label: str, kind: str, *, is_merged: bool = False) -> int:
    """A document with only "windows" does not mention Windows, nor one with "rm" the RM."""
    return Mark.NAMELIKE | Mark.NAMED if is_merged or (kind and not label.islower()) else 0


def _rough(count: int) -> int:
    """Keep three binary digits, so that a much used term's page cannot keep coming and going."""
    spare = max(0, count.bit_length() - 3)
    return count >> spare << spare
