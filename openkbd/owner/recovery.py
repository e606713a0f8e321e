"""Recovery. Every owner starts with it, and `openkbd recover` is nothing more."""

import contextlib
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from journal import Recovery, Store, UnknownPosition
from openkbd.catalog import projection, snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.commit.ledger import Ledger
from openkbd.ingest.feeder import release_references
from openkbd.kb.create import create
from openkbd.kb.layout import Layout
from openkbd.kb.lock import is_locked
from openkbd.kb.records import Outcome, Released, Run, RunEnded
from openkbd.protocol.requests import drop_abandoned, waiting_requests
from openkbd.stop import Stop
from openkbd.text.plural import count

_DOCUMENTS_NAMED = 3


class RecoveryReport(Struct):
    replayed: int = 0  # transactions
    rolled_back: int = 0  # transactions
    requeued: int = 0  # documents
    queued: int = 0  # documents that now wait, those included
    interrupted_runs: list[str] = []
    interrupted_documents: list[str] = []  # those of the open transaction
    torn_bytes: int = 0
    stray_files: int = 0
    kept: list[str] = []  # pages that a person changed meanwhile
    rescued: list[str] = []
    catalog_rebuilt: bool = False
    catalog_was_behind: bool = False
    salvaged: int | None = None  # documents
    forgotten_removals: list[str] = []  # file names in log.md, of which a salvage knows no more
    owner: int | None = None  # the live process because of which nothing was done

    def sentences(self, *, dry_run: bool = False) -> Iterator[str]:
        """Say in plain words what was found, and what was done about it."""

        def did(past: str, present: str) -> str:
            return f"Would {present}" if dry_run else past

        yield from (f"{run.capitalize()} was interrupted." for run in self.interrupted_runs)
        if self.salvaged is not None:
            yield f"{did('Rebuilt', 'rebuild')} the journal from {count(self.salvaged, 'digest')}."
        if self.forgotten_removals:
            names = ", ".join(self.forgotten_removals)
            yield f"These were removed once, and may now come back unless you ignore them: {names}."
        if self.torn_bytes:
            size = count(self.torn_bytes, "byte")
            yield f"{did('Cut', 'cut')} an unfinished write of {size} off the journal."
        covers = _covering(self.interrupted_documents)
        if self.replayed:
            yield f"{did('Replayed', 'replay')} a transaction, so it is whole.{covers}"
        if self.rolled_back:
            yield f"{did('Rolled', 'roll')} back a transaction, so none of it stays.{covers}"
        yield from (f"Kept your changes to {file}." for file in self.kept)
        yield from (f"Rescued {file}." for file in self.rescued)
        if self.stray_files:
            yield f"{did('Cleared', 'clear')} {count(self.stray_files, 'file')} from staging."
        if self.catalog_rebuilt:
            yield f"{did('Rebuilt', 'rebuild')} the catalog from the journal."
        elif self.catalog_was_behind:
            yield f"{did('Brought', 'bring')} the catalog up to the journal."
        if self.requeued:
            yield f"{did('Queued', 'queue')} {count(self.requeued, 'document')} again."


def _covering(documents: list[str]) -> str:
    named, others = ", ".join(documents[:_DOCUMENTS_NAMED]), len(documents) - _DOCUMENTS_NAMED
    if others > 0:
        named += f" and {count(others, 'more document')}"
    return f" It covers {named}." if named else ""


def recover(
    layout: Layout, store: Store, stop: Stop, *, prefer_rollback: bool = False
) -> tuple[Ledger, RecoveryReport]:
    """The caller holds the lock. It is safe to kill this and repeat it."""
    is_new = snapshot.is_blank(layout)
    if is_new:
        create(store)
    catalog = projection.open_catalog(layout, store.reader())
    try:
        position = catalog.position if catalog else None
        recovery = store.recover(position, prefer_rollback=prefer_rollback)
        report = _report(layout, recovery)
        if catalog is None:
            catalog, report.catalog_rebuilt = projection.new_catalog(layout), not is_new
        if catalog.position != store.position:
            report.catalog_was_behind = not (is_new or recovery.replayed or recovery.rolled_back)
            projection.catch_up(catalog, store.reader(), store.disk, stop.check)
        ledger = Ledger(layout, store, catalog)
        _release_the_dead(ledger, report)
    except BaseException:
        if catalog is not None:
            catalog.close()
        raise
    return ledger, report


def dry_run_recovery(layout: Layout, *, prefer_rollback: bool) -> RecoveryReport:
    """Say what `recover` would do."""
    store = snapshot.open_store(layout)
    if snapshot.is_blank(layout):
        return RecoveryReport()
    recovery = store.recover(prefer_rollback=prefer_rollback, dry_run=True)
    report = _report(layout, recovery)
    catalog = snapshot.scratch_catalog()
    snapshot.replay(store, catalog)
    if recovery.replayed:
        catalog.apply(recovery.interrupted)
    report.requeued = catalog.documents.counts().get("claimed", 0)
    report.queued = report.requeued + catalog.documents.counts().get("queued", 0)
    report.interrupted_runs = [_describe(run) for run in _dead_runs(layout, catalog)]
    report.catalog_rebuilt = not catalog_is_intact(layout)
    if not report.catalog_rebuilt:
        try:
            with contextlib.closing(snapshot.stored_catalog(layout, is_live=False)) as stored:
                is_behind = bool(list(store.reader().frames(stored.position)))
            report.catalog_was_behind = is_behind and not (report.replayed or report.rolled_back)
        except (sqlite3.Error, UnknownPosition):
            report.catalog_rebuilt = True
    return report


def catalog_is_intact(layout: Layout) -> bool:
    try:
        with contextlib.closing(snapshot.stored_catalog(layout, is_live=False)) as catalog:
            return catalog.is_intact()
    except (sqlite3.Error, UnicodeDecodeError):
        return False


def _report(layout: Layout, recovery: Recovery) -> RecoveryReport:
    outcomes = (record for record in recovery.interrupted if isinstance(record, Outcome))
    return RecoveryReport(
        replayed=recovery.replayed,
        rolled_back=recovery.rolled_back,
        interrupted_documents=[layout.shown(outcome.path) for outcome in outcomes],
        torn_bytes=recovery.torn_bytes,
        stray_files=recovery.stray_files,
        kept=[str(layout.path(file)) for file in recovery.kept],
        rescued=[str(layout.path(file)) for file in recovery.rescued],
    )


def _release_the_dead(ledger: Ledger, report: RecoveryReport) -> None:
    """Return every claim to the queue, and end the runs that nobody waits for."""
    claimed = ledger.catalog.documents.in_state("claimed")
    ledger.note([Released(document.path, owner_died=True) for document in claimed])
    report.requeued = len(claimed)
    release_references(ledger)
    dead = _dead_runs(ledger.layout, ledger.catalog)
    for run in dead:
        ledger.note([RunEnded(run.run, "interrupted", ledger.catalog.documents.queued_by(run.run))])
        report.interrupted_runs.append(_describe(run))
    ledger.flush()
    requests = waiting_requests(ledger.layout)
    for run in dead:
        if run.request in requests:
            requests[run.request].unlink(missing_ok=True)
    drop_abandoned(ledger.layout)


def _dead_runs(layout: Layout, catalog: Catalog) -> list[Run]:
    awaited = {request for request, path in waiting_requests(layout).items() if is_locked(path)}
    return [run for run in catalog.runs.unended() if run.request not in awaited]


def _describe(run: Run) -> str:
    return f"run {run.run} (`{run.command}`)"
