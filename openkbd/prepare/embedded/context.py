"""Whether a sentence can be understood without the one before it."""

import re
from collections.abc import Container
from itertools import pairwise

from openkbd.prepare.embedded.tokens import Word
from openkbd.prepare.embedded.words import DOCUMENTS

_CONNECTIVES, _PRONOUNS = DOCUMENTS["connectives"], DOCUMENTS["pronouns"]
_ADVERBS, _DEMONSTRATIVES = DOCUMENTS["linking adverbs"], DOCUMENTS["demonstratives"]
_FIRST_WORDS = frozenset(phrase.split()[0] for phrase in _CONNECTIVES | _PRONOUNS)
_THEY = frozenset(("they", "them", "their", "its"))
_LATER_WORDS = _ADVERBS | _DEMONSTRATIVES | _THEY
_COMPLETED_BY = frozenset(("as", "that", "who", "which", "of", "with", "in", "qui", "que"))
_ANNOUNCES = frozenset(("proposes", "describes", "specifies", "documents", "introduces"))
_REACH = 20  # words; what a later one points to is mostly in its own sentence
_ITEM = re.compile(r"[a-h]|i{2,3}|iv")
_CHOICES = frozenset(("former", "latter"))


def leans(words: list[Word], tags: str, own_names: Container[str], *, is_first: bool) -> bool:
    """`own_names` are what the document goes by, so that "this RFC" points to nothing earlier."""
    lowers = [word.lower for word in words[:_REACH]]
    if not is_first and _cites_earlier_text(words, tags):
        return True
    if lowers[0] not in _FIRST_WORDS and _LATER_WORDS.isdisjoint(lowers):
        return False
    if lowers[0] in _FIRST_WORDS:
        openings = [" ".join(lowers[:length]) for length in (1, 2, 3)]
        if not _CONNECTIVES.isdisjoint(openings):
            return True
        is_impersonal = lowers[0] == "it" and not DOCUMENTS["impersonal"].isdisjoint(lowers[2:5])
        if not (is_impersonal or _PRONOUNS.isdisjoint(openings)):
            return True
    if is_first:  # "This tool…" can only mean the subject
        return False
    early = lowers[: 8 if "," in lowers[2:8] or "B" in tags[2:7] else 4]
    if not _ADVERBS.isdisjoint(early) and {"known", "called"}.isdisjoint(lowers[:9]):
        return True
    noun = next((at for at, tag in enumerate(tags) if tag in "NXsSCG"), 0)
    if not _THEY.isdisjoint(lowers[:noun]):
        return True
    places = [at for at, lower in enumerate(lowers) if lower in _DEMONSTRATIVES]
    return any(_points_back(words, tags, at, own_names) for at in places)


def names_itself(words: list[Word], at: int, own_names: Container[str]) -> bool:
    """Tell whether the demonstrative at `at` starts such words as "this short paper"."""
    for word, following in pairwise(words[at + 1 : at + 5]):
        is_own = word.capital and word.lower in own_names
        if word.text.isupper() and following.lower in _ANNOUNCES:
            return True
        if (is_own or word.lower in DOCUMENTS["selves"]) and not _is_noun(following):
            return True
        if word.tag not in "AWN":
            break
    return False


def _cites_earlier_text(words: list[Word], tags: str) -> bool:
    """Tell "solves (c).", "all of the above" and "the latter" with no pair before it."""
    lowers = ["", *(word.lower for word in words), "", ""]
    if {"above", "(", *_CHOICES}.isdisjoint(lowers):
        return False
    for at, lower in enumerate(lowers[1:-2], 1):
        before, after = lowers[at - 1], lowers[at + 1]
        if lower == "above" and before == "the":
            return True
        ends_phrase = not after[:1].isalnum() or tags[at : at + 1] in ("P", "B", "O")
        is_choice = lower == "latter" or (lower == "former" and ends_phrase)
        if is_choice and before == "the" and {"and", "or"}.isdisjoint(lowers[:at]):
            return after not in ("half", "part", "years", "stages")
        # A label that starts an item has words after it, and "f(a)" follows no word of prose.
        if lower == "(" and _ITEM.fullmatch(after) and lowers[at + 2] == ")":
            is_last = not lowers[at + 3][:1].isalnum()
            return is_last and len(before) > 1 and tags[at - 2] != "C"
    return False


def _is_noun(word: Word) -> bool:
    return word.tag == "N" and (word.listed or word.capital)


def _points_back(words: list[Word], tags: str, at: int, own_names: Container[str]) -> bool:
    following = words[at + 1].lower if at + 1 < len(words) else ""
    if following in DOCUMENTS["times"] or names_itself(words, at, own_names):
        return False
    if at == 0:
        return True
    if following in _COMPLETED_BY:  # "such as", "those who"
        return False
    # After a whole clause, it may well point to that.
    verb = next((n for n, tag in enumerate(tags[:at]) if tag in "VBS"), at)
    has_clause = any(word.lower in (",", ";", ":", "but", "because") for word in words[verb:at])
    return not (has_clause or words[at - 1].lower == "and")
