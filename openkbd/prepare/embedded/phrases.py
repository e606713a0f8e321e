"""The noun phrases of a document: its candidates for concepts."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from openkbd.prepare.embedded.candidates import Candidate, Mention, key_of
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.tokens import Word, join

MAX_PHRASE_WORDS = 4


def find_phrases(document: Document, names: list[Mention]) -> dict[str, Candidate]:
    """Return each phrase with its mentions, whole and inside longer phrases."""
    phrases: dict[str, Candidate] = {}
    parts: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    find, sentences = document.language.phrase.finditer, document.sentences
    for number, tags in enumerate(_tags_around_names(document, names)):
        words = sentences[number].words
        for match in find(tags):
            start, end = match.span()
            if end - start == 1:
                key = words[start].stem
            else:
                stems = [word.stem for word in words[start:end]]
                for first, last in _parts(match[0], document.language.head_first):
                    parts["".join(stems[first:last])].append((number, start + first, start + last))
                key = "".join(stems)
                if tags[start] in "GE" and _is_verb(words, tags, start):
                    parts[key].append((number, start, end))
                    key, start = "".join(stems[1:]), start + 1
            if end - start <= MAX_PHRASE_WORDS:
                if (phrase := phrases.get(key)) is None:
                    phrase = phrases[key] = Candidate(words[start:end])
                phrase.mentions.append(Mention(number, start, end))

    for key, spans in parts.items():
        if key not in phrases and len(spans) > 1 and _has_varied_context(document, spans):
            number, start, end = spans[0]
            phrases[key] = Candidate(document.sentences[number].words[start:end])
        if phrase := phrases.get(key):
            whole = set(phrase.mentions)
            phrase.nested = [Mention(*span) for span in spans if span not in whole]
    return phrases


def mark_padding(phrase: Candidate, terms: Mapping[str, Candidate]) -> None:
    *core, head = phrase.words
    term = terms.get(key_of(core)) if core and head.listed else None
    # One plain word is no core: "tax cut" is not a padded "tax".
    if term and (len(core) > 1 or term.type):
        phrase.is_padded = term.all_uses > 1.5 * phrase.all_uses


def complete_phrase(document: Document, phrase: Candidate) -> None:
    """Widen "lading" to "bill of lading" if the document hardly uses it otherwise."""
    wider: dict[str, list[Mention]] = defaultdict(list)
    for number, start, end in phrase.mentions:
        words = document.sentences[number].words
        if start > 1 and words[start - 1].lower == "of" and words[start - 2].tag in "NXsS":
            wider[words[start - 2].stem].append(Mention(number, start - 2, end))
    for mentions in wider.values():
        if len(mentions) > max(1, 0.7 * phrase.all_uses):
            number, start, end = mentions[0]
            words = document.sentences[number].words[start:end]
            if not words[0].vague:
                phrase.words, phrase.mentions, phrase.nested = words, mentions, []
                return


def name_phrase(document: Document, phrase: Candidate, proper: set[str]) -> str:
    """Return the phrase in the singular, with capitals only where they belong to the word."""
    language = document.language
    words = _plainest_form(document, phrase)
    texts = [
        word.text
        if (word.capital or word.tag == "C") and _owns_capital(word, proper)
        else word.lower
        for word in words
    ]
    if language.capitalises_nouns:
        texts[-1] = words[-1].text
    return join(language.base_form(texts), language.space)


def _plainest_form(document: Document, phrase: Candidate) -> list[Word]:
    """Return the use with the fewest capitals and, where words inflect freely, letters."""
    if document.language.code == "en" and not any(word.capital for word in phrase.words):
        return phrase.words
    key = key_of(phrase.words)
    uses = (phrase.mentions + phrase.nested)[:10]
    forms = [document.sentences[number].words[start:end] for number, start, end in uses]
    return min(
        [phrase.words, *(form for form in forms if key_of(form) == key)],  # not its acronym
        key=lambda form: sum([100 * word.capital + len(word.text) for word in form]),
    )


def _owns_capital(word: Word, proper: set[str]) -> bool:
    if word.text.isupper():
        return len(word.text) < 7 and not word.listed
    return word.tag == "C" or word.stem in proper or not word.text.replace("-", " ").istitle()


def _tags_around_names(document: Document, names: list[Mention]) -> list[str]:
    """A one-word name may qualify a phrase, as in "Markov chain", but no name ends one."""
    tags = [sentence.tags for sentence in document.sentences]
    for number, start, end in names:
        mask = "K" if end - start == 1 else "." * (end - start)
        tags[number] = tags[number][:start] + mask + tags[number][end:]
    return tags


def _is_verb(words: list[Word], tags: str, start: int) -> bool:
    """Tell "by writing tests" from "the writing desk"."""
    has_determiner = start > 0 and tags[start - 1] in "DW"
    return not has_determiner and words[start].listed


@lru_cache(1024)
def _parts(tags: str, head_first: bool) -> list[tuple[int, int]]:
    """Return the shorter spans of a phrase that could be phrases themselves."""
    starts, ends = ("N", "NA") if head_first else ("ANXKCGEsS", "NXsSGV")
    return [
        (first, last)
        for first in range(len(tags))
        for last in range(first + 1, min(len(tags), first + MAX_PHRASE_WORDS) + 1)
        if last - first < len(tags) and tags[first] in starts and tags[last - 1] in ends
    ]


def _has_varied_context(document: Document, spans: list[tuple[int, int, int]]) -> bool:
    """A part of a phrase is a term itself only if it outlives that phrase."""
    before, after = set(), set()
    for index, (number, start, end) in enumerate(spans[:10]):
        sentence = document.sentences[number]
        tags = f".{sentence.tags}."
        before.add(sentence.words[start - 1].stem if tags[start] in "NXAGEC" else str(index))
        after.add(sentence.words[end].stem if tags[end + 1] in "NXsSG" else str(index))
    return len(before) > 1 and len(after) > 1
