"""The noun phrases of a document: its candidates for concepts."""

from collections import defaultdict
from functools import lru_cache

from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import is_listed
from openkbd.prepare.embedded.tokens import Word

MAX_PHRASE_WORDS = 4


def find_phrases(document: Document, names: list[Mention]) -> dict[str, Candidate]:
    """Return each phrase with its mentions. A name may qualify a phrase but not end one."""
    all_tags = [sentence.tags for sentence in document.sentences]
    for number, start, end in names:
        tags = all_tags[number]
        all_tags[number] = (
            tags[:start] + ("K" if end - start == 1 else ".") * (end - start) + tags[end:]
        )

    phrases: dict[str, Candidate] = {}
    parts: dict[str, list[Mention]] = defaultdict(list)
    for number, (sentence, tags) in enumerate(zip(document.sentences, all_tags, strict=True)):
        for match in document.language.phrase.finditer(tags):
            start, end = match.span()
            if end - start > 1 and _is_verb(sentence.words, tags, start):
                parts["".join([w.stem for w in sentence.words[start:end]])].append(
                    Mention(number, start, end)
                )
                start += 1
            stems = [word.stem for word in sentence.words[start:end]]
            if len(stems) <= MAX_PHRASE_WORDS:
                key = "".join(stems)
                phrase = phrases.get(key)
                if phrase is None:
                    phrase = phrases[key] = Candidate(sentence.words[start:end])
                phrase.mentions.append(Mention(number, start, end))
            for first, last in _parts(len(stems)):
                if tags[start + last - 1] in "NXsSGV" and tags[start + first] not in "LV":
                    parts["".join(stems[first:last])].append(
                        Mention(number, start + first, start + last)
                    )

    for key, mentions in parts.items():
        if key in phrases:
            phrases[key].nested = mentions
        elif len(mentions) > 1 and _has_varied_context(document, mentions):
            number, start, end = mentions[0]
            phrases[key] = Candidate(document.sentences[number].words[start:end], nested=mentions)
    return phrases


def name_phrase(document: Document, phrase: Candidate, proper: set[str]) -> str:
    """Return the phrase in the singular, with capitals only where they belong to the word."""
    language = document.language
    forms = [
        document.sentences[number].words[start:end]
        for number, start, end in (phrase.mentions + phrase.nested)[:12]
    ]
    spellings = [language.space.join([word.lower for word in form]) for form in forms]
    usual = max(spellings, key=lambda spelling: (spellings.count(spelling), -len(spelling)))
    same = [form for form, spelling in zip(forms, spellings, strict=True) if spelling == usual]
    texts = []
    for uses in zip(*same, strict=False):
        word = min(uses, key=lambda use: use.capital)
        is_mixed = not word.text[1:].islower() and not (word.text.isupper() and is_listed(word))
        keeps_case = language.capitalises_nouns or is_mixed or word.lower in proper
        texts.append(word.text if keeps_case or not word.capital else word.lower)
    return language.space.join([*texts[:-1], language.singular(texts[-1])])


def _is_verb(words: list[Word], tags: str, start: int) -> bool:
    """Tell "by writing tests" from "the writing desk"."""
    return (
        tags[start] in "GE"
        and tags[start - 1 : start] not in ("D", "W")
        and is_listed(words[start])
    )


@lru_cache(16)
def _parts(length: int) -> list[tuple[int, int]]:
    return [
        (first, last)
        for first in range(length)
        for last in range(first + 1, min(length, first + MAX_PHRASE_WORDS) + 1)
        if last - first < length
    ]


def _has_varied_context(document: Document, mentions: list[Mention]) -> bool:
    """A part of a phrase is a term itself only if it outlives that phrase."""
    before, after = set(), set()
    for index, (number, start, end) in enumerate(mentions[:10]):
        sentence = document.sentences[number]
        tags = f".{sentence.tags}."
        before.add(sentence.words[start - 1].stem if tags[start] in "NXAGEC" else str(index))
        after.add(sentence.words[end].stem if tags[end + 1] in "NXsSG" else str(index))
    return len(before) > 1 and len(after) > 1
