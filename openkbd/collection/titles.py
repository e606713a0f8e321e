"""Naming a topic by the words and terms that set its documents apart."""

import math
from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from openkbd.catalog.term_index import SharedTerm
from openkbd.collection.clusters import Vector
from openkbd.text.terms import slug, term_key

PARTS, MOST_TERMS = 3, 12
_WITNESSES = 3
_PHRASE_SHARE = 0.3  # of the documents with a word must have a phrase, for it to stand in
_PLURAL_SHARE = 0.04  # of the documents with a word must favour its plural
_LEAST_LIFT = 2  # how many times as usual a main term is in its topic as outside it
_LONGEST_PART = 40


class Member(NamedTuple):
    name: str
    title: str
    vector: Vector
    spellings: dict[str, str]  # by stem
    terms: set[SharedTerm]  # that it is about
    keys: Container[str]  # of all that it uses


class Part(NamedTuple):
    text: str
    witnesses: list[str]  # some documents that say it


def main_terms(members: Sequence[Member], size: int, total: int) -> list[SharedTerm]:
    """Return those that many of a topic's `size` documents are about, and few others use."""
    holders = Counter(term for member in members for term in member.terms)
    scores = {}
    for term in (term for term, count in holders.items() if count > 1):
        users = sum(term in member.terms or term.term in member.keys for member in members)
        inside = min(term.sources, users * size / len(members))
        share, elsewhere = users / len(members), (term.sources - inside) / max(1, total - size)
        if share > _LEAST_LIFT * elsewhere:
            scores[term] = holders[term] * (1 - _LEAST_LIFT * elsewhere / share)
    return sorted(scores, key=lambda term: (-scores[term], term.term))[:MOST_TERMS]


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
                parts.append(part._replace(text=_in_plural(part.text, members)))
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


def _in_plural(text: str, members: Sequence[Member]) -> str:
    """A subject is "generators", but "metadata": the documents show which words are counted."""
    *first, last = text.split(" ")
    forms = Counter(
        spelling
        for member in members
        for spelling in member.spellings.values()
        if spelling[:2] == last[:2] and term_key(spelling) == term_key(last)
    )
    for form, count in forms.most_common() if last.islower() else ():
        is_plural = form.endswith("s") and form.islower() and len(form) > len(last)
        if is_plural and count >= _PLURAL_SHARE * forms.total():
            return " ".join([*first, form])
    return text


def _keys(text: str) -> set[str]:
    return {term_key(text), *map(term_key, slug(text).split("-"))}


def _is_word(text: str) -> bool:
    """Two small letters are a variable or a courtesy."""
    is_slight = len(text) < 3 and text != text.upper()
    return bool(slug(text)) and len(text) <= _LONGEST_PART and not is_slight
