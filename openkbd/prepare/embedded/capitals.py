"""Runs of words with capitals, and the small words that bind or precede them in a name."""

import re
from collections.abc import Iterator

from openkbd.prepare.embedded.tokens import FUNCTION_TAGS, Word
from openkbd.prepare.embedded.words import NAMES

MAX_NAME_WORDS = 8

HEADS = NAMES["organization"] | NAMES["place"] | NAMES["event"] | NAMES["work"]
KNOWN = NAMES["places"] | NAMES["given names"] | NAMES["peoples"]
_NUMBERED = NAMES["event"] | NAMES["given names"]
_OPENERS = frozenset(':"“‘(—–•|.!?;[«„-')
_ROMANCE_LINKS = re.compile(r"d[eu']|des|del|de (?:l[a']|l[ao]s)|v[ao]n|d[ai]")


def runs(words: list[Word], capitals: list[int], *, is_romance: bool) -> Iterator[tuple[int, int]]:
    """Yield runs of capitalised words, joined across the small words that names hold."""
    start = end = 0
    for index in capitals:
        word = words[index]
        is_numeral = 0 < index == end and words[index - 1].lower in _NUMBERED
        if (word.lower == "i" and not is_numeral) or word.lower.startswith("i'"):
            continue
        if word.lower in NAMES["calendar"] and word.lower not in NAMES["given names"]:
            continue
        if word.tag in FUNCTION_TAGS and len(word.text) > 2:
            is_courtesy = is_romance and word.tag == "F" and word.listed
            if is_courtesy or word.text.isupper():  # "MUST NOT" is only stressed
                continue
        if end and index - end < 3 and _continues(words, start, end, index, is_romance=is_romance):
            end = index + 1
            continue
        if end:
            yield start, end
        start, end = index, index + 1
    if end:
        yield start, end


def _continues(
    words: list[Word], start: int, end: int, following: int, *, is_romance: bool
) -> bool:
    left, right = words[end - 1], words[following]
    if following == end:  # a variable may end a sentence, as in "…at time T. Define…"
        return not (is_initial(left) and right.tag in "V" + FUNCTION_TAGS and right.listed)
    gap = " ".join([word.lower for word in words[end:following]])
    if gap == ",":
        return is_company_form(right) and "." in right.text
    if gap == "&" and any(map(is_company_form, words[following + 1 : following + 3])):
        return True
    if not is_romance or gap == "&":
        return _joins(words, start, end, following)
    if left.lower in NAMES["places"] or left.text.isupper() or is_title(left):
        return False
    is_surname = end - start > 1 and words[start].lower in NAMES["given names"]
    is_opener = (
        end - start == 1
        and opens(words, start)
        and not (left.lower in HEADS or left.lower in KNOWN)
    )
    is_origin = is_surname and right.lower in NAMES["places"]
    return bool(_ROMANCE_LINKS.fullmatch(gap)) and not (is_opener or is_origin)


def _joins(words: list[Word], start: int, end: int, following: int) -> bool:
    gap = [word.lower for word in words[end:following]]
    left, right = words[end - 1], words[following]
    if left.tag in FUNCTION_TAGS or right.tag in FUNCTION_TAGS:
        return False
    if gap == ["&"]:
        return end - start == 1
    if NAMES["particles"].issuperset(gap):
        return True
    if gap in (["of"], ["of", "the"]):
        is_opener = end - start == 1 and opens(words, start)
        return left.lower in HEADS or (
            not is_opener and (left.listed or left.lower in ("states", *NAMES["titles"]))
        )
    if gap in (["for"], ["on"]):
        return left.lower in NAMES["organization"] and right.lower not in KNOWN
    if gap == ["'s"]:
        return right.lower in HEADS and end - start == 1 and left.lower not in NAMES["places"]
    if gap == ["and"] and left.lower not in HEADS and left.lower not in KNOWN:
        closes = any(w.capital and w.lower in HEADS for w in words[following + 1 : following + 3])
        return left.listed and (closes or words[start].lower in NAMES["organization"])
    return False


def opens(words: list[Word], index: int) -> bool:
    return index == 0 or words[index - 1].text in _OPENERS


def is_title(word: Word) -> bool:
    return word.tag == "H" or word.lower.rstrip(".") in NAMES["titles"]


def is_initial(word: Word) -> bool:
    return (
        word.text[1:2] == "."
        and word.text[-1] == "."
        and word.text.isupper()
        and len(word.text) < 7
    )


def is_company_form(word: Word) -> bool:
    """Tell "GmbH", "S.A." and "e. V.", but not "Spa" or "Se"."""
    letters = word.lower.replace(".", "").replace(" ", "")
    return letters in NAMES["company forms"] and not word.text[1:].islower()
