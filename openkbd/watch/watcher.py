"""Turning what the folders show into runs."""

import logging
import os
import time

import msgspec

from openkbd.ingest.discover.plan import current_stamp, documents_below, is_gone, resume_slots
from openkbd.ingest.events import Ended, Event, Listener, Settled
from openkbd.ingest.owner import Service
from openkbd.ingest.slots import Action, Slot
from openkbd.kb.catalog import Document
from openkbd.kb.names import path_order
from openkbd.kb.records import Run, Stamp
from openkbd.kb.settings import Settings
from openkbd.watch.backoff import Backoff, retry_delay
from openkbd.watch.departures import Departures, is_mass_disappearance
from openkbd.watch.folder import Folder
from openkbd.watch.settle import Arrivals

# Past this many runs at once, files wait and form a larger set.
MOST_RUNS = 8
MOST_ALERTS = 20

log = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self, service: Service, roots: list[bytes], settings: Settings, listener: Listener
    ) -> None:
        self._service = service
        self._scheduler = service.scheduler
        self._kb = service.owner.ledger.kb
        self._catalog = service.owner.ledger.catalog
        self._settings = settings
        self._listener = listener
        self._folders = [Folder(self._kb, root, settings, service.owner.stop) for root in roots]
        self._arrivals = Arrivals(self._kb, settings.settle, can_see_writers=not settings.poll)
        self._departures = Departures(settings.settle)
        self._mounts = set(service.progress.mounts)
        self._backoff = Backoff()
        self._blockage: str | None = None
        self._resume_at = 0.0  # what an earlier owner left queued goes first
        self._next_report = 0.0

    def turn(self) -> float:
        """Look, and start what has settled. Return how long to wait before the next turn."""
        if time.monotonic() >= self._resume_at:
            self._resume()
        for folder in self._folders:
            for difference in folder.differences(self._catalog):
                self._consider(*difference)
        due = [self._resume_at, *(folder.next_due for folder in self._folders)]
        has_room = len(self._scheduler.runs) < max(MOST_RUNS, 2 * self._settings.jobs)
        if has_room and self._resume_at == float("inf"):
            self._start(self._settled_slots())
            if time.monotonic() >= self._departures.next_due:
                self._start(self._departed_slots())
            due += (self._arrivals.next_due, self._departures.next_due)
        self._report()
        return min(due) - time.monotonic()

    def observe(self, event: Event) -> None:
        """Follow every run, whoever asked for it."""
        self._listener(event)
        if isinstance(event, Settled):
            for line in event.lines:
                self._look_again(line.path)

    def close(self) -> None:
        for folder in self._folders:
            folder.close()

    def _consider(self, path: bytes, stamp: Stamp | None, document: Document | None) -> None:
        if document and document.pending and self._scheduler.is_running(document.run):
            return  # it gets another look when its outcome is in
        delay = None
        if stamp is None:
            self._departures.saw(path, document.size if document else None)
            return
        if document and document.state == "failed" and document.stamp == stamp:
            delay = retry_delay(document.failures) if document.passing else None
            if delay is None:
                return
        self._arrivals.saw(path, stamp, delay=delay)
        if delay is None:
            self._service.executor.warm_up()  # a worker starts while the file settles

    def _look_again(self, path: bytes) -> None:
        """A file may have changed while it was being prepared, or deserve a retry."""
        if self._folder_of(path) is None or (document := self._catalog.document(path)) is None:
            return
        stamp = current_stamp(self._kb, path)
        if stamp is None:
            if document.state not in ("missing", "removed") and is_gone(self._kb, path):
                self._consider(path, None, document)
        elif stamp != document.stamp or document.state in ("failed", "missing"):
            self._consider(path, stamp, document)

    def _resume(self) -> None:
        self._resume_at = float("inf")
        queued = self._catalog.in_state("queued")
        # A watched file that has gone may have moved, which the scan sorts out.
        self._start(
            resume_slots(
                self._kb,
                (
                    document
                    for document in queued
                    if not self._scheduler.is_running(document.run)
                    and not (self._folder_of(document.path) and is_gone(self._kb, document.path))
                ),
            )
        )
        for folder in self._folders:
            folder.scan_soon()

    def _settled_slots(self) -> list[Slot]:
        slots = []
        settled = self._arrivals.take_settled()
        for path in sorted(settled, key=path_order):
            document = self._catalog.document(path)
            if document is None:
                slots.append(Slot(path, stamp=settled[path]))
            elif not self._is_taken_care_of(document, settled[path]):
                slots.append(Slot(path, stamp=settled[path], redo=bool(document.redo)))
        return slots

    def _is_taken_care_of(self, document: Document, stamp: Stamp) -> bool:
        """A command may have dealt with the file while it settled."""
        if document.pending:
            return self._scheduler.is_running(document.run)
        return document.stamp == stamp and not (document.passing or document.state == "missing")

    def _departed_slots(self) -> list[Slot]:
        arriving = self._arrivals.sizes() | {
            slot.size
            for run in self._scheduler.runs
            for slot in (*run.waiting, *run.claimed)
            if slot.is_queued
        }
        by_folder: dict[Folder | None, list[bytes]] = {}
        for path in self._departures.take(arriving):
            if self._catalog.document(path) and is_gone(self._kb, path):
                by_folder.setdefault(self._folder_of(path), []).append(path)
        unmounted = tuple(mount + b"/" for mount in self._mounts if not os.path.ismount(mount))
        slots = []
        for folder, paths in by_folder.items():
            is_meant = self._settings.on_delete == "remove" and self._is_credible(folder, paths)
            for path in sorted(paths, key=path_order):
                retract = is_meant and not self._kb.absolute(path).startswith(unmounted)
                slots.append(Slot(path, Action.RETRACT_MISSING if retract else Action.MARK_MISSING))
        return slots

    def _is_credible(self, folder: Folder | None, gone: list[bytes]) -> bool:
        if folder is None or not os.path.isdir(folder.root):
            return False
        present = 0
        for document in documents_below(self._kb, self._catalog, folder.root):
            present += document.state not in ("missing", "removed")
            if not is_mass_disappearance(len(gone), max(present, len(gone))):
                return True
        log.warning(
            "%d files vanished from %s at once, so their pages are kept; "
            "`openkbd remove --missing` confirms that they are gone for good",
            len(gone),
            os.fsdecode(folder.root),
        )
        return False

    def _start(self, slots: list[Slot]) -> None:
        if slots:
            options = self._settings.run_options()
            run = Run(self._catalog.next_run(), "watch", None, time.time(), options)
            self._scheduler.start(run, slots, self._follow_own_run)

    def _follow_own_run(self, event: Event) -> None:
        self.observe(event)
        if isinstance(event, Ended) and event.stop_reason == "blocked":
            if self._resume_at == float("inf"):
                delay = self._backoff.next_delay()
                self._resume_at, self._blockage = time.monotonic() + delay, event.cause
                log.warning(
                    "%s; the work stays queued, and is tried again in %g s", event.cause, delay
                )
        elif isinstance(event, Settled) and event.lines:
            self._backoff, self._blockage = Backoff(), None

    def _folder_of(self, path: bytes) -> Folder | None:
        absolute = self._kb.absolute(path)
        return next((folder for folder in self._folders if folder.holds(absolute)), None)

    def _report(self) -> None:
        """Keep `status` informed, and log each alert once."""
        if time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + 0.5
        earlier = self._service.progress
        alerts = [alert for folder in self._folders for alert in folder.alerts()][:MOST_ALERTS]
        for alert in alerts:
            if alert not in earlier.alerts:
                log.warning("%s", alert)
        self._mounts.update(*(folder.mounts for folder in self._folders))
        self._service.progress = msgspec.structs.replace(
            earlier,
            folders=[folder.root for folder in self._folders],
            unsupported=sum(folder.unsupported for folder in self._folders),
            alerts=[*alerts, self._blockage] if self._blockage else alerts,
            mounts=sorted(self._mounts),
        )
