"""Looking up a document's file, and the documents of a folder."""

import errno
import hashlib
import os
import stat
from collections.abc import Container, Iterable, Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.kb.inputs import inputs_stamp
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.records import Root, Stamp, stamp_of, trusted
from openkbd.prepare.containers import is_container
from openkbd.prepare.convert import MAX_FILE_BYTES
from openkbd.prepare.ignore import IgnoreFiles
from openkbd.scan.members import Sighting, is_listed, is_member, look_up, split
from openkbd.scan.pictures import current_inputs


def current_stamp(layout: Layout, catalog: Catalog, path: bytes) -> Stamp | None:
    if found := _sighting(layout, catalog, path):
        return found.member.stamp if found.member else None
    return _own_stamp(layout, path)


def _own_stamp(layout: Layout, path: bytes) -> Stamp | None:
    stamp = file_stamp(absolute := layout.absolute(path))
    return None if stamp is None or layout.is_former_name(absolute) else stamp


def file_stamp(absolute: bytes) -> Stamp | None:
    try:
        status = os.stat(absolute)
    except OSError:
        return None
    return stamp_of(status) if stat.S_ISREG(status.st_mode) else None


def exists(layout: Layout, path: bytes) -> bool:
    return os.path.exists(layout.absolute(path))


def is_gone(layout: Layout, catalog: Catalog, path: bytes, *, any_case: bool = False) -> bool:
    """A file that cannot be looked at is not gone. One that a folder has replaced is.

    So is one whose name has changed case, unless `any_case` will do, as it does for a link.
    """
    file, names = split(layout, path)
    try:
        status = os.stat(layout.absolute(file))
    except OSError as error:
        return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
    if not any_case and layout.is_former_name(layout.absolute(file)):
        return True
    is_file = stat.S_ISREG(status.st_mode)
    return not is_file or look_up(catalog, file, stamp_of(status), names).is_gone


def has_folder(layout: Layout, catalog: Catalog, folder: bytes) -> bool:
    """Say whether anything is at this absolute path, which may lie in a container."""
    file, names = split(layout, folder + b"/")
    if not names:
        return os.path.lexists(folder) and not layout.is_former_name(folder)
    container, inner = INSIDE.join([file, *names[:-1]]), names[-1].rstrip(b"/")
    if inner and is_listed(catalog, container, current_stamp(layout, catalog, container)):
        return catalog.members.has_folder(container, inner)
    return not is_gone(layout, catalog, container)


def _sighting(layout: Layout, catalog: Catalog, path: bytes) -> Sighting | None:
    """Return None if the path is no member's."""
    file, names = split(layout, path)
    return look_up(catalog, file, _own_stamp(layout, file), names) if names else None


def can_read(absolute: bytes) -> bool:
    try:
        with open(absolute, "rb", opener=lambda n, how: os.open(n, how | os.O_NONBLOCK)) as file:
            file.read(1)
    except OSError:
        return False
    return True


def content_of(layout: Layout, catalog: Catalog, path: bytes) -> tuple[bytes, Stamp] | None:
    """Return a file's hash, with a stamp from before the read."""
    if found := _sighting(layout, catalog, path):
        member = found.member
        return (member.hash, member.stamp) if member and member.hash else None
    return file_content(layout.absolute(path))


def file_content(absolute: bytes) -> tuple[bytes, Stamp] | None:
    if (stamp := file_stamp(absolute)) is None or stamp[0] > MAX_FILE_BYTES:
        return None
    stamp = trusted(stamp)
    try:
        with open(absolute, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest(), stamp
    except OSError:
        return None


def is_as_recorded(
    layout: Layout, catalog: Catalog, document: Document, stamp: Stamp | None
) -> bool:
    """Say whether nothing has changed that the document's last outcome rests on."""
    if document.stamp != stamp:
        return False
    lists_members = is_container(document.path) and document.settled not in ("failed", "removed")
    if lists_members and catalog.members.listed_at(document.path) not in (None, stamp):
        return False
    if document.settled == "duplicate":
        original = catalog.documents.publisher(document.hash or b"")
        if not (original and original.state == "missing"):
            return True
        if not is_gone(layout, catalog, original.path):
            return True
        return catalog.documents.copy_of(original.name or "") == document.path
    if document.inputs is None or document.name is None or document.settled == "failed":
        return True
    ignore_files = ignore_files_of(layout, catalog)
    if (files := current_inputs(layout, catalog, ignore_files, document.name)) is None:
        return False

    def entry_stamp(path: bytes) -> Stamp | None:
        found = _sighting(layout, catalog, path)
        return found.member.entry_stamp if found and found.member else None

    packed = entry_stamp if is_member(layout, document.path) else None
    return document.inputs == inputs_stamp(files, ignore_files.hides, stamp_of_member=packed)


def ignore_files_of(
    layout: Layout, catalog: Catalog | None, roots: Container[bytes] = ()
) -> IgnoreFiles:
    """`roots` are about to be added, besides those that the catalog knows."""

    def is_root(folder: bytes) -> bool:
        return folder in roots or bool(catalog and catalog.has_root(_root_key(layout, folder)))

    return IgnoreFiles(bytes(layout.root), is_root)


def new_roots(layout: Layout, catalog: Catalog, folders: Iterable[bytes]) -> list[Root]:
    keys = (_root_key(layout, folder) for folder in folders)
    return [Root(key) for key in keys if not catalog.has_root(key)]


def _root_key(layout: Layout, folder: bytes) -> bytes:
    return layout.key(os.path.join(folder, b""))


def documents_below(layout: Layout, catalog: Catalog, folder: bytes) -> Iterable[Document]:
    """Yield the known documents in `folder`, an absolute path, and below it."""
    for prefix in _prefixes(layout, folder):
        yield from catalog.documents.below(prefix)


def split_unchanged(
    layout: Layout,
    catalog: Catalog,
    folder: bytes,
    files: dict[bytes, Stamp],
    run: int | None = None,
) -> tuple[list[tuple[bytes, str, Stamp]], Iterator[Document]]:
    """Part the known documents below `folder` into the unchanged, and those that need a look.

    The unchanged, given as key, name and stamp, are taken out of `files`. None is of `run`.
    """
    unchanged, others = [], []
    for prefix in _prefixes(layout, folder):
        for path, name, its_run, size, modified, changed in catalog.documents.glance_below(prefix):
            if name and its_run != run and files.get(path) == (size, modified, changed):
                unchanged.append((path, name, files.pop(path)))
            else:
                others.append(path)
    return unchanged, filter(None, map(catalog.documents.get, others))


def _prefixes(layout: Layout, folder: bytes) -> list[bytes]:
    prefix = os.path.join(folder, b"")
    key = layout.key(prefix)
    holds_the_base = key and layout.absolute(b"").startswith(prefix)
    return [key, b""] if holds_the_base else [key]
