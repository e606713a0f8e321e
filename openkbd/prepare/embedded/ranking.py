"""Which terms matter most in a document, and which of them deserve a page."""

import math
from typing import NamedTuple

from openkbd.kb.digest import MAX_WEIGHT
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import is_listed, singular
from openkbd.prepare.embedded.evidence import find_definition, is_stressed
from openkbd.prepare.embedded.words import ENGLISH, NAMES

NOTE_CHARS = 700
SHORT_CHARS = 4000
_LENGTH_FACTOR = (0, 1, 4, 4.5, 3)


class Standing(NamedTuple):
    """What a document does to show that a term is one of its subjects."""

    uses: int  # on its own
    all_uses: int  # within longer phrases too
    in_title: bool
    in_heading: bool
    stressed: bool
    definition: int | None

    @property
    def weight(self) -> int:
        points = (self.uses + self.all_uses) / 2 + 20 * self.in_title + 5 * self.in_heading
        points += 5 * self.stressed + 10 * (self.definition is not None)
        return round(MAX_WEIGHT * points / (points + 20))


def assess(document: Document, term: Candidate) -> Standing:
    sentences = document.sentences
    in_title = in_heading = stressed = False
    for mention in term.mentions:
        sentence = sentences[mention.sentence]
        # With no title, a note's subject is what it opens with.
        opens_note = document.chars < NOTE_CHARS and mention.start < 2 and len(term.words) > 1
        in_title |= mention.sentence == 0 and (bool(document.title) or opens_note)
        in_heading |= sentence.kind is Kind.HEADING
        stressed |= is_stressed(sentence, mention)
    uses = len(term.mentions)
    definition = find_definition(document, term)
    return Standing(uses, uses + len(term.nested), in_title, in_heading, stressed, definition)


def concept_score(document: Document, phrase: Candidate) -> float:
    """Frequent, early and specific phrases come first."""
    length = len(phrase.words)
    if length == 1:
        length += (
            "-" in phrase.words[0].text
            or len(phrase.words[0].text) > 3 * (not document.language.space) > 0
        )
    first = min(phrase.mentions[:1] + phrase.nested[:1]).sentence
    count = len(phrase.mentions) + len(phrase.nested) * (P["n1"] if length == 1 else P["n2"])
    score = count ** P["pow"] * (1 + P["pos"] / (1 + first / P["half"])) * P["len"][min(length, 4)]
    if first == 0 and document.title:
        score *= P["title"]
    if phrase.aliases:
        score *= P["alias"]
    if _is_vague(phrase):
        score *= P["vague"] * (0.3 if length == 1 else 1)
    elif all(map(is_listed, phrase.words)):
        score *= P["common1"] if length == 1 else P["common2"]
    return score


P = {
    "n1": 0.2,
    "n2": 0.6,
    "pow": 1,
    "pos": 2,
    "half": 4,
    "len": _LENGTH_FACTOR,
    "title": 1.3,
    "alias": 1.2,
    "vague": 0.6,
    "common1": 0.4,
    "common2": 0.8,
}


def entity_score(entity: Candidate) -> float:
    score = len(entity.mentions) * (1 + 1 / (1 + entity.mentions[0].sentence / 3))
    if _is_description(entity):
        return score * 0.3
    return score * (1.5 if entity.type != "other" else 1) * (1.3 if len(entity.words) > 1 else 1)


def page_quota(document: Document) -> int:
    """Return how many concepts, and how many entities, may count towards pages."""
    return min(40, 4 + round(2.5 * math.sqrt(document.chars / 1000)))


def concept_deserves_page(document: Document, phrase: Candidate, standing: Standing) -> bool:
    uses, all_uses, in_title, in_heading, stressed, definition = standing
    words = phrase.words
    is_short = document.chars < SHORT_CHARS
    is_introduced = bool(phrase.aliases) or (stressed and definition is not None)
    if is_introduced and all_uses > 1 and not (len(words) == 1 and _is_vague(phrase)):
        return True
    if _is_vague(phrase) or words[0].lower in NAMES["peoples"]:
        return in_title and all_uses > 2 and len(words) > 1
    if len(words) > 1:
        if in_title and (is_short or all_uses > 1):
            return True
        if all(map(is_listed, words)) and not is_short:
            return uses >= 2 and all_uses >= 4 - (in_heading or stressed)
        return all_uses >= (2 if is_short or in_heading or stressed else 3) and (
            uses > 0 or is_short
        )
    is_note = document.chars < NOTE_CHARS
    if is_listed(words[0]) or words[0].tag == "G":
        return in_title and uses >= (2 if is_note else 4) and words[0].tag != "G"
    if in_title or definition is not None:
        return is_note or all_uses > 1
    needed = (
        2 if is_note else 3 if is_short or in_heading or stressed else 4 + document.chars // 8000
    )
    return uses >= min(needed, 12)


def entity_deserves_page(document: Document, entity: Candidate, standing: Standing) -> bool:
    if _is_description(entity):
        return False
    is_short = document.chars < SHORT_CHARS
    if standing.in_title or standing.definition is not None or entity.aliases:
        return True
    if len(entity.words) > 1:
        return standing.uses > 1 or is_short or entity.type != "other"
    if entity.type != "other":
        return standing.uses > 1 or (is_short and entity.type == "place")
    return standing.uses >= (2 if is_short else 3)


def _is_vague(phrase: Candidate) -> bool:
    return singular(phrase.words[-1].lower) in ENGLISH["vague nouns"]


def _is_description(entity: Candidate) -> bool:
    """Tell "French", "the Committee" or a bare first name from a name that stands on its own."""
    last = entity.words[-1]
    if singular(last.lower) in NAMES["peoples"] and entity.type != "place":
        return True
    if len(entity.words) > 1 or entity.type == "place":
        return False
    return last.lower in NAMES["given names"] or (is_listed(last) and not last.text.isupper())
