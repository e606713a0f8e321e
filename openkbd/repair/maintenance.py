"""`init` and `recover`: owning a knowledge base only to put it in order."""

import contextlib

from msgspec import Struct

from journal import JournalDamaged
from openkbd.catalog import projection, snapshot
from openkbd.errors import NeedsAttention
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import CATALOG, Layout, page_file
from openkbd.kb.lock import Holder, current_owner
from openkbd.kb.settings import load_settings
from openkbd.owner.owner import Owner, take_lock
from openkbd.owner.recovery import RecoveryReport, catalog_is_intact, dry_run_recovery
from openkbd.repair.salvage import count_salvageable, needs_salvage, salvage, set_strays_aside
from openkbd.stop import Stop
from openkbd.wiki.log import last_removed

# After a crash, a catalog larger than this is not read through, so recovery stays quick.
_CHECKED_CATALOG_BYTES = 16 * 2**20


class Initialised(Struct, frozen=True):
    path: str
    is_new: bool


def initialise(layout: Layout) -> Initialised:
    """Create the knowledge base, unless it is there already."""
    with translate_errors(layout):
        load_settings(layout)  # bad settings are refused before anything is created
        if not snapshot.open_store(layout).exists():
            snapshot.make_state_folder(layout)
            if not isinstance(lock := take_lock(layout, "init"), Holder):
                with lock:
                    Owner.run(layout, Stop(), Owner.apply_style)
                return Initialised(str(layout.root), is_new=True)
    return Initialised(str(layout.root), is_new=False)


def recover(
    layout: Layout, *, dry_run: bool = False, rollback: bool = False, salvage: bool = False
) -> RecoveryReport:
    with translate_errors(layout):
        if holder := current_owner(layout):
            return RecoveryReport(owner=holder.pid)
        if dry_run:
            return _dry_run(layout, rollback=rollback, salvage=salvage)
        snapshot.make_state_folder(layout, salvaging=salvage)
        if isinstance(lock := take_lock(layout, "recover"), Holder):
            return RecoveryReport(owner=lock.pid)
        with lock:
            if salvage:
                return _salvage(layout, rollback=rollback)
            return _recover(layout, rollback=rollback)


def _recover(layout: Layout, *, rollback: bool) -> RecoveryReport:
    def finish(owner: Owner) -> RecoveryReport:
        if is_unrendered := not owner.catalog.is_rendered:
            owner.apply_style()
        owner.corrector.follow()  # a person may have saved the file under an open transaction
        owner.purge()
        if is_unrendered:  # as after a salvage, which must take over the topics' pages too
            owner.finish_deferred()
        owner.log_notices()
        owner.recovery.queued = owner.catalog.documents.counts().get("queued", 0)
        return owner.recovery

    _look_for_damage(layout)
    return Owner.run(layout, Stop(), finish, prefer_rollback=rollback)


def _salvage(layout: Layout, *, rollback: bool) -> RecoveryReport:
    """History is given up only if ordinary recovery is not enough."""
    store, report = snapshot.open_store(layout), RecoveryReport()
    with contextlib.suppress(NeedsAttention, JournalDamaged):
        report = _recover(layout, rollback=rollback)
        report.rescued += (str(layout.path(file)) for file in set_strays_aside(store))
        if not needs_salvage(layout, store):
            return report
    salvaged, rescued = salvage(layout, store), report.rescued
    report = _recover(layout, rollback=False)
    report.rescued[:0] = rescued
    report.salvaged = salvaged.documents
    report.requeued = report.queued
    if salvaged.folder:
        report.rescued.append(str(layout.path(salvaged.folder)))
    if salvaged.has_forgotten:
        with contextlib.suppress(OSError):
            report.forgotten_removals = last_removed(store.disk.read(page_file("log")) or b"")
    return report


def _dry_run(layout: Layout, *, rollback: bool, salvage: bool) -> RecoveryReport:
    store = snapshot.open_store(layout)
    try:
        report = dry_run_recovery(layout, prefer_rollback=rollback)
        is_enough = report.replayed or report.rolled_back or snapshot.is_blank(layout)
        if not salvage or is_enough or not needs_salvage(layout, store):
            return report
    except JournalDamaged:
        if not salvage:
            raise
    return RecoveryReport(salvaged=count_salvageable(layout, store))


def _look_for_damage(layout: Layout) -> None:
    """Read what an ordinary start takes on trust."""
    store, catalog = snapshot.open_store(layout), layout.path(CATALOG)
    has_crashed = layout.path(f"{CATALOG}-wal").exists()
    if snapshot.is_blank(layout) or not catalog.exists():
        return
    if not has_crashed or catalog.stat().st_size <= _CHECKED_CATALOG_BYTES:
        for _ in store.reader().frames():
            pass
        if not catalog_is_intact(layout):
            projection.delete_catalog(layout)
