"""`init` and `recover`: owning a knowledge base only to put it in order."""

import contextlib
import time

from journal import JournalDamaged
from openkbd.errors import NeedsAttention
from openkbd.owner.owner import Owner, own
from openkbd.owner.recovery import RecoveryReport, catalog_is_intact, rehearse
from openkbd.repair.salvage import count_salvageable, needs_salvage, salvage, set_strays_aside
from openkbd.kb import layout
from openkbd.catalog import projection
from openkbd.catalog import snapshot
from openkbd.kb.faults import explained
from openkbd.kb.lock import Holder, OwnerLock, current_owner
from openkbd.kb.settings import load_settings
from openkbd.stop import Stop
from openkbd.wiki.log import last_removed

# After a crash, a catalog larger than this is not read through, so recovery stays quick.
_CHECKED_CATALOG_BYTES = 16 * 2**20
_PROBE_SECONDS = 0.02


def initialise(kb: layout.Layout) -> bool:
    """Create the knowledge base. Return False if it was there already."""
    with explained(kb):
        load_settings(kb)  # bad settings are refused before anything is created
        if snapshot.open_store(kb).exists():
            return False
        snapshot.make_state_folder(kb)
        if isinstance(lock := take_lock(kb, "init"), Holder):
            return False
        with lock:
            own(kb, Stop(), Owner.apply_style)
        return True


def recover(
    kb: layout.Layout, *, dry_run: bool = False, rollback: bool = False, salvage: bool = False
) -> RecoveryReport:
    with explained(kb):
        if holder := current_owner(kb):
            return RecoveryReport(owner=holder.pid)
        if dry_run:
            return _rehearse(kb, rollback=rollback, salvage=salvage)
        snapshot.make_state_folder(kb, salvaging=salvage)
        if isinstance(lock := take_lock(kb, "recover"), Holder):
            return RecoveryReport(owner=lock.pid)
        with lock:
            if salvage:
                return _salvage(kb, rollback=rollback)
            return _recover(kb, rollback=rollback)


def take_lock(kb: layout.Layout, command: str) -> OwnerLock | Holder:
    """Return the lock, or else who has it."""
    while (lock := OwnerLock.acquire(kb, command)) is None:
        time.sleep(_PROBE_SECONDS)
        if holder := current_owner(kb):
            return holder
    return lock


def _recover(kb: layout.Layout, *, rollback: bool) -> RecoveryReport:
    def finish(owner: Owner) -> RecoveryReport:
        if not owner.ledger.catalog.is_rendered:
            owner.apply_style()
        owner.log_notices()
        owner.recovery.queued = owner.ledger.catalog.counts().get("queued", 0)
        return owner.recovery

    _look_for_damage(kb)
    return own(kb, Stop(), finish, prefer_rollback=rollback)


def _salvage(kb: layout.Layout, *, rollback: bool) -> RecoveryReport:
    """History is given up only if ordinary recovery is not enough."""
    store = snapshot.open_store(kb)
    with contextlib.suppress(NeedsAttention, JournalDamaged):
        report = _recover(kb, rollback=rollback)
        report.rescued += (str(kb.path(file)) for file in set_strays_aside(store))
        if not needs_salvage(kb, store):
            return report
    salvaged = salvage(kb, store)
    report = _recover(kb, rollback=False)
    report.salvaged = salvaged.documents
    report.requeued = report.queued
    if salvaged.folder:
        report.rescued.append(str(kb.path(salvaged.folder)))
    if salvaged.has_forgotten:
        with contextlib.suppress(OSError):
            report.forgotten_removals = last_removed(
                store.disk.read(layout.page_file("log")) or b""
            )
    return report


def _rehearse(kb: layout.Layout, *, rollback: bool, salvage: bool) -> RecoveryReport:
    store = snapshot.open_store(kb)
    try:
        report = rehearse(kb, prefer_rollback=rollback)
        is_enough = report.replayed or report.rolled_back or snapshot.is_blank(kb)
        if not salvage or is_enough or not needs_salvage(kb, store):
            return report
    except JournalDamaged:
        if not salvage:
            raise
    return RecoveryReport(salvaged=count_salvageable(kb, store))


def _look_for_damage(kb: layout.Layout) -> None:
    """Read what an ordinary start takes on trust."""
    store, catalog = snapshot.open_store(kb), kb.path(layout.CATALOG)
    has_crashed = kb.path(f"{layout.CATALOG}-wal").exists()
    if snapshot.is_blank(kb) or not catalog.exists():
        return
    if not has_crashed or catalog.stat().st_size <= _CHECKED_CATALOG_BYTES:
        for _ in store.reader().frames():
            pass
        if not catalog_is_intact(kb):
            projection.delete_catalog(kb)
