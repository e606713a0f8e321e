"""Looking up a document's file, and the documents of a folder."""

import os
from collections.abc import Iterable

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
    prefix = os.path.join(folder, b"")
    key = kb.key(prefix)
    yield from catalog.below(key)
    if key and kb.absolute(b"").startswith(prefix):  # it holds the knowledge base
        yield from catalog.below(b"")
