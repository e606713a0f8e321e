"""`init` and `recover`: owning a knowledge base only to put it in order."""

import time

from openkbd.ingest.owner import Owner, own
from openkbd.ingest.recovery import RecoveryReport, catalog_is_intact, rehearse
from openkbd.kb import layout, projection, snapshot
from openkbd.kb.faults import explained
from openkbd.kb.lock import Holder, OwnerLock, current_owner
from openkbd.kb.settings import load_settings
from openkbd.stop import Stop

# After a crash, a catalog larger than this is not read through, so recovery stays quick.
_CHECKED_CATALOG_BYTES = 16 * 2**20
_PROBE_SECONDS = 0.02


def initialise(kb: layout.Layout) -> bool:
    """Create the knowledge base. Return False if it was there already."""
    with explained(kb):
        settings = load_settings(kb)
        if snapshot.open_store(kb).exists():
            return False
        kb.path(layout.STATE).mkdir(parents=True, exist_ok=True)
        if isinstance(lock := take_lock(kb, "init"), Holder):
            return False
        with lock:
            own(kb, Stop(), lambda owner: owner.apply_style(settings))
        return True


def recover(kb: layout.Layout, *, dry_run: bool = False, rollback: bool = False) -> RecoveryReport:
    def finish(owner: Owner) -> RecoveryReport:
        if not owner.ledger.catalog.is_rendered:
            owner.apply_style(load_settings(kb))
        owner.log_notices()
        return owner.recovery

    with explained(kb):
        if holder := current_owner(kb):
            return RecoveryReport(owner=holder.pid)
        if dry_run:
            return rehearse(kb, prefer_rollback=rollback)
        kb.path(layout.STATE).mkdir(exist_ok=True)
        if isinstance(lock := take_lock(kb, "recover"), Holder):
            return RecoveryReport(owner=lock.pid)
        with lock:
            _look_for_damage(kb)
            return own(kb, Stop(), finish, prefer_rollback=rollback)


def take_lock(kb: layout.Layout, command: str) -> OwnerLock | Holder:
    """Return the lock, or else who has it."""
    while (lock := OwnerLock.acquire(kb, command)) is None:
        time.sleep(_PROBE_SECONDS)
        if holder := current_owner(kb):
            return holder
    return lock


def _look_for_damage(kb: layout.Layout) -> None:
    """Read what an ordinary start takes on trust."""
    store, catalog = snapshot.open_store(kb), kb.path(layout.CATALOG)
    has_crashed = kb.path(f"{layout.CATALOG}-wal").exists()
    if snapshot.is_blank(store) or not catalog.exists():
        return
    if not has_crashed or catalog.stat().st_size <= _CHECKED_CATALOG_BYTES:
        for _ in store.reader().frames():
            pass
        if not catalog_is_intact(kb):
            projection.delete_catalog(kb)
