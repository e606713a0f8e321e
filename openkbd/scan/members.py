"""Paths of the form CONTAINER!/MEMBER, and what the catalog's listings say of them.

The owner never opens a container. A member is *known* while each container around it has the stamp
that it was listed at. Otherwise it is like a file in an unreadable folder: neither there nor gone.
"""

import os
from typing import NamedTuple

from msgspec.structs import replace

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.records import Member, Stamp
from openkbd.prepare.containers import is_container
from openkbd.prepare.job import Job


class Sighting(NamedTuple):
    member: Member | None
    is_gone: bool = False


def split(layout: Layout, path: bytes) -> tuple[bytes, list[bytes]]:
    """Return the key of the file on disk, and the names that lead from it to a member, if any."""
    if INSIDE not in path:
        return path, []
    file, *rest = layout.key(path).split(INSIDE)
    names: list[bytes] = []
    for part in rest:
        if names and not is_container(names[-1]):
            names[-1] += INSIDE + part
        elif names or (is_container(file) and not _is_on_disk(layout.absolute(file), part)):
            names.append(part)
        else:
            file += INSIDE + part
    return file, names


def is_member(layout: Layout, path: bytes) -> bool:
    return bool(split(layout, path)[1])


def inside_of(layout: Layout, container: bytes) -> bytes:
    """Return the absolute path that its members lie below, as in a folder."""
    return layout.absolute(container) + INSIDE[:-1]


def is_listed(catalog: Catalog, container: bytes, stamp: Stamp | None) -> bool:
    """A listing that was made within a tick of a change serves until the next scan renews it."""
    listed = catalog.members.listed_at(container)
    return bool(listed and stamp and listed in (stamp, (*stamp[:2], 0)))


def look_up(catalog: Catalog, file: bytes, stamp: Stamp | None, names: list[bytes]) -> Sighting:
    member = None
    for name in names:
        if not is_listed(catalog, file, stamp):
            return Sighting(None)
        if (member := catalog.members.get(file, name)) is None:
            return Sighting(None, is_gone=True)
        file, stamp = file + INSIDE + name, member.stamp
    return Sighting(member)


def last_listed(layout: Layout, catalog: Catalog, path: bytes) -> list[Member]:
    """Return the way to a member, as it last was. A step that was never listed has only a name."""
    container, names = split(layout, path)
    way = []
    for name in names:
        way.append(catalog.members.get(container, name) or Member(name, 0))
        container += INSIDE + name
    return way


def located(job: Job, layout: Layout, catalog: Catalog) -> Job:
    """Tell a worker how to get at the job's document, if that is a member."""
    if not (way := last_listed(layout, catalog, job.path)):
        return job
    return replace(job, file=layout.absolute(split(layout, job.path)[0]), way=way)


def documents_in(layout: Layout, catalog: Catalog, container: bytes) -> list[Document]:
    """Return the known documents among its members, at any depth."""
    below = catalog.documents.below(container + INSIDE) if is_container(container) else ()
    file = split(layout, container)[0]
    return [document for document in below if split(layout, document.path)[0] == file]


def _is_on_disk(container: bytes, part: bytes) -> bool:
    """A real folder may have the name that a container's inside has. Its files go first."""
    folder = container + INSIDE
    return os.path.isdir(folder) and any(
        os.path.lexists(folder + part + ending) for ending in (b"", INSIDE)
    )
