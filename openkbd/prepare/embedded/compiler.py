"""The steps from a document to its digest."""

import heapq
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from openkbd.kb.digest import EMBEDDED, Converted, Digest, Term
from openkbd.prepare.embedded.acronyms import merge_acronyms
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.document import Document, read_document
from openkbd.prepare.embedded.entities import group_names, proper_words
from openkbd.prepare.embedded.everyday import is_everyday
from openkbd.prepare.embedded.evidence import choose_quotes, readability
from openkbd.prepare.embedded.german_names import find_german_names
from openkbd.prepare.embedded.names import NameFinder
from openkbd.prepare.embedded.phrases import (
    complete_phrase,
    find_phrases,
    mark_padding,
    name_phrase,
)
from openkbd.prepare.embedded.ranking import concept_score, entity_score, is_recurring_word
from openkbd.prepare.embedded.runners_up import runners_up
from openkbd.prepare.embedded.summary import summarise
from openkbd.prepare.embedded.weight import TermWeight, assess, deserves_page, page_quota
from openkbd.text.terms import term_key

MIN_CONCEPTS = 12
MAX_CONCEPTS = 50
MAX_ENTITIES = 100
MAX_NAME_CHARS = 100
MAX_ALIASES = 5


class _Choice(Struct, frozen=True):
    candidate: Candidate
    assessed: TermWeight
    has_page: bool


def compile_digest(converted: Converted) -> Digest:
    """Return the title, key sentences, concepts and entities of one document."""
    document = read_document(converted)
    phrases, names, ranked, proper = _candidates(document)
    taken: set[str] = set()
    entities = list(_choose(document, names, taken))
    concepts = list(_choose(document, phrases, taken))

    scores = list(map(readability, document.sentences))
    main = [choice for choice in concepts + entities if choice.has_page] or concepts[:5]
    description, summary = summarise(
        converted,
        document,
        [(choice.candidate, choice.assessed.weight) for choice in main],
        {choice.assessed.definition for choice in main if choice.assessed.definition is not None},
        scores,
    )
    own = {term_key(choice.candidate.name) for choice in concepts + entities if choice.has_page}
    return Digest(
        EMBEDDED,
        document.title,
        description,
        summary,
        tuple(_term(document, choice, scores) for choice in concepts),
        tuple(_term(document, choice, scores) for choice in entities),
        runners_up=runners_up(document, ranked, proper, own, scores),
    )


def _candidates(
    document: Document,
) -> tuple[list[Candidate], list[Candidate], list[Candidate], set[str]]:
    """Return the best phrases and names, named and in order; all phrases; and the proper words."""
    is_german = document.language.capitalises_nouns
    mentions = find_german_names(document) if is_german else NameFinder(document).find()
    entities = group_names(document, mentions)
    proper = proper_words(entities)
    phrases = find_phrases(document, mentions)
    merge_acronyms(document, entities, phrases)
    # A term written both with and without capitals is what it more often is.
    for key in [key for key in entities if key in phrases]:
        if len(entities[key].mentions) > len(phrases[key].mentions):
            entities[key].absorb(phrases.pop(key), as_alias=False)
        else:
            phrases[key].absorb(entities.pop(key), as_alias=False)
    limit = min(MAX_CONCEPTS, MIN_CONCEPTS + document.chars // 700)
    ranked = sorted(phrases.values(), key=partial(concept_score, document), reverse=True)
    # Single words rank low as keyphrases, yet a recurring one may deserve a page.
    best = ranked[:limit] + [p for p in ranked[limit : 2 * limit] if is_recurring_word(p)]
    terms = phrases | entities
    for phrase in best:
        mark_padding(phrase, terms)
        complete_phrase(document, phrase)
        phrase.name = name_phrase(document, phrase, proper)
    return best, heapq.nlargest(MAX_ENTITIES, entities.values(), key=entity_score), ranked, proper


def _choose(document: Document, candidates: list[Candidate], taken: set[str]) -> Iterator[_Choice]:
    quota = page_quota(document)
    for candidate in candidates:
        key = term_key(candidate.name)
        if key and key not in taken and len(candidate.name) <= MAX_NAME_CHARS:
            taken.add(key)
            assessed = assess(document, candidate)
            has_page = quota > 0 and deserves_page(document, candidate, assessed)
            quota -= has_page
            yield _Choice(candidate, assessed, has_page)


def _term(document: Document, choice: _Choice, scores: list[float]) -> Term:
    candidate, assessed = choice.candidate, choice.assessed
    return Term(
        candidate.name,
        assessed.weight,
        choose_quotes(document, candidate, assessed.definition, scores) if choice.has_page else (),
        candidate.type,
        tuple(dict.fromkeys(candidate.aliases))[:MAX_ALIASES],
        incidental=not choice.has_page,
        everyday=is_everyday(document, candidate),
    )
