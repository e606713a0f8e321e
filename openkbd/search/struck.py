"""Struck text in the index, and for a reader, to whom an old price must not seem current."""

STRIKE = "\ufdd0"  # on each side of it; no character, so no page has it
_EDGES = ("[struck out: ", "]")


def with_struck(text: str) -> str:
    first, *others = text.split(STRIKE)
    return first + "".join(_EDGES[number % 2] + part for number, part in enumerate(others))


def without_marks(shown: str) -> str:
    """Take out the words that `with_struck` put in, which the page itself lacks."""
    return shown.replace(_EDGES[0], "[")


def excerpt(text: str, start: int, end: int) -> str:
    """Return a slice in which what is struck stays so."""
    part = STRIKE * (text.count(STRIKE, 0, start) % 2) + text[start:end]
    return part + STRIKE * (part.count(STRIKE) % 2)
