"""Replacing the journal by a snapshot."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence, Set

from journal import Record, Snapshot
from journal.placement import fingerprint
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.compaction import state_of, subjects_of
from openkbd.commit.erasure import Traces
from openkbd.commit.ledger import Ledger
from openkbd.kb import records
from openkbd.kb.layout import CACHE, RESCUED, Layout, page_of
from openkbd.protocol.requests import waiting_requests
from openkbd.stop import Stop

CACHE_DAYS = 30
_OfDocuments = records.Queued | records.Claimed | records.Released | records.Outcome


def compact(ledger: Ledger, stop: Stop) -> None:
    """Let all history go."""
    with _replayed(ledger, stop, lambda record: None) as (catalog, rescues):
        waiting = map(catalog.runs.of_request, waiting_requests(ledger.layout))
        runs = {run.run for run in waiting if run}  # so that none is served twice
        state = [*_state(ledger, catalog, runs, stop), *rescues, *catalog.purges()]
    ledger.compact([], state)
    _drop_old_replies(ledger.layout)


def compact_without(ledger: Ledger, stop: Stop, traces: Traces, then: Sequence[Record]) -> None:
    """Let the history of these documents go, and all that names a page, but keep the others'."""
    recalled: list[Record] = []

    def stays(event: _OfDocuments | records.Step) -> bool:
        name = event.name if isinstance(event, records.Outcome | records.Step) else None
        return event.path not in traces.paths and name not in traces.names

    def recall(record: Record) -> None:
        if isinstance(record, _OfDocuments) and stays(record):
            recalled.append(record)

    with _replayed(ledger, stop, recall) as (catalog, rescues):
        steps = records.Steps(list(filter(stays, catalog.history.all())))
        state = [steps, *_state(ledger, catalog, None, stop), *rescues, *then]
    ledger.compact(recalled, state)


@contextlib.contextmanager
def _replayed(
    ledger: Ledger, stop: Stop, see: Callable[[Record], None]
) -> Iterator[tuple[Catalog, list[Record]]]:
    """Yield what the journal itself says, and whose each rescued copy is.

    The stored catalog has no checksums, and a snapshot would make any decay of it the truth.
    """
    ledger.flush()
    rescues: list[Record] = []
    with contextlib.closing(Catalog.create(sqlite3.connect(""))) as catalog:  # in a temporary file
        recalled = 0
        for _, record in ledger.store.reader().entries(with_recalled=True):
            stop.check()
            see(record)
            if recalled:
                recalled -= 1
                continue
            catalog.apply([record])
            if isinstance(record, Snapshot):
                recalled = record.recalled
            elif isinstance(record, records.Rescued) and ledger.disk.size(record.copy) is not None:
                rescues.append(record)
        yield catalog, rescues


def _state(ledger: Ledger, catalog: Catalog, runs: Set[int] | None, stop: Stop) -> Iterator[Record]:
    yield from state_of(catalog, runs, subjects_of(ledger.catalog))
    yield from _proofs(ledger, catalog, stop)


def _proofs(ledger: Ledger, catalog: Catalog, stop: Stop) -> Iterator[Record]:
    """Keep the proof of what each file holds now. A file that is in doubt keeps all of them."""
    kept: list[tuple[str, bytes]] = []
    for file, proofs, last in catalog.written.by_file():
        stop.check()
        current: Set[bytes] = set(proofs)
        with contextlib.suppress(OSError):
            if file.startswith(f"{RESCUED}/") or not (last or ledger.disk.size(file) is not None):
                continue
            current = (len(proofs) > 1 and _proofs_in_use(ledger, file, current)) or current
        kept += ((file, proof) for proof in proofs if proof in current or proof == last)
        if last:
            yield records.Confirmed(file, last)
    yield records.Wrote(kept)


def _proofs_in_use(ledger: Ledger, file: str, proofs: Set[bytes]) -> Set[bytes]:
    if (page := page_of(file)) is None:
        return proofs & {fingerprint(ledger.disk.read(file))}
    found = ledger.ownership.read(page)
    if not ledger.ownership.owns_block(page, found):
        return set()
    return proofs & set(map(fingerprint, (found.data, *found.parts)))


def _drop_old_replies(layout: Layout) -> None:
    """Digests and overviews hold all that is in use."""
    for file in layout.path(CACHE).glob("*/*"):
        with contextlib.suppress(OSError):
            if file.stat().st_mtime < time.time() - CACHE_DAYS * 24 * 3600:
                os.unlink(file)
