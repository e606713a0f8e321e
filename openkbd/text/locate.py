"""Finding a quote in a text that may mark it up, or write its signs and formulas otherwise."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LETTER = re.compile(r"[^\W_]")  # only these are compared
_OTHER = re.compile(r"[\W_]+")
_LEVELLED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉ⁿ", "0123456789" * 2 + "n")
_STRETCH = 12  # letters, which seldom occur by chance
_GAP = 100  # letters, that the text may have between two
_MOST_PLACES = 10  # of one stretch, since a text may say much the same several times


class Match(NamedTuple):
    start: int  # among the letters
    end: int
    share: float  # of the quote that was found


def letters(text: str) -> str:
    return _OTHER.sub("", text).translate(_LEVELLED)


def locate(quote: str, text: str) -> Match | None:
    """Both are `letters`. Failing the whole, find the place with most of its stretches in order."""
    if not quote:
        return None
    if (start := text.find(quote)) >= 0:
        return Match(start, start + len(quote), 1.0)
    stretches = [quote[at : at + _STRETCH] for at in range(0, len(quote), _STRETCH)]
    best = Match(0, 0, 0)
    for number, start in _starts(stretches, text):
        end, held = start + _STRETCH, 1
        for later in stretches[number + 1 :]:
            if (at := text.find(later, end, end + _GAP)) >= 0:
                end, held = at + len(later), held + 1
        for earlier in reversed(stretches[:number]):
            if (at := text.rfind(earlier, max(0, start - _GAP), start)) >= 0:
                start, held = at, held + 1
        if (share := min(0.99, held / len(stretches))) > best.share:
            best = Match(start, end, share)
    return best if best.share >= 1 / 3 else None


def _starts(stretches: list[str], text: str) -> Iterator[tuple[int, int]]:
    for number, stretch in enumerate(stretches):
        start = -1
        for _ in range(_MOST_PLACES if len(stretch) == _STRETCH else 0):
            if (start := text.find(stretch, start + 1)) < 0:
                break
            yield number, start
