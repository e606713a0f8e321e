"""Names in German, where every noun has a capital, so a name needs another sign."""

import re
from collections import Counter
from collections.abc import Iterator

from openkbd.prepare.embedded.candidates import Mention
from openkbd.prepare.embedded.capitals import MAX_NAME_WORDS, is_company_form, is_initial, is_title
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.tokens import Word
from openkbd.prepare.embedded.words import NAMES

_PARTICLES = (["von"], ["van"], ["de"], ["von", "der"], ["van", "der"], ["van", "den"])
_HEADS = NAMES["organization"] | NAMES["place"] | NAMES["event"]
_ADJECTIVE = re.compile(r".{2,}(?:sch|lich|ig|igt|al|är|frei|neu|rot)e[mnrs]?")
_INFLECTED = re.compile(r".*(?:e|e[lnr]n?)")


def find_german_names(document: Document) -> list[Mention]:
    runs = [
        Mention(number, start, end)
        for number, sentence in enumerate(document.sentences)
        for start, end in _runs(sentence.words)
    ]
    finder = _Finder(document, runs)
    names = [name for run in runs if (name := finder.name_in(run))]
    # A word that was a name once, or ended a person's, is one wherever it stands alone.
    known = set()
    for number, start, end in names:
        words = document.sentences[number].words
        is_person = words[start].lower in NAMES["given names"] and words[end - 1].tag == "X"
        if end - start == 1 or is_person:
            known.add(words[end - 1].lower)
        elif end - start == 2 and is_company_form(words[end - 1]) and words[start].tag == "X":
            known.add(words[start].lower)
    taken = {(number, at) for number, start, end in names for at in range(start, end)}
    names += [
        Mention(number, at, at + 1)
        for number, start, end in runs
        for at, word in enumerate(document.sentences[number].words[start:end], start)
        if (word.lower in known or word.lower.removesuffix("s") in known)
        and (number, at) not in taken
    ]
    return sorted(names)


def is_adjective(word: Word, noun: Word) -> bool:
    """With a capital, it makes a name of its noun, as in "Europäische Union"."""
    is_known = word.lower in NAMES["given names"] or noun.tag == "."
    return bool(_ADJECTIVE.fullmatch(word.lower)) and not (is_known or is_company_form(noun))


class _Finder:
    def __init__(self, document: Document, runs: list[Mention]) -> None:
        self._sentences = document.sentences
        self._with_article: set[str] = set()
        self._bare: Counter[str] = Counter()
        for number, start, end in runs:
            sentence = self._sentences[number]
            if end - start == 1 and start:
                word = sentence.words[start]
                if sentence.tags[start - 1] in "DA" or sentence.tags[:start].endswith("DW"):
                    self._with_article.add(word.stem)
                elif sentence.is_whole and not _INFLECTED.fullmatch(word.lower):
                    self._bare[word.stem] += 1

    def name_in(self, run: Mention) -> Mention | None:
        number, start, end = run
        sentence = self._sentences[number]
        words = sentence.words
        if end - start > MAX_NAME_WORDS:
            return None
        if start and words[start - 1].tag == "H":
            return self._person(number, start, end)
        if end - start > 1 and is_company_form(words[end - 1]):
            while end - start > 2 and _precedes_company(words[start]):
                start += 1
            return None if words[start].vague else Mention(number, start, end)
        for at in range(start, end - 1):
            word, following = words[at], words[at + 1]
            if word.lower in NAMES["given names"] or is_initial(word):
                return self._person(number, at, end)
            is_local = word.stem in _HEADS and following.lower in NAMES["places"]
            if is_local or (at and is_adjective(word, following)):
                return Mention(number, at, at + 2)
        # Nouns stand around a name, as in "der Familie Drengot Land".
        while start < end and (self._is_noun(words[start]) or sentence.tags[start] not in "XN"):
            start += 1
        while start < end and self._is_noun(words[end - 1]) and words[end - 1].stem not in _HEADS:
            end -= 1
        if end - start > 1:
            is_plain = any(word.tag == "N" for word in words[start : end - 1])
            return None if is_plain else Mention(number, start, end)
        return Mention(number, start, end) if start < end and self._is_name(words[start]) else None

    def _person(self, number: int, start: int, end: int) -> Mention | None:
        """In "Frau Weber Unterlagen schicken", the name ends before the noun."""
        words = self._sentences[number].words
        surname = start
        while surname < end - 1 and (
            words[surname].lower in NAMES["given names"] or words[surname].tag not in "NX"
        ):
            surname += 1
        while end - 1 > surname and self._is_noun(words[end - 1]):
            end -= 1
        return None if words[end - 1].tag == "." else Mention(number, start, end)

    def _is_noun(self, word: Word) -> bool:
        is_known = word.lower in NAMES["places"] or not word.text[1:].islower()
        return word.tag == "N" or (word.stem in self._with_article and not is_known)

    def _is_name(self, word: Word) -> bool:
        if is_company_form(word) or is_title(word):
            return False
        if word.lower in NAMES["places"] or word.lower in NAMES["given names"]:
            return True
        last = word.text.rpartition("-")[2]
        return not last[1:].islower() or self._bare[word.stem] > 1


def _precedes_company(word: Word) -> bool:
    """As in the heading "Rechnung Keller GmbH"."""
    return word.vague or word.stem.endswith(("ung", "protokoll", "angebot", "vertrag"))


def _runs(words: list[Word]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for index, word in enumerate(words):
        if not word.capital or word.tag not in "NX.":
            continue
        if end and _joins(words, start, end, index):
            end = index + 1
            continue
        if end:
            yield start, end
        start, end = index, index + 1
    if end:
        yield start, end


def _joins(words: list[Word], start: int, end: int, following: int) -> bool:
    if following - end > 2 or (end - start > 1 and is_company_form(words[end - 1])):
        return False
    gap = [word.lower for word in words[end:following]]
    if gap in _PARTICLES:
        return words[end - 1].lower in NAMES["given names"]
    return not gap or gap == ["&"] or (gap == ["+"] and end - start == 1)
