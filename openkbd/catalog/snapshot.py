"""Reading a knowledge base without owning it. Readers change nothing, and wait for nobody."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Callable
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from journal import LogReader, RealDisk, Store, UnknownPosition
from journal.frames import segment_path
from openkbd.catalog.catalog import Catalog
from openkbd.errors import NeedsAttention
from openkbd.kb import privacy
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import CATALOG, DIGESTS, FOLDERS, RESTORING, SCRATCH, STATE, Layout
from openkbd.kb.lock import Holder, current_owner
from openkbd.kb.records import AnyRecord

T = TypeVar("T")


class Snapshot(NamedTuple):
    """The documents in `catalog` are right even if the stored catalog is missing or behind."""

    catalog: Catalog
    owner: Holder | None
    is_unsettled: bool  # the journal ends mid-write, or the stored catalog disagrees with it


class OtherSchema(sqlite3.DatabaseError):
    """Another release made the catalog. The next owner makes a new one."""


def open_store(layout: Layout) -> Store:
    if os.path.isdir(f"{layout.root}/{RESTORING}"):
        raise NeedsAttention(f"the restore of {layout.root} is unfinished; run it again")
    disk = RealDisk(layout.root, dict.fromkeys(privacy.CLOSED_FOLDERS, privacy.private_mode()))
    return Store(disk, STATE, AnyRecord, folders=FOLDERS, scratch=SCRATCH)


def is_blank(layout: Layout) -> bool:
    """Say whether openkbd has yet to set this base up, as opposed to having lost its journal."""
    store = open_store(layout)
    has_state = store.exists() or store.disk.names(DIGESTS) or layout.path(CATALOG).exists()
    return not (has_state or layout.has_generated_pages())


def make_state_folder(layout: Layout, *, salvaging: bool = False) -> None:
    """Make room for the lock and for requests. A base that has lost its journal is not touched."""
    store = open_store(layout)
    if not (salvaging or store.exists() or is_blank(layout)):
        next(store.reader().frames())  # raises
    layout.root.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        store.disk.mkdir(STATE)


def read(layout: Layout, question: Callable[[Snapshot], T]) -> T:
    with translate_errors(layout):
        store, owner = open_store(layout), current_owner(layout)
        try:
            with contextlib.closing(stored_catalog(layout, is_live=owner is not None)) as catalog:
                position = catalog.position
                if position is not None and (owner or store.reader().ends_at(position)):
                    return question(Snapshot(catalog, owner, False))
                replay(store, copy := catalog.copy())
                return question(Snapshot(copy, owner, True))
        except OtherSchema:
            is_unsettled = False
        except (sqlite3.Error, UnknownPosition, UnicodeDecodeError):
            is_unsettled = layout.path(CATALOG).exists()
        catalog = scratch_catalog()
        if not is_blank(layout):
            reader = replay(store, catalog)
            is_unsettled |= bool(reader.torn_tail or reader.open_transaction)
        return question(Snapshot(catalog, owner, is_unsettled))


def read_indexed(layout: Layout, question: Callable[[Catalog], T]) -> T:
    """Ask what only the digests can tell. Without a current catalog, that reads them all."""

    def indexed(view: Snapshot) -> T:
        if view.is_unsettled or view.catalog.position is None:
            from openkbd.catalog.projection import index_all

            index_all(view.catalog, RealDisk(layout.root))
        return question(view.catalog)

    return read(layout, indexed)


def stored_catalog(layout: Layout, *, is_live: bool) -> Catalog:
    """Open the catalog as of this moment. Raises sqlite3.Error if it is missing or unusable."""
    path = layout.path(CATALOG)
    # A read-only connection would leave SQLite's two side files behind, or rewrite them.
    mode = "rw"
    if is_live or path.with_name(f"{path.name}-wal").exists():
        mode = "ro" if is_live else "ro&readonly_shm=1"
    elif not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        mode = "ro&immutable=1"  # it could not make them here
    catalog = Catalog(sqlite3.connect(f"file:{quote(bytes(path))}?mode={mode}", uri=True))
    try:
        catalog.db.execute("BEGIN")
        if not catalog.is_current_schema():
            raise OtherSchema
    except (sqlite3.Error, UnicodeDecodeError):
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
    try:
        store.disk.flush(segment_path(reader.folder, reader.end.segment))
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EINVAL):  # a read-only medium has no flush
            raise
