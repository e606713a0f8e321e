"""How much a document has to say of a term, and whether that counts towards a page."""

import math
import re
from itertools import islice

from msgspec import Struct

from openkbd.kb.digest import MAX_WEIGHT
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.definitions import find_definition
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import is_listed
from openkbd.prepare.embedded.evidence import is_notice, is_stressed
from openkbd.prepare.embedded.ranking import is_description, is_vague
from openkbd.prepare.embedded.words import ENGLISH, NAMES

NOTE_CHARS = 700
SHORT_CHARS = 4000
_TECHNICAL_WORD_CHARS = 11
# One or two Latin or Greek letters or digits at a time.
_SYMBOLS = re.compile(
    r"(?:Let )?(?:(?:[\dA-Za-zÀ-ɏ\u02b0-\u03ff₀-₉][\u0300-\u036f]*+){1,2}(?:\.? |$))+"
)
_CAMEL_CASE = re.compile(r"([a-z]{2,})[A-Z]\w*")


class TermWeight(Struct, frozen=True):
    """What a document does to show that a term is one of its subjects."""

    uses: int  # on its own
    all_uses: int  # within longer phrases too
    in_title: bool
    in_heading: bool
    stressed: bool
    in_prose: bool  # rather than only in labels, lists and tables
    definition: int | None

    @property
    def weight(self) -> int:
        points = (self.uses + self.all_uses) / 2 + 20 * self.in_title + 5 * self.in_heading
        points += 5 * self.stressed + 10 * (self.definition is not None)
        return round(MAX_WEIGHT * points / (points + 20))


def assess(document: Document, term: Candidate) -> TermWeight:
    sentences = document.sentences
    in_title = in_heading = stressed = in_prose = False
    for mention in term.mentions:
        sentence = sentences[mention.sentence]
        if mention.sentence == 0:  # with no title, a note's subject is what it opens with
            opens_note = document.chars < NOTE_CHARS and mention.start < 2 and len(term.words) > 1
            in_title |= bool(document.title) or opens_note
        in_heading |= sentence.kind is Kind.HEADING
        stressed = stressed or (bool(sentence.stressed) and is_stressed(sentence, mention))
        in_prose |= sentence.is_whole
    uses = len(term.mentions)
    definition = find_definition(document, term)
    return TermWeight(uses, term.all_uses, in_title, in_heading, stressed, in_prose, definition)


def page_quota(document: Document) -> int:
    """Return how many concepts, and how many entities, may count towards pages."""
    return min(40, 9 + round(1.7 * math.sqrt(document.chars / 1000)))


def deserves_page(document: Document, term: Candidate, assessed: TermWeight) -> bool:
    is_subject = _entity_is_subject if term.type else _concept_is_subject
    return not _is_notation(term, assessed) and is_subject(document, term, assessed)


def _concept_is_subject(document: Document, phrase: Candidate, assessed: TermWeight) -> bool:
    is_introduced = bool(phrase.aliases) or (assessed.stressed and assessed.definition is not None)
    if len(phrase.words) == 1:
        is_taken_up = is_introduced and assessed.all_uses > 1
        return not is_vague(phrase) and (
            is_taken_up or _word_is_subject(document, phrase, assessed)
        )
    if is_vague(phrase) or phrase.words[0].lower in NAMES["peoples"]:
        is_specific = phrase.words[0].tag == "N" and phrase.name.islower()
        if is_specific and not phrase.words[0].listed and assessed.uses > 3:
            return True  # as "lookup table" is, though "table" is not
        return is_introduced or (assessed.in_title and assessed.all_uses > 2)
    return is_introduced or _phrase_is_subject(document, phrase, assessed)


def _phrase_is_subject(document: Document, phrase: Candidate, assessed: TermWeight) -> bool:
    if phrase.is_padded and not assessed.in_heading:
        return False
    if document.chars < SHORT_CHARS:
        return assessed.in_title or (assessed.all_uses > 1 and phrase.words[0].tag != "C")
    if assessed.in_title and assessed.all_uses > 1:
        return True
    if _is_instance(phrase):
        return assessed.in_heading and assessed.all_uses > 2
    needed = (
        3 + all(word.listed for word in phrase.words) - (assessed.in_heading or assessed.stressed)
    )
    return assessed.uses > 1 and assessed.all_uses >= needed


def _word_is_subject(document: Document, phrase: Candidate, assessed: TermWeight) -> bool:
    is_note = document.chars < NOTE_CHARS
    if phrase.words[0].listed:
        # An everyday word has to lead the title, not be a passing word in a long one.
        leads_title = len(document.sentences[0].words) <= 4 or Mention(0, 0, 1) in phrase.mentions
        return assessed.in_title and leads_title and assessed.uses >= (2 if is_note else 4)
    if assessed.in_title or assessed.definition is not None:
        return is_note or assessed.all_uses > 1
    is_short = document.chars < SHORT_CHARS
    if is_note or (is_short and len(phrase.name) >= _TECHNICAL_WORD_CHARS):
        needed, uses = 2, assessed.all_uses
    elif is_short or assessed.in_heading or assessed.stressed:
        needed, uses = 3, assessed.uses
    else:
        needed, uses = min(12, 4 + document.chars // 8000), assessed.uses
    return assessed.in_prose and uses >= needed


def _entity_is_subject(document: Document, entity: Candidate, assessed: TermWeight) -> bool:
    if is_description(entity):
        return assessed.in_title and assessed.uses > 2
    is_short = document.chars < SHORT_CHARS
    if assessed.in_title or assessed.definition is not None or entity.aliases:
        return True
    if not is_short and entity.type not in ("person", "organization"):
        # Addresses, headings and notices repeat a name, and say nothing of it.
        sentences = (document.sentences[mention.sentence] for mention in entity.mentions)
        prose = (s for s in sentences if s.is_whole and not is_notice(s))
        needed = 1 + (entity.type == "other" and len(entity.words) > 1)
        if len(list(islice(prose, needed))) < needed:
            return False
    if len(entity.words) > 1:
        return entity.type != "other" or assessed.in_prose
    if entity.type != "other":
        return assessed.uses > 1 or (is_short and entity.type == "place")
    return assessed.in_prose and assessed.uses >= (2 if is_short else 3)


def _is_notation(term: Candidate, assessed: TermWeight) -> bool:
    """Tell "x1", "Ai" and "lemma", which mean something else in each document, from terms."""
    if assessed.in_title or term.aliases or term.type not in ("", "other"):
        return False
    if term.name.lower() in ENGLISH["labels"]:
        return True
    if term.type and assessed.definition is None and len(term.words) == 1:
        word = term.words[0]
        if term.name.isupper():  # "REQUIRED" is only shouted
            if word.tag in "VEGW" or (word.tag == "A" and (word.listed or len(word.text) > 6)):
                return True
        elif camel := _CAMEL_CASE.fullmatch(term.name):  # "newValue", but not "macOS"
            return is_listed(camel[1], camel[1], "N")
    is_acronym = term.name.isalpha() and term.name.isupper() and assessed.uses > 3
    return not is_acronym and bool(_SYMBOLS.fullmatch(term.name))


def _is_instance(phrase: Candidate) -> bool:
    """Tell "the `main` function" and "a Python program" from ideas that hold a name."""
    first = phrase.name.split()[0]
    return phrase.words[0].tag == "C" or (first != first.lower() and phrase.words[-1].listed)
