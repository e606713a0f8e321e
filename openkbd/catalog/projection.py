"""Opening the catalog, and bringing it up to the journal."""

import contextlib
import itertools
import sqlite3
from collections.abc import Callable, Iterable

from journal import Disk, Intent, LogReader, UnknownPosition
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.kb.layout import CATALOG, Layout, digest_name
from openkbd.kb.records import Corrected, Reference, Styled
from openkbd.kb.stored import DigestDamaged, Published, read_published

_BATCH, _BATCH_WITH_TEXT = 1000, 100


def open_catalog(layout: Layout, reader: LogReader) -> Catalog | None:
    """Open it for writing, if it is of this schema and reflects some point of this very journal."""
    if not layout.path(CATALOG).exists():
        return None
    with contextlib.ExitStack() as unless_usable, contextlib.suppress(UnknownPosition):
        catalog = Catalog(_connect(layout))
        unless_usable.callback(catalog.close)
        if catalog.is_current_schema() and catalog.position is not None:
            next(reader.frames(catalog.position), None)
            unless_usable.pop_all()
            return catalog
    return None


def new_catalog(layout: Layout) -> Catalog:
    delete_catalog(layout)
    return Catalog.create(_connect(layout))


def delete_catalog(layout: Layout) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        layout.path(CATALOG + suffix).unlink(missing_ok=True)


def catch_up(catalog: Catalog, reader: LogReader, disk: Disk, check: Callable[[], None]) -> None:
    """Apply the records past the catalog's position. No transaction may be open in the journal."""
    names: set[str] = set()
    restyled = False
    for _, record in reader.entries(catalog.position):
        check()
        catalog.apply([record])
        if isinstance(record, Intent):
            names.update(filter(None, (digest_name(c.path) for c in record.changes)))
        elif isinstance(record, Corrected) and record.action == "set":
            document = catalog.documents.named(record.name)
            names.update([document.name] if document and document.name else [])
        elif isinstance(record, Styled | Corrected):
            restyled = True
        elif isinstance(record, Reference) and record.path:  # another URL may lead to it now
            fetched = catalog.documents.get(record.path)
            names.update([fetched.name] if fetched and fetched.name else [])
    if catalog.position is None:
        names = catalog.documents.names()
    if restyled:
        TermIndex(catalog).reindex(check, lambda name: load(catalog, disk, name))
    index_digests(catalog, sorted(names), lambda name: load(catalog, disk, name), check)
    catalog.commit(reader.settled)


def index_all(catalog: Catalog, disk: Disk) -> None:
    """Give a reader's own catalog what the journal does not say: terms, metadata and links."""

    def load_if_there(name: str) -> Published | None:
        with contextlib.suppress(DigestDamaged):  # an open transaction may have taken it away
            return load(catalog, disk, name)
        return None

    term_index = TermIndex(catalog)
    term_index.reindex(lambda: None, load_if_there)  # the journal may have another vocabulary
    names = catalog.documents.names().union(term_index.names())
    index_digests(catalog, sorted(names), load_if_there, lambda: None)


def index_digests(
    catalog: Catalog,
    names: Iterable[str],
    load: Callable[[str], Published | None],
    check: Callable[[], None],
) -> None:
    term_index = TermIndex(catalog)
    remaining = iter(names)
    needs_text = bool(term_index.vocabulary.pinned)
    while batch := list(itertools.islice(remaining, _BATCH_WITH_TEXT if needs_text else _BATCH)):
        check()
        loaded = ((name, load(name)) for name in batch)
        term_index.update({n: p if needs_text else p and p.without_text() for n, p in loaded})


def load(catalog: Catalog, disk: Disk, name: str) -> Published | None:
    """Return the digest that the catalog says is published under `name`."""
    document = catalog.documents.named(name)
    if document is None or document.name != name:
        return None
    published = read_published(disk, name)
    if (published.path, published.hash) != (document.path, document.published):
        raise DigestDamaged(name, "is not the version that the journal records")
    return published


def _connect(layout: Layout) -> sqlite3.Connection:
    connection = sqlite3.connect(layout.path(CATALOG))
    try:
        # A power cut may cost it its last commits, which the journal has, but cannot corrupt it.
        connection.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
               PRAGMA cache_size = -49152; PRAGMA wal_autocheckpoint = 16384;
               PRAGMA journal_size_limit = 16777216;"""
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection
