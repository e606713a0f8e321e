"""Mentions of names to entities: one for each thing named, typed where the evidence is good."""

from collections import defaultdict

from openkbd.prepare.embedded.candidates import Candidate, Mention, key_of
from openkbd.prepare.embedded.capitals import is_company_form, is_initial, is_title
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.english import singular
from openkbd.prepare.embedded.german_names import is_adjective
from openkbd.prepare.embedded.tokens import Word, join
from openkbd.prepare.embedded.words import NAMES

_PLACE_PREFIXES = ("lake", "mount", "mt.", "cape", "port", "fort", "gulf", "isle", "river", "san")
# By key: the names that initials alone would not match.
_USUAL_NAMES = {"usa": "unitedstate", "unitedstateofamerica": "unitedstate", "ussr": "sovietunion"}
_HEADS = NAMES["organization"] | NAMES["place"] | NAMES["event"]
_PERSONAL = ("said", "says", "who", "wrote", "married", "died")


def group_names(document: Document, mentions: list[Mention]) -> dict[str, Candidate]:
    entities: dict[str, Candidate] = {}
    for mention in mentions:
        words = document.sentences[mention.sentence].words[mention.start : mention.end]
        entities.setdefault(key_of(words), Candidate(words)).mentions.append(mention)
    for entity in entities.values():
        entity.name = _usual_spelling(document, entity)
        entity.type = _type(document, entity)
    _merge_variants(entities)
    _merge_people(document, entities)
    for entity in entities.values():
        if entity.type == "person" and document.language.code == "en":
            _set_aside_eponyms(document, entity)
    return entities


def proper_words(entities: dict[str, Candidate]) -> set[str]:
    """Return the stems of the words that keep their capital inside a phrase."""
    names = (e for e in entities.values() if len(e.words) == 1 or e.type == "person")
    return {entity.words[-1].stem for entity in names}


def spell(words: list[Word]) -> str:
    return join([word.text for word in words])


def _usual_spelling(document: Document, entity: Candidate) -> str:
    uses = [spell(document.sentences[n].words[start:end]) for n, start, end in entity.mentions[:20]]
    inflects = document.language.capitalises_nouns  # then the shortest form is the plainest
    name = max(uses, key=lambda name: (not name.isupper(), -len(name) * inflects, uses.count(name)))
    if inflects and len(entity.words) == 2 and is_adjective(entity.words[0], entity.words[1]):
        return join(document.language.base_form(name.split()))
    return singular(name) if name[:-1].isupper() else name


def _type(document: Document, entity: Candidate) -> str:
    words = entity.words
    if words[0].name_type:
        return words[0].name_type
    if entity.name.lower() in NAMES["places"]:
        return "place"
    if len(words) > 1:
        # The head of "Bank of England" comes before its preposition.
        end = next((i for i, word in enumerate(words) if i and word.tag in "PL"), len(words))
        head = next((word.lower for word in words[end - 1 :: -1] if not word.text.isupper()), "")
        if words[-1].stem in NAMES["legal forms"] or is_company_form(words[-1]):
            return "organization"
        if document.language.code != "en" and words[0].lower in _HEADS:
            head = words[0].lower  # as in "Universität Kiel" and "Banco Central"
        for kind in ("organization", "place", "event", "work"):
            if head in NAMES[kind]:
                return kind
        if words[0].lower in _PLACE_PREFIXES:
            return "place"
        has_initial = any(
            is_initial(word) and word.lower not in NAMES["places"] for word in words[:-1]
        )
        if _could_be_person(words) and (words[0].lower in NAMES["given names"] or has_initial):
            return "other" if singular(head) in NAMES["event"] else "person"
    for number, start, end in entity.mentions[:20]:
        around = document.sentences[number].words
        before = [word.lower for word in around[max(0, start - 2) : start]]
        after = [word.lower for word in around[end : end + 2] if word.text != ","]
        if _could_be_person(words) and "the" not in before[-1:]:
            title = around[start - 1]
            if start and (title.tag == "H" or (title.capital and is_title(title))):
                return "other" if _is_also_a_place(document, entity) else "person"
            if len(words) > 1 and after and after[0] in _PERSONAL and not words[-1].listed:
                return "person"
        if before[1:] == ["of"] and before[0] in ("city", "town", "village", "island", "province"):
            return "place"
    return "other"


def _could_be_person(words: list[Word]) -> bool:
    return (
        len(words) <= 4
        and words[-1].lower not in NAMES["peoples"]
        and (len(words) == 1 or len(words[-1].text) > 1)
        and not (len(words[-1].text) > 3 and words[-1].text.isupper())
        and all(word.text[0].isupper() or word.lower in NAMES["particles"] for word in words)
    )


def _merge_variants(entities: dict[str, Candidate]) -> None:
    """Fold "Acme Inc" into "Acme", "Acme" into "Acme GmbH", and "USA" into its usual name."""
    for key, entity in list(entities.items()):
        if len(entity.words) > 1 and is_company_form(entity.words[-1]):
            short = key_of(entity.words[:-1]).rstrip(",")
            if short in entities and entities[short].type not in ("person", "place"):
                entity.absorb(entities.pop(short))
            continue
        if entity.words[-1].stem in NAMES["legal forms"]:
            usual = entities.get(key_of(entity.words[:-1]))
        else:
            usual = entities.get(_USUAL_NAMES.get(key, ""))
        if usual and key in entities:
            usual.absorb(entities.pop(key))
            usual.type = entity.type


def _merge_people(document: Document, entities: dict[str, Candidate]) -> None:
    """Fold "Curie" and "Marie S. Curie" into "Marie Curie", unless there are two Curies."""
    by_surname: dict[str, list[str]] = defaultdict(list)
    for key, entity in entities.items():
        if len(entity.words) > 1 and (entity.type == "person" or _is_full_name(entity, entities)):
            by_surname[entity.words[-1].stem].append(key)
    for surname, keys in by_surname.items():
        if len({entities[key].words[0].lower for key in keys}) > 1:
            continue
        shortest, *others = sorted(keys, key=len)
        person = entities[shortest]
        alone = entities.get(surname)
        if (
            alone
            and alone.type != "place"
            and alone.name.lower() == person.words[-1].lower
            and not _may_be_another(document, alone, person)
        ):
            others.append(surname)
        for other in map(entities.pop, others):
            person.absorb(other)
            person.type = "person" if other.type == "person" else person.type


def _may_be_another(document: Document, surname: Candidate, person: Candidate) -> bool:
    """A passing "Ann Lee" may be the wife of the "Governor Lee" whom the document speaks of."""

    def with_office(entity: Candidate) -> int:
        before = (
            document.sentences[n].words[start - 1] for n, start, _ in entity.mentions if start
        )
        titles = (word for word in before if word.capital and is_title(word))
        return sum(word.lower.rstrip(".") not in NAMES["courtesies"] for word in titles)

    holds_office = not with_office(person) and with_office(surname) >= len(person.mentions)
    return holds_office or _is_also_a_place(document, surname)


def _is_also_a_place(document: Document, name: Candidate) -> bool:
    """Things happen "in Darwin", but hardly in a person."""
    for number, start, end in name.mentions[:20]:
        sentence = document.sentences[number]
        if end - start == 1 and start and sentence.words[start - 1].lower == "in":
            following = sentence.words[end].lower if end < len(sentence.words) else "."
            if following in (",", ".", "and", "to", "that"):
                return True
    return False


def _is_full_name(entity: Candidate, entities: dict[str, Candidate]) -> bool:
    """Tell whether an untyped name is introduced in full, and later called by its last word."""
    words = entity.words
    alone = entities.get(words[-1].stem)
    return (
        entity.type == "other"
        and _could_be_person(words)
        and alone is not None
        and entity.mentions[0] < alone.mentions[0]
        and words[0].stem not in entities
        and words[0].lower not in NAMES["peoples"]
        and all(w.text.istitle() and w.tag != "." and not w.listed for w in (words[0], words[-1]))
    )


def _set_aside_eponyms(document: Document, person: Candidate) -> None:
    """A sentence about "the Fourier transform" says little of Joseph Fourier."""
    own: list[Mention] = []
    eponyms: list[Mention] = []
    for mention in person.mentions:
        following = document.sentences[mention.sentence].tags[mention.end : mention.end + 1]
        is_eponym = mention.end - mention.start == 1 and following in ("N", "X", "s")
        (eponyms if is_eponym else own).append(mention)
    if own:
        person.mentions, person.nested = own, eponyms
