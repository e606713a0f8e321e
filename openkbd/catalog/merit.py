"""Whether a term deserves a page, by the way that the collection uses it.

Every rule compares a term's documents with one another, never with the size of the collection. So
a document has a say only in the terms that it uses.
"""

from collections.abc import Sequence

from openkbd.catalog.tallies import Mark, Tally

ENOUGH = 4  # documents, to show a habit


def has_support(tally: Tally, min_sources: int) -> bool:
    """Enough documents have it among their own terms, or more of them dwell on it."""
    return tally.count(Mark.MAIN) >= min_sources or tally.count(Mark.NAMED) >= min_sources + 2


def is_junk(label: str, kind: str, tally: Tally, sentences: Sequence[int]) -> bool:
    """`sentences` tells apart what the best documents would be quoted for."""
    return False


def counted_marks(label: str, kind: str) -> int:
    """A document that only has "windows" does not mention Windows."""
    return Mark.NAMELIKE | Mark.NAMED if kind and not label.islower() else 0


def _rough(count: int) -> int:
    """Keep three binary digits, so that a much used term's page cannot keep coming and going."""
    spare = max(0, count.bit_length() - 3)
    return count >> spare << spare
