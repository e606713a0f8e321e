"""Looking up a document's file, and the documents of a folder."""

import os
from collections.abc import Iterable, Iterator

from openkbd.kb.catalog import Catalog, Document
from openkbd.kb.layout import Layout
from openkbd.kb.records import Stamp, stamp_of


def current_stamp(kb: Layout, path: bytes) -> Stamp | None:
    try:
        return stamp_of(os.stat(kb.absolute(path)))
    except OSError:
        return None


def is_gone(kb: Layout, path: bytes) -> bool:
    """A file that cannot be looked at is not gone."""
    try:
        os.stat(kb.absolute(path))
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def documents_below(kb: Layout, catalog: Catalog, folder: bytes) -> Iterable[Document]:
    """Yield the known documents in `folder`, an absolute path, and below it."""
    for prefix in _prefixes(kb, folder):
        yield from catalog.below(prefix)


def sift(
    kb: Layout, catalog: Catalog, folder: bytes, files: dict[bytes, Stamp], run: int | None = None
) -> tuple[list[tuple[bytes, str, Stamp]], Iterator[Document]]:
    """Part the known documents below `folder` into the unchanged, and those that need a look.

    The unchanged, given as key, name and stamp, are taken out of `files`. None is of `run`.
    """
    unchanged, others = [], []
    for prefix in _prefixes(kb, folder):
        for path, name, its_run, size, modified, changed in catalog.glance_below(prefix):
            if name and its_run != run and files.get(path) == (size, modified, changed):
                unchanged.append((path, name, files.pop(path)))
            else:
                others.append(path)
    return unchanged, filter(None, map(catalog.document, others))


def _prefixes(kb: Layout, folder: bytes) -> list[bytes]:
    prefix = os.path.join(folder, b"")
    key = kb.key(prefix)
    holds_the_base = key and kb.absolute(b"").startswith(prefix)
    return [key, b""] if holds_the_base else [key]
