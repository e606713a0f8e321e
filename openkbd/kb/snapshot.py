"""Reading a knowledge base without owning it. Readers change nothing, and wait for nobody."""

import contextlib
import sqlite3
from collections.abc import Callable
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from journal import LogReader, RealDisk, Store, UnknownPosition
from journal.frames import segment_path
from openkbd.kb import layout
from openkbd.kb.catalog import Catalog
from openkbd.kb.faults import explained
from openkbd.kb.lock import Holder, current_owner
from openkbd.kb.records import AnyRecord

T = TypeVar("T")


class Snapshot(NamedTuple):
    """The documents in `catalog` are right even if the stored catalog is missing or behind."""

    catalog: Catalog
    owner: Holder | None
    is_unsettled: bool  # the journal ends mid-write, or the stored catalog disagrees with it


def open_store(kb: layout.Layout) -> Store:
    return Store(RealDisk(kb.root), layout.STATE, AnyRecord, folders=layout.FOLDERS)


def is_blank(store: Store) -> bool:
    """Say whether openkbd has yet to set this base up, as opposed to having lost its journal."""
    return not store.exists() and not store.disk.names(layout.DIGESTS)


def read(kb: layout.Layout, question: Callable[[Snapshot], T]) -> T:
    with explained(kb):
        store, owner = open_store(kb), current_owner(kb)
        with (
            contextlib.suppress(sqlite3.Error, UnknownPosition),
            contextlib.closing(stored_catalog(kb, is_live=owner is not None)) as catalog,
        ):
            position = catalog.position
            if position is not None and (owner or store.reader().ends_at(position)):
                return question(Snapshot(catalog, owner, False))
            copy = sqlite3.connect(":memory:")
            catalog.db.backup(copy)
            replay(store, Catalog(copy))
            return question(Snapshot(Catalog(copy), owner, True))
        catalog = scratch_catalog()
        is_unsettled = kb.path(layout.CATALOG).exists()
        if not is_blank(store):
            reader = replay(store, catalog)
            is_unsettled |= bool(reader.torn_tail or reader.open_transaction)
        return question(Snapshot(catalog, owner, is_unsettled))


def stored_catalog(kb: layout.Layout, *, is_live: bool) -> Catalog:
    """Open the catalog as of this moment. Raises sqlite3.Error if it is missing or unusable."""
    path = kb.path(layout.CATALOG)
    # A read-only connection would leave SQLite's two side files behind, or rewrite them.
    mode = "rw"
    if is_live or path.with_name(f"{path.name}-wal").exists():
        mode = "ro" if is_live else "ro&readonly_shm=1"
    catalog = Catalog(sqlite3.connect(f"file:{quote(bytes(path))}?mode={mode}", uri=True))
    try:
        catalog.db.execute("BEGIN")
        if not catalog.is_current_schema():
            raise sqlite3.DatabaseError("another schema")
    except sqlite3.Error:
        catalog.close()
        raise
    return catalog


def scratch_catalog() -> Catalog:
    return Catalog.create(sqlite3.connect(":memory:"))


def replay(store: Store, catalog: Catalog) -> LogReader:
    """Bring a private catalog's documents up to the journal."""
    reader = store.reader()
    catalog.apply(entry.record for entry in reader.entries(catalog.position))
    make_durable(store, reader)
    return reader


def make_durable(store: Store, reader: LogReader) -> None:
    """A writer may not have flushed the last frame yet, and nothing is shown until it has been."""
    store.disk.flush(segment_path(reader.folder, reader.end.segment))
