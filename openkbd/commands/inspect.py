"""Digesting files for a person to look at, with no owner and no change to any wiki."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from openkbd.errors import OpenkbdError
from openkbd.kb.digest import Digest, Metadata
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.records import Member
from openkbd.kb.settings import load_settings
from openkbd.llm.digest import compile_digest
from openkbd.llm.model import Model
from openkbd.prepare.containers import is_supported
from openkbd.prepare.convert import is_photo
from openkbd.prepare.document import Inspected, inspect
from openkbd.prepare.ignore import Rules
from openkbd.prepare.job import Job
from openkbd.scan.members import split


class Concept(Struct, frozen=True):
    name: str
    aliases: tuple[str, ...]


class Entity(Struct, frozen=True):
    name: str
    type: str
    aliases: tuple[str, ...]


class Inspection(Metadata, frozen=True, omit_defaults=False):
    path: str
    title: str
    summary: str  # a model's abstract, or else the key points
    key_points: list[str]
    concepts: list[Concept]
    entities: list[Entity]


class Failure(Struct, frozen=True):
    path: str
    reason: str


def inspector(
    layout: Layout | None, **flags: Any
) -> Callable[[str], Iterator[Inspection | Failure]]:
    """A knowledge base lends its settings, its keys and its cache of replies."""
    settings, read = load_settings(layout, **flags), inspect
    if settings.model and settings.has_model:
        model = Model(settings.model, settings, layout)
        compiler = functools.partial(compile_digest, model, pay=lambda tokens: None)
        read = functools.partial(inspect, compiler=compiler)
    return lambda path: _with_members(_job(os.fsencode(path)), read)


def _job(path: bytes) -> Job:
    file, names = split(root := Layout("/"), path)
    way = [Member(name, 0) for name in names]
    return Job(path, None, 0, file=root.absolute(file) if way else None, way=way)


def _with_members(job: Job, read: Callable[[Job], Inspected]) -> Iterator[Inspection | Failure]:
    path = os.fsdecode(job.path)
    try:
        digest, members, error, metadata = read(job)
    except OpenkbdError as failure:
        digest, members, error, metadata = Inspected(None, [], str(failure))
    if error:
        yield Failure(path, error)
    elif digest:
        yield _inspection(path, digest, metadata)
    for member in filter(_is_document, members):
        way, inner = [*job.way, member], job.path + INSIDE + member.name
        yield from _with_members(replace(job, path=inner, file=job.file or job.path, way=way), read)


def _is_document(member: Member) -> bool:
    *folders, name = member.name.split(b"/")
    is_junk = any(Rules().ignores(folder, folder, is_folder=True) for folder in folders)
    is_junk |= Rules().ignores(name, name, is_folder=False) or member.is_link
    return is_supported(name) and not (is_junk or is_photo(os.fsdecode(name)))


def _inspection(path: str, digest: Digest, metadata: Metadata) -> Inspection:
    points = [quote.text for quote in digest.summary]
    return Inspection(
        *(path, digest.title, digest.abstract or " ".join(points), points),
        concepts=[Concept(term.name, term.aliases) for term in digest.concepts],
        entities=[Entity(term.name, term.type, term.aliases) for term in digest.entities],
        **metadata.metadata(),
    )
