"""A document's digest from a model: one call, or one for each part and one to join them."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from openkbd.kb.digest import IMAGE_SCHEME, MAX_WEIGHT, Converted, Digest, Quote, Term
from openkbd.llm.metadata import metadata_line
from openkbd.llm.model import Model, Pay
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.llm.question import BadReply, Question, plain, record, several, string
from openkbd.llm.split import Part, split
from openkbd.text.markdown import opening_title
from openkbd.text.terms import term_key
from openkbd.text.tokens import bulk, cut_to

T = TypeVar("T")

NAME, SENTENCE, SUMMARY = 80, 300, 1200  # characters
POINTS, TERMS, FACTS = 5, 6, 2  # in one reply
MOST_POINTS, MOST_TERMS = 12, 60  # in the digest of a long document

_GIST = {"title": string(120), "description": string(SENTENCE), "summary": string(SUMMARY)}
_GIST_TASK = (
    "its `title`; a `description` of one sentence that says what this document is (for a letter or "
    "an invoice: who, what, when, and the total); a `summary` of one paragraph"
)
_TASK = (
    f"Read the document below, and give {_GIST_TASK}; up to {POINTS} `key_points`; and up to "
    f"{TERMS} `concepts` and {TERMS} `entities`, the most important first. A concept is an idea "
    "that deserves a page. An entity is a named thing, with a `type` from: {types}. Give each "
    f'its usual short `name`, a `definition` if the text has one (or else ""), and up to '
    f"{FACTS} `facts`. Each is a whole sentence that names its subject."
)
_REMINDER = "Now give the title, description, summary, key_points, concepts and entities, as JSON."
_JOIN_TASK = f"Below are summaries of the parts of one document. Give {_GIST_TASK}, for the whole."
_JOIN_REMINDER = "Now give the title, description and summary, as JSON. The last part counts too."
_IMAGE = re.compile(rf"\({IMAGE_SCHEME}[^)]*\)")


class _Gist(Struct):
    title: str
    description: str
    summary: str


class _Term(Struct):
    name: str
    facts: list[str]
    definition: str | None = None
    type: str = ""


class _Reply(_Gist):
    key_points: list[str]
    concepts: list[_Term]
    entities: list[_Term]


def compile_digest(model: Model, converted: Converted, pay: Pay) -> Digest:
    prompt_settings = model.prompt_settings
    parts = split(_IMAGE.sub("", converted.markdown), prompt_settings.room)
    header = metadata_line(converted)
    digests = _ask_all(model, [_about(prompt_settings, header, part) for part in parts], pay)
    digest = digests[0]
    if len(digests) > 1:
        digest = replace(
            _join_gists(model, header, digests, pay),
            summary=tuple(_take_turns([d.summary for d in digests], MOST_POINTS, in_order=True)),
            concepts=_join_terms([d.concepts for d in digests]),
            entities=_join_terms([d.entities for d in digests]),
        )
    own_title = converted.title or plain(opening_title(converted.markdown), 200)
    return replace(digest, title=own_title or digest.title)


def _ask_all(model: Model, questions: list[Question[T]], pay: Pay) -> list[T]:
    if len(questions) == 1:
        return [model.ask(questions[0], pay)]
    futures = [model.subtasks.submit(functools.partial(model.ask, q, pay)) for q in questions]
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def _about(prompt_settings: PromptSettings, header: str, part: Part) -> Question[Digest]:
    said = {"definition": string(SENTENCE), "facts": several(string(SENTENCE), FACTS)}
    kind = {"type": "string", "enum": list(prompt_settings.entity_types)}
    schema = record(
        **_GIST,
        key_points=several(string(SENTENCE), POINTS),
        concepts=several(record(name=string(NAME), **said), TERMS),
        entities=several(record(name=string(NAME), type=kind, **said), TERMS),
    )

    def read(value: Any) -> Digest:
        reply = msgspec.convert(value, _Reply)
        return replace(
            _read_gist(prompt_settings, value),
            summary=_quotes(reply.key_points, part.place)[:POINTS],
            concepts=_terms(reply.concepts, part.place, ()),
            entities=_terms(reply.entities, part.place, prompt_settings.entity_types),
        )

    task = _TASK.format(types=", ".join(prompt_settings.entity_types))
    return Question(prompt_settings, task, header + part.text, _REMINDER, schema, read)


def _read_gist(prompt_settings: PromptSettings, value: Any) -> Digest:
    gist = msgspec.convert(value, _Gist)
    if not (abstract := plain(gist.summary, SUMMARY)):
        raise BadReply("had an empty summary")
    description = plain(gist.description, SENTENCE) or plain(abstract, SENTENCE)
    return Digest(prompt_settings.compiler, plain(gist.title, 120), description, abstract=abstract)


def _quotes(sentences: list[str], place: str) -> tuple[Quote, ...]:
    texts = dict.fromkeys(plain(sentence, SENTENCE) for sentence in sentences)
    return tuple(Quote(text, place) for text in texts if text)


def _terms(said: list[_Term], place: str, types: tuple[str, ...]) -> tuple[Term, ...]:
    terms = []
    for position, term in enumerate(said[:TERMS]):
        definition = plain(term.definition or "", SENTENCE)
        quotes = [quote for quote in _quotes(term.facts, place) if quote.text != definition][:FACTS]
        if definition:
            quotes.insert(0, Quote(definition, place, defines=True))
        kind = term.type.lower() if term.type.lower() in types else "other" if types else ""
        if term_key(name := plain(term.name, NAME)):
            terms.append(Term(name, MAX_WEIGHT * 6 // (8 + 2 * position), tuple(quotes), kind))
    return tuple(terms)


def _join_gists(model: Model, header: str, digests: list[Digest], pay: Pay) -> Digest:
    """Join summaries in rounds, as many at a time as fit."""
    prompt_settings = model.prompt_settings
    read = functools.partial(_read_gist, prompt_settings)
    while len(digests) > 1:
        questions = [
            Question(
                prompt_settings,
                _JOIN_TASK,
                header + material,
                _JOIN_REMINDER,
                record(**_GIST),
                read,
            )
            for material in _batches([digest.abstract for digest in digests], prompt_settings.room)
        ]
        digests = _ask_all(model, questions, pay)
    return digests[0]


def _batches(texts: list[str], room: int) -> Iterator[str]:
    batch = ""
    for text in texts:
        line = cut_to(text, room // 2 - 6) + "\n\n"  # two always fit, so each round gains
        if bulk(batch + line) > room:
            yield batch.strip()
            batch = ""
        batch += line
    yield batch.strip()


def _join_terms(by_part: list[tuple[Term, ...]]) -> tuple[Term, ...]:
    found: dict[str, list[Term]] = {}
    for term in itertools.chain.from_iterable(by_part):
        found.setdefault(term_key(term.name), []).append(term)
    keys = [[term_key(term.name) for term in terms] for terms in by_part]
    recurring = sorted(found, key=lambda key: -len(found[key]))[:TERMS]
    chosen = dict.fromkeys([*recurring, *_take_turns(keys, MOST_TERMS - TERMS, in_order=False)])
    terms = [_join_term(found[key]) for key in chosen]
    return tuple(sorted(terms, key=lambda term: -term.weight))


def _join_term(sightings: list[Term]) -> Term:
    quotes = [quote for term in sightings for quote in term.quotes]
    definition = [quote for quote in quotes if quote.defines][:1]
    facts = list({quote.text: quote for quote in quotes if not quote.defines}.values())
    weight = min(MAX_WEIGHT, max(term.weight for term in sightings) + 50 * (len(sightings) - 1))
    return replace(sightings[0], weight=weight, quotes=(*definition, *_spread(facts, FACTS + 1)))


def _take_turns(by_part: Sequence[Sequence[T]], most: int, *, in_order: bool) -> list[T]:
    """Take each part's best, then each part's second best, and so on."""
    parts = _spread([items for items in by_part if items], most)
    places = [(rank, part) for part, items in enumerate(parts) for rank in range(len(items))]
    places = sorted(places)[:most]
    if in_order:
        places.sort(key=lambda place: place[1])
    return list(dict.fromkeys(parts[part][rank] for rank, part in places))


def _spread(items: list[T], most: int) -> list[T]:
    """Choose evenly, the first and the last included."""
    if len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]
