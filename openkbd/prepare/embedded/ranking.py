"""The order of a document's terms, best first."""

import math

from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.capitals import is_title
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.evidence import is_stressed
from openkbd.prepare.embedded.words import NAMES

_LONGEST_SIMPLE_WORD = {"de": 9, "nl": 9, "ja": 3, "zh": 3}
_PEOPLES = NAMES["peoples"] | {f"{people}s" for people in NAMES["peoples"]}
_LENGTH_FACTORS = {1: 1.0, 2: 3.5, 3: 4.0}


def concept_score(document: Document, phrase: Candidate) -> float:
    """Frequent, early and specific phrases come first."""
    mentions, nested, sentences = phrase.mentions, phrase.nested, document.sentences
    length = _length(document, phrase)
    is_single = length == 1
    uses = len(mentions) + len(nested) * (0.1 if is_single else 0.5)
    first = (min(mentions[0], nested[0]) if mentions and nested else (mentions or nested)[0])[0]
    score = math.pow(uses, 0.8) * (1 + 3 / (1 + first / 5)) * _LENGTH_FACTORS.get(length, 3.0)
    for mention in mentions[:2]:
        if (sentence := sentences[mention[0]]).stressed and is_stressed(sentence, mention):
            score *= 2
            break
    if is_vague(phrase):
        return score * (0.2 if is_single else 0.6)
    if phrase.words[0].listed and all(word.listed for word in phrase.words):
        return score * (0.4 if is_single else 0.7)
    return score


def entity_score(entity: Candidate) -> float:
    score = len(entity.mentions) * (1 + 1 / (1 + entity.mentions[0].sentence / 3))
    if is_description(entity):
        return score * 0.3
    return score * (1.5 if entity.type != "other" else 1) * (1.3 if len(entity.words) > 1 else 1)


def is_recurring_word(phrase: Candidate) -> bool:
    return len(phrase.words) == 1 and phrase.all_uses > 1 and not phrase.words[0].listed


def _length(document: Document, phrase: Candidate) -> int:
    """Count words, taking a compound that is written as one for two."""
    if len(phrase.words) > 1:
        return len(phrase.words)
    text = phrase.words[0].text
    longest_simple = _LONGEST_SIMPLE_WORD.get(document.language.code, math.inf)
    return 1 + ("-" in text or len(text) > longest_simple)


def is_vague(phrase: Candidate) -> bool:
    head = phrase.words[-1]
    return head.vague or (head.capital and is_title(head))


def is_description(entity: Candidate) -> bool:
    """Tell "French", "the Committee" or a bare first name from a name that stands on its own."""
    last = entity.words[-1]
    if all(word.lower in _PEOPLES for word in entity.words):
        return True
    if len(entity.words) > 1 or entity.type == "place":
        return False
    return last.lower in NAMES["given names"] or (last.listed and not last.text.isupper())
