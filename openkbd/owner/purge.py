"""Finishing a purge, once its documents have been removed. Every step may be repeated.

A `purging` record says that it is due. The snapshot replaces that by one which names nothing, and a
`purged` record follows once the disposable files are clean too.
"""

import contextlib
import sqlite3
import time

from journal import Disk
from journal.disk import barrier, empty_folder
from openkbd.collection.topics import Topics
from openkbd.commit.committer import Committer
from openkbd.commit.compaction import compact_without
from openkbd.commit.erasure import find_traces
from openkbd.commit.ledger import Ledger
from openkbd.errors import Blocked
from openkbd.kb.layout import CACHE, SEARCH_INDEX, STATE, VECTORS
from openkbd.kb.records import Purged, Purging
from openkbd.search.index.lock import Stalled, writers_lock
from openkbd.search.vectors import store as vectors
from openkbd.stop import Stop

PATIENCE_SECONDS = 30.0
_OLD_CACHE = f"{CACHE}.old"
_IN_USE = (
    "another program keeps {} open, so the purge is unfinished; end it, and run `openkbd resume`"
)


def finish_purges(ledger: Ledger, committer: Committer, stop: Stop) -> None:
    catalog = ledger.catalog
    if not (purges := catalog.purges()):
        return
    if paths := {path for purge in purges for path in purge.paths}:
        committer.erase(traces := find_traces(ledger, paths))
        while Topics.is_due(catalog):  # their titles are made of documents' words
            topics = Topics(ledger, committer, stop)
            while not topics.step():
                stop.check()
        compact_without(ledger, stop, traces, [Purging([])])
    _wipe_indexes(ledger, stop)
    wipe_cache(ledger.disk)
    ledger.note([Purged()])
    ledger.flush()


def wipe_cache(disk: Disk) -> None:
    """Nothing tells which of a model's replies were about a document. It also flushes the state."""
    _delete_folder(disk, _OLD_CACHE)
    if disk.size(CACHE) is not None:
        disk.move(CACHE, _OLD_CACHE)  # out of reach of the calls that are under way
        _delete_folder(disk, _OLD_CACHE)
    barrier(disk, [STATE])


def _delete_folder(disk: Disk, folder: str) -> None:
    if disk.size(folder) is not None:
        empty_folder(disk, folder)
        disk.rmdir(folder)


def _wipe_indexes(ledger: Ledger, stop: Stop) -> None:
    layout, deadline = ledger.layout, time.monotonic() + PATIENCE_SECONDS

    def has_patience() -> bool:
        stop.check()
        return time.monotonic() < deadline

    try:
        with writers_lock(layout, has_patience) as is_held:
            if not is_held:
                raise Stalled
            for suffix in ("-wal", "-shm", ""):
                layout.path(SEARCH_INDEX + suffix).unlink(missing_ok=True)
    except Stalled:
        raise Blocked(_IN_USE.format(SEARCH_INDEX)) from None
    if layout.path(VECTORS).exists():
        pages = {f"sources/{name}" for name in ledger.catalog.documents.names()}
        with contextlib.ExitStack() as unless_clean, contextlib.suppress(sqlite3.Error):
            unless_clean.callback(vectors.delete, layout)
            if vectors.keep_only(layout, pages):
                unless_clean.pop_all()
    ledger.catalog.vacuum()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not ledger.catalog.empty_log():
        if not has_patience():
            raise Blocked(_IN_USE.format("the catalog"))
