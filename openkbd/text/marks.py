"""Normalising Unicode in linear time, whatever combining marks a text holds."""

import functools
import re
import unicodedata
from typing import Literal

MAX_MARKS = 30  # in a row, as in Unicode's stream-safe text; no language needs a third of it

_JOINER = "\u034f"  # invisible, and no mark is sorted across it
# The last two are letters that decompose to marks.
_MAYBE_TOO_MANY = re.compile(
    rf"[^\x00-\u02ff](?<=[\W\uff9e\uff9f])(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){{{MAX_MARKS},}}+"
)


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of marks in quadratic time, so a long run is divided first."""
    if text.isascii():
        return text
    return unicodedata.normalize(form, _MAYBE_TOO_MANY.sub(_divided, text))


def _divided(run: re.Match[str]) -> str:
    pieces, count = [], 0
    for char in run[0]:
        count = count + 1 if _is_sorted(char) else 0
        if count > MAX_MARKS:
            pieces.append(_JOINER)
            count = 1
        pieces.append(char)
    return "".join(pieces)


@functools.lru_cache(1 << 12)
def _is_sorted(char: str) -> bool:
    return unicodedata.combining(unicodedata.normalize("NFKD", char)[0]) > 0
