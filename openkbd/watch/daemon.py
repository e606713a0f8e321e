"""The daemon's life: take the lock, recover, serve until stopped, and outlast a full disk."""

import contextlib
import logging
import os
import time
from collections.abc import Sequence

from openkbd.errors import Blocked, Interrupted, UsageError
from openkbd.ingest.discover.plan import documents_below
from openkbd.ingest.discover.walk import is_output
from openkbd.ingest.events import Listener
from openkbd.ingest.maintenance import take_lock
from openkbd.ingest.owner import Owner, own, serving
from openkbd.kb import layout, snapshot
from openkbd.kb.faults import explained
from openkbd.kb.lock import Holder, OwnerLock
from openkbd.kb.settings import Settings
from openkbd.prepare.job import Executor
from openkbd.prepare.pool import ProcessPool
from openkbd.stop import Stop
from openkbd.watch.backoff import Backoff
from openkbd.watch.notify import Notifier
from openkbd.watch.watcher import Watcher

# A large index is rewritten after a quiet spell, and for a small share of the time at most.
LISTING_QUIET_SECONDS = 2.0
LISTING_SPACING = 20
_NAP_SECONDS = 0.2

log = logging.getLogger(__name__)


def run_daemon(
    kb: layout.Layout, folders: Sequence[str], settings: Settings, stop: Stop, listener: Listener
) -> None:
    """Return once `stop` has been requested."""
    roots = _roots(kb, folders)
    notifier = Notifier()
    stop.heartbeat = notifier.ping
    with (
        contextlib.suppress(Interrupted),
        _wait_for_lock(kb, stop),
        contextlib.closing(ProcessPool(settings.jobs, settings.memory_limit_mb)) as pool,
    ):
        daemon = _Daemon(roots, settings, pool, notifier, listener)
        while not stop.requested:
            try:
                own(kb, stop, daemon.serve)
            except Blocked as blocked:
                delay = daemon.backoff.next_delay()
                log.warning("%s; trying again in %g s", blocked, delay)
                notifier.send(f"READY=1\nSTATUS=Blocked: {blocked}")
                _sleep(stop, delay)
    log.info("stopped")


class _Daemon:
    def __init__(
        self,
        roots: list[bytes],
        settings: Settings,
        executor: Executor,
        notifier: Notifier,
        listener: Listener,
    ) -> None:
        self._roots = roots
        self._settings = settings
        self._executor = executor
        self._notifier = notifier
        self._listener = listener
        self._listing_due: float | None = 0.0
        self._listing_allowed = 0.0
        self.backoff = Backoff()

    def serve(self, owner: Owner) -> None:
        with serving(owner, self._executor) as service:
            watcher = Watcher(service, self._roots, self._settings, self._listener)
            service.inbox.observer = watcher.observe
            with contextlib.closing(watcher):
                watcher.turn()
                log.info("watching %s", ", ".join(map(os.fsdecode, self._roots)))
                log.info("the wiki is in %s", owner.ledger.kb.path(layout.WIKI))
                self._notifier.send("READY=1")
                while not owner.stop.requested:
                    settled = service.scheduler.settled
                    wait = min(watcher.turn(), service.turn())
                    queued = sum(run.queued for run in service.scheduler.runs)
                    self._notifier.status(f"{queued:,} documents to go" if queued else "Up to date")
                    if service.scheduler.settled != settled:
                        self.backoff = Backoff()
                    if service.scheduler.runs or wait <= 0:
                        self._listing_due = time.monotonic() + LISTING_QUIET_SECONDS
                    else:
                        self._tidy_up(owner)
                    owner.stop.wait(wait)
        self._notifier.send("STOPPING=1")

    def _tidy_up(self, owner: Owner) -> None:
        started = time.monotonic()
        if self._listing_due is None or started < max(self._listing_due, self._listing_allowed):
            return
        self._listing_due = None
        owner.rest()
        self._listing_allowed = started + LISTING_SPACING * (time.monotonic() - started)


def _roots(kb: layout.Layout, folders: Sequence[str]) -> list[bytes]:
    """Return the folders to watch, less any that another one holds."""
    roots = sorted({os.path.realpath(os.fsencode(folder)) for folder in folders})
    for root in roots:
        if is_output(root):
            raise UsageError(f"{os.fsdecode(root)} is openkbd's own output; watch another folder")
        if not (os.path.isdir(root) or root == bytes(kb.root) or _has_held_documents(kb, root)):
            raise UsageError(
                f"there is no folder {os.fsdecode(root)}; create it, or check the path"
            )
    prefixes = tuple(os.path.join(root, b"") for root in roots)
    return [root for root in roots if not root.startswith(prefixes) or root == b"/"] or [
        os.path.realpath(bytes(kb.path(layout.RAW)))
    ]


def _has_held_documents(kb: layout.Layout, root: bytes) -> bool:
    """Such a folder is awaited, as its volume may be mounted later."""
    return root == bytes(kb.path(layout.RAW)) or snapshot.read(
        kb, lambda view: any(True for _ in documents_below(kb, view.catalog, root))
    )


def _wait_for_lock(kb: layout.Layout, stop: Stop) -> OwnerLock:
    """Wait for a command to finish, but never for another daemon."""
    awaited = None
    with explained(kb):
        kb.path(layout.STATE).mkdir(parents=True, exist_ok=True)
        while isinstance(lock := take_lock(kb, "watch"), Holder):
            if lock.command == "watch":
                raise UsageError(
                    f"another openkbd daemon (pid {lock.pid}) holds the lock on {kb.root}; "
                    "stop it first, or use `openkbd add` beside it"
                )
            if lock != awaited:
                log.info("waiting for `openkbd %s` (pid %d) to finish", lock.command, lock.pid)
            awaited = lock
            _sleep(stop, _NAP_SECONDS)
    return lock


def _sleep(stop: Stop, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        stop.check()
        stop.wait(min(left, _NAP_SECONDS))
