"""An acronym and its spelled-out form are one term, where the document shows it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from openkbd.prepare.embedded.candidates import Candidate, Mention, key_of
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.entities import spell
from openkbd.prepare.embedded.tokens import FUNCTION_TAGS, Word

_ACRONYM = re.compile(r"[A-Z][A-Za-z&]{0,6}[A-Z]s?|(?:[A-Z]\.){2,6}")


def merge_acronyms(
    document: Document, entities: dict[str, Candidate], phrases: dict[str, Candidate]
) -> None:
    """Move each explained acronym's mentions to its long form, and keep it as an alias."""
    for acronym, mention in _explained(document):
        words = document.sentences[mention.sentence].words[mention.start : mention.end]
        key = key_of(words)
        if acronym.stem not in entities or key == acronym.stem:
            continue
        term = phrases.get(key) or entities.get(key)
        if term is None:
            term = Candidate(words, mentions=[mention])
            if words[0].capital and words[-1].capital:
                term.name, term.type = spell(words), "other"
            (entities if term.type else phrases)[key] = term
        term.absorb(entities.pop(acronym.stem))

    by_initials: dict[str, list[Candidate]] = defaultdict(list)
    for entity in entities.values():
        if len(entity.words) > 1 and entity.type != "person":
            by_initials[_initials(entity.words)].append(entity)
    for key, entity in list(entities.items()):
        if len(entity.words) == 1 and _ACRONYM.fullmatch(entity.name):
            names = by_initials.get(letters := _letters(entity.name), [])
            # Two bare letters match by chance too often, unless both name a known place.
            is_telling = len(letters) > 2 or ("." in entity.name and entity.type != "place")
            if len(names) == 1 and (is_telling or entity.type == names[0].type == "place"):
                names[0].absorb(entities.pop(key))


def _explained(document: Document) -> Iterator[tuple[Word, Mention]]:
    """Yield from "long form (LF)" and "LF (long form)"."""
    for number, sentence in enumerate(document.sentences):
        if "(" not in sentence.text:
            continue
        words = sentence.words
        for index, word in enumerate(words):
            if not word.capital or not _ACRONYM.fullmatch(word.text):
                continue
            letters = _letters(word.text)
            lengths = range(1, len(letters) + 4)
            # "(RFC 9110)" cites something, and abbreviates nothing.
            is_numbered = any(w.text[0].isdigit() for w in words[index + 1 : index + 2])
            if index and words[index - 1].text == "(" and not is_numbered:
                spans = [(index - 1 - n, index - 1) for n in lengths if n < index]
            elif words[index + 1 : index + 2] and words[index + 1].text == "(":
                ends = (index + 2 + n for n in lengths)
                spans = [(index + 2, e) for e in ends if e < len(words) and words[e].text == ")"]
            else:
                continue
            spans = [(s, e) for s, e in spans if _is_phrase(words[s:e])]
            exact = [(s, e) for s, e in spans if _initials(words[s:e]) == letters]
            for span in (exact or [(s, e) for s, e in spans if _spells(letters, words[s:e])])[:1]:
                yield word, Mention(number, *span)


def _letters(acronym: str) -> str:
    return re.sub(r"[.&]|s$", "", acronym).lower()


def _is_phrase(words: list[Word]) -> bool:
    ends = words[0].tag + words[-1].tag
    return all(word.tag != "." for word in words) and set(ends).isdisjoint(FUNCTION_TAGS)


def _initials(words: list[Word]) -> str:
    content = (word.lower for word in words if word.tag not in FUNCTION_TAGS)
    return "".join(part[:1] for word in content for part in word.split("-"))


def _spells(letters: str, words: list[Word]) -> bool:
    """Tell whether the letters occur in order, as DNA's do in "deoxyribonucleic acid"."""
    text = " ".join(word.lower for word in words)
    rest = iter(text)
    starts = text[0] == letters[0] or text.startswith("e" + letters[0])
    return starts and words[-1].lower[0] in letters and all(letter in rest for letter in letters)
