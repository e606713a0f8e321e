"""Digesting files for a person to look at, with no owner and no change to any wiki."""

import functools
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from openkbd.kb.digest import Digest
from openkbd.kb.layout import Layout
from openkbd.kb.settings import load_settings
from openkbd.llm.digest import compile_digest
from openkbd.llm.model import Model
from openkbd.prepare.document import inspect


class Concept(Struct, frozen=True):
    name: str
    aliases: tuple[str, ...]


class Entity(Struct, frozen=True):
    name: str
    type: str
    aliases: tuple[str, ...]


class Inspection(Struct, frozen=True):
    path: str
    title: str
    summary: str  # a model's abstract, or else the key points
    key_points: list[str]
    concepts: list[Concept]
    entities: list[Entity]


def inspector(layout: Layout | None, **flags: Any) -> Callable[[str], Inspection]:
    """A knowledge base lends its settings, its keys and its cache of replies."""
    settings, read = load_settings(layout, **flags), inspect
    if settings.model and settings.has_model:
        model = Model(settings.model, settings, layout)
        compiler = functools.partial(compile_digest, model, pay=lambda tokens: None)
        read = functools.partial(inspect, compiler=compiler)
    return lambda path: _inspection(path, read(path))


def _inspection(path: str, digest: Digest) -> Inspection:
    points = [quote.text for quote in digest.summary]
    return Inspection(
        *(path, digest.title, digest.abstract or " ".join(points), points),
        concepts=[Concept(term.name, term.aliases) for term in digest.concepts],
        entities=[Entity(term.name, term.type, term.aliases) for term in digest.entities],
    )
