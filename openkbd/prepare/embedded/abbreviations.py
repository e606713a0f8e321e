"""What a document says that its abbreviations stand for."""

import re
from collections.abc import Iterable

from openkbd.kb.digest import Term
from openkbd.prepare.embedded.words import ENGLISH

MAX_ABBREVIATIONS = 500
_SHORT = r"[A-Z\d][A-Za-z&\d]{0,5}[A-Z]"
_IS_SHORT = re.compile(rf"{_SHORT}s?|(?:[A-Z]\.){{2,6}}")
_BRACKETED = re.compile(r"\(([^()]{2,100})\)")
_DECORATION = re.compile(r"\]\([^()\s]*\)|[\[\]*_`\"“”]")
_LAST_WORDS = re.compile(r"[\w\s'’&-]*")  # matched backwards
_PART = re.compile(r"[^\s-]+")
_SMALL_WORDS = frozenset(("of", "for", "and", "the", "on", "in", "to", "de", "la", "für", "und"))
_DIGITS = {"one": "1", "two": "2", "three": "3", "four": "4"}


def defined_in(markdown: str, terms: Iterable[Term]) -> tuple[tuple[str, str], ...]:
    """Return each with its long form, from "long form (LF)", "LF (long form)" and the terms."""
    found = dict.fromkeys(
        (alias, term.name)
        for term in terms
        for alias in term.aliases
        if _IS_SHORT.fullmatch(alias) and len(term.name) > len(alias) + 4 and term.type != "person"
    )
    for match in _BRACKETED.finditer(markdown):
        if match[1].islower() and not markdown[max(0, match.start() - 2)].isupper():
            continue
        inside = _DECORATION.sub("", match[1])
        before = _DECORATION.sub("", markdown[max(0, match.start() - 150) : match.start()])
        if _IS_SHORT.fullmatch(inside):
            words = _LAST_WORDS.match(before[::-1])
            short, long = inside, _long_form(inside, words[0][::-1] if words else "")
        elif before.endswith(" ") and _IS_SHORT.fullmatch(short := "".join(before.split()[-1:])):
            long = _long_form(short, inside)
            long = long if long.split() == inside.split() else ""
        else:
            continue
        if long and len(found) < MAX_ABBREVIATIONS:
            found[short, long] = None
    everyday = (ENGLISH[kind] for kind in ("common nouns", "vague nouns", "nouns or verbs"))
    words_too = {short for nouns in everyday for short, _ in found if short.lower() in nouns}
    return tuple((short.removesuffix("s"), long) for short, long in found if short not in words_too)


def _long_form(short: str, text: str) -> str:
    """Return the last words of the text, if their initials are the abbreviation."""
    letters = short.removesuffix("s").replace("&", "").lower()
    words = list(_PART.finditer(text))
    for skipped in (_SMALL_WORDS, frozenset[str]()):
        spelt = [word for word in words if word[0].lower() not in skipped][-len(letters) :]
        lower = [word[0].lower() for word in spelt]
        initials = "".join(word[0] for word in lower)
        with_digits = "".join(_DIGITS.get(word, word[0]) for word in lower)
        if letters in (initials, with_digits) and _SMALL_WORDS.isdisjoint(
            (spelt[0][0], lower[-1])  # a name may start with "The"
        ):
            return " ".join(text[spelt[0].start() : spelt[-1].end()].split())
    return ""
