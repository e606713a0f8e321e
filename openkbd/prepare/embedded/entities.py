"""Mentions of names to entities: one for each thing named, typed where the evidence is good."""

from collections import Counter, defaultdict

from openkbd.prepare.embedded.candidates import Candidate, Mention, key_of
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import is_listed
from openkbd.prepare.embedded.names import is_title
from openkbd.prepare.embedded.tokens import Word
from openkbd.prepare.embedded.words import NAMES

_PLACE_PREFIXES = ("lake", "mount", "mt.", "cape", "port", "fort", "gulf", "isle", "river")
_PERSONAL = ("said", "says", "who", "wrote", "married", "died")


def group_names(document: Document, mentions: list[Mention]) -> dict[str, Candidate]:
    entities: dict[str, Candidate] = {}
    for mention in mentions:
        words = document.sentences[mention.sentence].words[mention.start : mention.end]
        key = key_of(words)
        entity = entities.get(key)
        if entity is None:
            entity = entities[key] = Candidate(words)
        entity.mentions.append(mention)
    for entity in entities.values():
        entity.name = _usual_spelling(document, entity)
        entity.type = _type(document, entity)
    _merge_people(entities)
    return entities


def spell(words: list[Word]) -> str:
    return " ".join([word.text for word in words]).replace(" 's", "'s").replace(" ’s", "’s")


def _usual_spelling(document: Document, entity: Candidate) -> str:
    spellings = Counter(
        spell(document.sentences[number].words[start:end])
        for number, start, end in entity.mentions[:20]
    )
    return max(spellings, key=lambda name: (not name.isupper(), spellings[name]))


def _type(document: Document, entity: Candidate) -> str:
    words = entity.words
    if words[0].name_type:
        return words[0].name_type
    if entity.name.lower() in NAMES["places"]:
        return "place"
    if len(words) > 1:
        # The head of "Bank of England" comes before its preposition.
        end = next((i for i, word in enumerate(words) if i and word.tag in "PL"), len(words))
        head = words[end - 1].lower
        for kind in ("organization", "place", "event", "work"):
            if head in NAMES[kind]:
                return kind
        if words[0].lower in _PLACE_PREFIXES:
            return "place"
        has_initial = any(len(word.text) == 2 and word.text[1] == "." for word in words[:-1])
        if _could_be_person(words) and (words[0].lower in NAMES["given names"] or has_initial):
            return "person"
    for number, start, end in entity.mentions[:20]:
        around = document.sentences[number].words
        before = [word.lower for word in around[max(0, start - 2) : start]]
        after = [word.lower for word in around[end : end + 2] if word.text != ","]
        if _could_be_person(words) and "the" not in before[-1:]:
            if start and around[start - 1].capital and is_title(around[start - 1]):
                return "person"
            if len(words) > 1 and after and after[0] in _PERSONAL and not is_listed(words[-1]):
                return "person"
        if before[1:] == ["of"] and before[0] in ("city", "town", "village", "island", "province"):
            return "place"
    return "other"


def _could_be_person(words: list[Word]) -> bool:
    return (
        len(words) <= 4
        and words[-1].lower not in NAMES["peoples"]
        and not (len(words[-1].text) > 3 and words[-1].text.isupper())
        and all(word.capital or word.lower in NAMES["particles"] for word in words)
    )


def _merge_people(entities: dict[str, Candidate]) -> None:
    """Fold "Curie" and "Marie S. Curie" into "Marie Curie", unless there are two Curies."""
    by_surname: dict[str, list[str]] = defaultdict(list)
    for key, entity in entities.items():
        words = entity.words
        is_untyped_name = entity.type == "other" and not any(map(is_listed, words))
        if (
            len(words) > 1
            and _could_be_person(words)
            and (entity.type == "person" or is_untyped_name)
        ):
            by_surname[words[-1].stem].append(key)
    for surname, keys in by_surname.items():
        if len({entities[key].words[0].lower for key in keys}) > 1:
            continue
        shortest, *longer = sorted(keys, key=len)
        person = entities[shortest]
        alone = entities.get(surname)
        if alone and alone.type != "place" and alone.words[-1].lower == person.words[-1].lower:
            longer.append(surname)
        for key in longer:
            other = entities.pop(key, None)
            if other:
                person.absorb(other)
                person.type = "person" if other.type == "person" else person.type
