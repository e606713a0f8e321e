"""Where a document uses proper names."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Mention, key_of
from openkbd.prepare.embedded.capitals import (
    HEADS,
    KNOWN,
    MAX_NAME_WORDS,
    is_company_form,
    is_initial,
    is_title,
    opens,
    runs,
)
from openkbd.prepare.embedded.document import Document, Sentence
from openkbd.prepare.embedded.tokens import FUNCTION_TAGS, Word
from openkbd.prepare.embedded.words import ENGLISH, NAMES

_NUMBER = re.compile(r"[A-Z]{1,2}\d{0,2}|[IVX]{2,5}")
_LISTING = (",", "/", "and", "or")
_NOUN_ENDING = re.compile(r"(?:[ts]ion|ment|ness|ity|ship|ism|ogy|sis|[ae]nce|ure|phy|ics)$")


class NameFinder:
    """Capitals mark a name, unless its position or a title's style explains them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._is_english = document.language.code == "en"
        self._capitals = [
            [index for index, word in enumerate(sentence.words) if word.capital]
            for sentence in document.sentences
        ]
        self._styled = list(map(_is_styled, document.sentences, self._capitals))
        self._lower = Counter(
            [w.lower for s in document.sentences for w in s.words if not w.capital]
        )
        self._upper = Counter(
            sentence.words[index].lower
            for sentence, capitals, styled in zip(
                document.sentences, self._capitals, self._styled, strict=True
            )
            if not styled
            for index in capitals
            if not opens(sentence.words, index)
        )

    @cached_property
    def _is_c_a_name(self) -> bool:
        """The language qualifies nouns, or is listed with other names. A variable does neither."""
        uses = [
            _qualifies(sentence, index)
            for sentence, capitals in zip(self._document.sentences, self._capitals, strict=True)
            for index in capitals
            if sentence.words[index].text == "C"
        ]
        return sum(uses) >= 0.4 * len(uses)

    def find(self) -> list[Mention]:
        sentences = self._document.sentences
        if not self._document.language.space:
            return [
                Mention(number, index, index + 1)
                for number, sentence in enumerate(sentences)
                for index, word in enumerate(sentence.words)
                if word.name_type
            ]
        plain = [
            Mention(number, start, end)
            for number, sentence in enumerate(sentences)
            if self._capitals[number] and not self._styled[number]
            for start, end in self._in_prose(sentence.words, self._capitals[number])
            if not self._starts_caption(sentence, start, end)
        ]
        known = {key_of(sentences[number].words[start:end]) for number, start, end in plain}
        styled = [
            Mention(number, start, end)
            for number, sentence in enumerate(sentences)
            if self._styled[number]
            for start, end in self._in_title(sentence.words, self._capitals[number], known)
        ]
        return sorted(plain + styled)

    def _in_prose(self, words: list[Word], capitals: list[int]) -> Iterator[tuple[int, int]]:
        for start, end in runs(words, capitals, is_romance=self._document.language.head_first):
            if opens(words, start) and not self._opener_is_name(words, start, end):
                start += 1
            while start < end and not _may_start_name(words, start, end):
                start += 1
            start = _after_titles(words, start, end)
            if 0 < end - start <= MAX_NAME_WORDS and self._is_name(words, start, end):
                is_unit = words[end - 1].lower in NAMES["organization"]
                yield start - (is_unit and _follows_ordinal(words, start)), end

    def _starts_caption(self, sentence: Sentence, start: int, end: int) -> bool:
        """French and Spanish give a button or a menu one capital, as in "**Ajouter un lien**"."""
        word = sentence.words[start]
        if not self._document.language.head_first or end - start > 1 or word.lower in KNOWN:
            return False
        if not word.text.istitle() or (start and is_title(sentence.words[start - 1])):
            return False
        is_verb = word.tag in "GV"
        captions = [text for text in sentence.stressed if text.startswith(word.text)]
        return (
            self._lower[word.lower] >= (1 if is_verb else max(1, self._upper[word.lower]))
            or (is_verb and bool(captions))
            or any(" " in text and text[1:].islower() for text in captions)
        )

    def _in_title(
        self, words: list[Word], capitals: list[int], known: set[str]
    ) -> Iterator[tuple[int, int]]:
        """Yield the longest stretches that the prose, or the word lists, show to be names."""
        covered = 0
        for start in capitals:
            if start < covered or words[start].tag in FUNCTION_TAGS:
                continue
            for end in range(min(len(words), start + MAX_NAME_WORDS), start, -1):
                span = words[start:end]
                if span[-1].capital and (key_of(span) in known or self._reads_as_name(span, known)):
                    covered = end
                    yield start, end
                    break

    def _reads_as_name(self, span: list[Word], known: set[str]) -> bool:
        if len(span) > 3 or is_initial(span[-1]) or not all(word.capital for word in span):
            return False
        if " ".join(word.lower for word in span) in NAMES["places"]:
            return True
        if len(span) == 1 or any(self._lower[w.lower] or w.listed for w in span[1:]):
            return False
        first = span[0]
        is_unfamiliar = first.tag == "N" and not (self._lower[first.lower] or first.listed)
        has_surname = span[-1].stem in known and first.stem not in known
        return first.lower in NAMES["given names"] or (is_unfamiliar and has_surname)

    def _opener_is_name(self, words: list[Word], start: int, end: int) -> bool:
        word, length = words[start], end - start
        lower = word.lower
        if word.tag in FUNCTION_TAGS or (word.tag == "V" and word.listed):
            return False
        if self._upper[lower] > self._lower[lower] or not word.text[1:].islower():
            return True
        if lower in KNOWN or lower.endswith("."):
            return length > 1 or not self._lower[lower]
        if length > 1:
            if self._document.language.head_first:
                is_named = self._upper[words[start + 1].lower] > 1 and not self._upper[lower]
                is_verb = word.tag in "GV" or (is_named and word.tag in "XE" and lower[-1] in "ae")
                return not (is_verb or word.vague or self._lower[lower])
            return word.tag in "NA" or self._upper[lower] > 0 or lower in ("new", "great", "united")
        is_ordinary = self._lower[lower] or word.listed or _NOUN_ENDING.search(lower)
        # What looks plural but takes a singular verb, as in "Athens is", is a name.
        takes_singular = end < len(words) and words[end].lower.endswith("s")
        is_noun = word.tag == "N" or (word.tag == "s" and takes_singular)
        return self._is_english and is_noun and "-" not in lower and not is_ordinary

    def _is_name(self, words: list[Word], start: int, end: int) -> bool:
        first = words[start]
        if self._is_label(words, start, end) or _starts_question(words, start, end):
            return False
        if end - start > 1:
            last = words[end - 1]
            if end - start == 2 and is_initial(first) and self._lower[last.lower] > 1:
                return False  # one sentence ends with a variable, and the next begins
            return not is_initial(last) or is_company_form(last)
        lower = first.lower.rstrip(".")
        if len(lower) == 1:
            return first.text == "C" and not opens(words, start) and self._is_c_a_name
        if lower in NAMES["calendar"] or lower in NAMES["titles"] or first.tag in FUNCTION_TAGS:
            return False
        if ("-" in lower and first.tag == "A") or is_company_form(first):
            return False
        # "Figure 3" and "Chapter 12" point into the document.
        return not first.vague and first.stem not in ENGLISH["labels"]

    def _is_label(self, words: list[Word], start: int, end: int) -> bool:
        """Tell "Algorithm 2", "Rule B1", "the Design section" and "Due Date:" from names."""
        first = words[start]
        following = words[end].text if end < len(words) else ""
        if following in ("section", "subsection") and words[end - 1].text.istitle():
            return True
        if following == ":" and not start:
            return first.lower not in KNOWN and all(word.listed for word in words[:end])
        if end - start == 2 and _NUMBER.fullmatch(number := words[start + 1].text):
            is_common = (
                self._lower[first.lower]
                and (first.listed or not number.isalpha())
                and not number[1:2].isalpha()
            )
            return bool(first.vague or first.stem in ENGLISH["labels"] or is_common)
        return (
            end - start == 1
            and following[:1].isdigit()
            and first.text.istitle()
            and self._lower[first.lower] > 0
        )


def _starts_question(words: list[Word], start: int, end: int) -> bool:
    """A cited title, as in "see How Quill stores data", goes on after its capitals end."""
    goes_on = end < len(words) and words[end].text.islower()
    return goes_on and end - start == 2 and words[start].text in ("How", "What", "Why", "When")


def _qualifies(sentence: Sentence, index: int) -> bool:
    words, tags = sentence.words, f".{sentence.tags}."
    if tags[index] in "NX" and not words[index - 1].capital:  # as in "clock C"
        return False
    for step in (-1, 1):
        if 0 <= index + 2 * step < len(words) and words[index + step].lower in _LISTING:
            other = words[index + 2 * step]
            if other.capital and len(other.text) > 2 and other.tag not in FUNCTION_TAGS:
                return True
    if tags[index + 2] == "s" and tags[index] != "D":  # it may be the variable's verb
        return False
    return tags[index + 2] in "NXsC" or (
        index > 1 and words[index - 1].lower == "in" and words[index - 2].tag == "E"
    )


def _is_styled(sentence: Sentence, capitals: list[int]) -> bool:
    """Tell Title Case and ALL CAPITALS, in which a capital means nothing."""
    if len(capitals) < (1 if sentence.kind is Kind.HEADING else 4):
        return False
    if sentence.text.isupper():
        return True
    if sentence.kind is Kind.ROW or sentence.is_whole:
        return False
    if sentence.kind is Kind.HEADING and capitals == [0]:
        return True
    return not any(word.tag in "NsXSVAGE" and not word.capital for word in sentence.words)


def _may_start_name(words: list[Word], start: int, end: int) -> bool:
    word = words[start]
    if word.tag in FUNCTION_TAGS:
        follows_stop = opens(words, start) or words[start - 1].text.endswith((".", ")", "]"))
        return word.capital and end - start > 1 and not follows_stop
    return word.capital


def _follows_ordinal(words: list[Word], index: int) -> bool:
    return index > 0 and bool(re.fullmatch(r"\d+(?:st|nd|rd|th)", words[index - 1].text))


def _after_titles(words: list[Word], start: int, end: int) -> int:
    """Return where the name starts in "Prime Minister Jane Doe", or `end` if there is none."""
    if start >= end or words[end - 1].lower in HEADS:
        return start
    for index in range(end - 1, start - 1, -1):
        if start < index < end - 1 and _follows_role(words[index - 1], words[index]):
            return index
        if is_title(words[index]):
            rest = words[index + 1 : end]
            if not rest:
                return start if words[start].lower in NAMES["given names"] else end
            if not rest[0].capital:
                return start
            is_person = rest[0].lower in NAMES["given names"] or not rest[0].listed
            return (
                index + 1
                if is_person or words[index].text.endswith(".") or words[index].tag == "H"
                else start
            )
    return start


def _follows_role(role: Word, word: Word) -> bool:
    """Tell "Engineer John Doe" from "Mary Ann Doe"."""
    if word.lower not in NAMES["given names"] or not role.capital or role.lower in KNOWN:
        return False
    return role.listed or role.lower.endswith(("er", "or", "ist"))
