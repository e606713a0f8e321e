"""Which English terms are ordinary language, so that using one says little about a document."""

import re

from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.capitals import opens
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import singular
from openkbd.prepare.embedded.tokens import Word
from openkbd.prepare.embedded.weight import SHORT_CHARS
from openkbd.prepare.embedded.words import ENGLISH

_ROOTS = frozenset().union(
    *(ENGLISH[kind] for kind in ("verbs", "nouns or verbs", "common nouns", "vague nouns")),
    *(ENGLISH[kind] for kind in ("familiar nouns", "adjectives", "weak modifiers")),
)
_ENDING = re.compile(r"(?:[eo]r|ity|ness|ed|al|ive|age|[ae]nc[ey])$")
_OF_AN_ACTION = ("ion", "ing", "ment")
_OF_DEGREE = re.compile(r"(?:high|low|large|small|fast|slow|strong|weak|long|short)\b")
_SHORT_WORD_CHARS = 5  # the commonest words are the shortest
_CLICKS = frozenset(("select", "click", "tap", "press"))
_MODALS = frozenset(("can", "cannot", "may", "must", "should", "will"))
_DIRECTIONS = frozenset(("to", "up", "down", "between", "through"))
_OBJECTS = frozenset(("a", "an", "the", "all", "any", "each", "your", "it", "them"))


def is_everyday(document: Document, term: Candidate) -> bool:
    """Tell "sender", "state change" and "high probability" from "quorum" and "vector clock".

    A short text has no room for passing remarks, so none of its phrases is one.
    """
    if document.language.code != "en" or term.aliases:
        return False
    first, last = term.words[0], term.words[-1]
    if len(term.words) == 1 and term.type in ("", "other") and _is_command(document, term):
        return True
    if term.type:  # the start of a title, such as "Adding Maps"
        return term.type == "other" and first.tag in "GVW"
    if len(term.words) == 1:
        return len(singular(first.lower)) <= _SHORT_WORD_CHARS or _is_familiar(first)
    if _OF_DEGREE.match(first.lower) and document.chars >= SHORT_CHARS:
        return True
    if "-" in first.lower or document.chars < SHORT_CHARS:  # a coined modifier makes it special
        return False
    is_qualified = term.name[:1].isupper() or _is_familiar(first)  # "Java string", "file string"
    return last.listed or (is_qualified and _is_familiar(last))


def _is_command(document: Document, term: Candidate) -> bool:
    """Instructions are full of verbs that no list has, as in "Scroll down" and "select Browse"."""
    uses = [(document.sentences[at.sentence].words, at.start) for at in term.mentions]
    return 3 * sum(_is_order(words, index) for words, index in uses) >= max(1, len(uses))


def _is_order(words: list[Word], index: int) -> bool:
    word, before = words[index], words[index - 1].lower if index else ""
    after = words[index + 1].lower if index + 1 < len(words) else ""
    if not word.text[1:].islower():
        return False
    if opens(words, index):
        return after in _OBJECTS or after in _DIRECTIONS
    if word.capital:
        return before in _CLICKS
    return before in _MODALS or (before == "to" and (after in _OBJECTS or after in _DIRECTIONS))


def _is_familiar(word: Word) -> bool:
    root = _ENDING.sub("", noun := singular(word.lower))
    is_known = word.listed or not _ROOTS.isdisjoint((noun, root, f"{root}e"))
    return is_known or noun.endswith(_OF_AN_ACTION)
