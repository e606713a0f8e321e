"""Naming a topic by the words and terms that set its documents apart."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from openkbd.catalog.term_index import SharedTerm
from openkbd.collection.clusters import Vector
from openkbd.text.terms import slug, term_key

PARTS, MOST_TERMS = 3, 12
_WITNESSES = 3
_PHRASE_SHARE = 0.3  # of the documents with a word must have a phrase, for it to stand in
_LONGEST_PART = 40


class Member(NamedTuple):
    name: str
    title: str
    vector: Vector
    spellings: dict[str, str]  # by stem
    terms: set[SharedTerm]


class Part(NamedTuple):
    text: str
    witnesses: list[str]  # some documents that say it


def main_terms(members: Sequence[Member], size: int) -> list[SharedTerm]:
    """Return those that many of a topic's `size` documents have, and few others."""
    holders = Counter(term for member in members for term in member.terms)

    def score(term: SharedTerm) -> float:
        return holders[term] * min(1, holders[term] * size / len(members) / term.sources)

    shared = (term for term, count in holders.items() if count > 1)
    return sorted(shared, key=lambda term: (-score(term), term.term))[:MOST_TERMS]


def title_parts(
    members: Sequence[Member],
    terms: Sequence[SharedTerm],
    usual: Vector,
    is_hidden: Callable[[str], bool],
) -> list[Part]:
    """`usual` is each word's mean weight in the whole collection."""
    holders: dict[str, list[Member]] = {}
    for member in members:
        for stem in member.vector:
            holders.setdefault(stem, []).append(member)

    titled = Counter(key for member in members for key in _keys(member.title))
    termed = {key for term in terms for key in _keys(term.label)}

    def score(stem: str) -> float:
        """A word that authors put in titles, or that has a page, is one that readers know."""
        key, held = term_key(stem), len(holders[stem])
        weight = sum(member.vector[stem] for member in holders[stem]) / len(members)
        renown = 1 + min(1, 2 * titled[key] / held) + (key in termed) / 2
        return (weight - usual[stem]) * math.sqrt(held) * renown

    parts: list[Part] = []
    said: set[str] = set()
    shared = (stem for stem in holders if len(holders[stem]) > 1)
    for stem in sorted(shared, key=lambda stem: (-score(stem), stem)):
        part = _part(stem, holders[stem], terms)
        if _is_word(part.text) and not is_hidden(part.text):
            if said.isdisjoint(keys := _keys(part.text)):
                parts.append(part)
                said |= keys
            if len(parts) == PARTS:
                break
    return parts


def title(parts: Sequence[Part]) -> str:
    *first, last = (part.text for part in parts)
    text = f"{', '.join(first)} and {last}" if first else last
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def _part(stem: str, holders: list[Member], terms: Sequence[SharedTerm]) -> Part:
    """A word gives way to the phrase that it often stands in, as "checker" to "type checker"."""
    word = Counter(member.spellings[stem] for member in holders).most_common(1)[0][0]
    for term in terms:
        if " " in term.label and term_key(word) in _keys(term.label):
            names = [member.name for member in holders if term in member.terms]
            if len(names) >= max(2, _PHRASE_SHARE * len(holders)) and _is_word(term.label):
                return Part(term.label, names[:_WITNESSES])
    return Part(word, [member.name for member in holders[:_WITNESSES]])


def _keys(text: str) -> set[str]:
    return {term_key(text), *map(term_key, slug(text).split("-"))}


def _is_word(text: str) -> bool:
    """Two small letters are a variable or a courtesy."""
    is_slight = len(text) < 3 and text != text.upper()
    return bool(slug(text)) and len(text) <= _LONGEST_PART and not is_slight
