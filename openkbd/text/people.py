"""The parts of a person's name."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_TITLES = re.compile(
    r"(?:(?:Mrs?|M[sx]|Miss|Dr|Doctor|Prof|Professor|Sir|Dame|Herr|Frau|Mme|Sra?)\.? )*"
)
_SUFFIXES = frozenset(("jr", "sr", "ii", "iii", "iv"))
_ACCENT = re.compile(r"[\u0300-\u036f]|(?<=[aou])e")


class Person(NamedTuple):
    first: str  # this and the next two are in lower case
    middle: tuple[str, ...]
    last: str
    plain: str  # without a title and middle names

    @property
    def surname_key(self) -> str:
        """Return what Müller, Mueller and Muller share."""
        return _ACCENT.sub("", unicodedata.normalize("NFD", self.last))

    @property
    def has_initials(self) -> bool:
        """Say whether it has a first name in full, and nothing but initials in the middle."""
        return len(self.first) > 1 and all(len(name) == 1 for name in self.middle)


@lru_cache(4096)
def parse_person(name: str) -> Person | None:
    """Return None unless it has a first name or initial, and a surname."""
    words = _TITLES.sub("", name, count=1).replace(".", " ").replace(",", " ").split()
    end = len(words) - 1 - (len(words) > 2 and words[-1].lower() in _SUFFIXES)
    if end < 1:
        return None
    end = next((at for at in range(1, end) if words[at].islower()), end)  # "van", "de"
    first, *middle = (word.lower() for word in words[:end])
    last = " ".join(words[end:])
    return Person(first, tuple(middle), last.lower(), f"{words[0]} {last}")
