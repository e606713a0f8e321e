"""Turning what the folders show into runs."""

import itertools
import logging
import os
import time

import msgspec

from journal.syscalls import is_open_for_writing
from openkbd.catalog.documents import Document
from openkbd.commit.slots import Action, Slot
from openkbd.ingest.moves import relinked
from openkbd.ingest.plan import resume_slots
from openkbd.kb.names import path_order
from openkbd.kb.records import Linked, Mounted, Run, Stamp
from openkbd.kb.settings import Settings
from openkbd.owner.owner import Service
from openkbd.protocol.events import Ended, Event, Listener, Settled
from openkbd.scan.files import (
    current_stamp,
    documents_below,
    is_as_recorded,
    is_gone,
    new_roots,
)
from openkbd.watch.backoff import Backoff, retry_delay
from openkbd.watch.departures import STRAGGLER_SECONDS, Departures, is_mass_disappearance
from openkbd.watch.folder import Folder
from openkbd.watch.pages import PageWatcher
from openkbd.watch.settle import Arrivals
from openkbd.watch.spending import DailyBudget, OverviewTimer

# Past this many runs at once, files wait and form a larger set.
MOST_RUNS = 8
MOST_ALERTS = 20
OVER_BUDGET = "today's budget of {:,} tokens is used up, so new work waits until midnight"

log = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self, service: Service, roots: list[bytes], settings: Settings, listener: Listener
    ) -> None:
        self._service = service
        self._scheduler = service.scheduler
        self._layout = service.owner.ledger.layout
        self._ledger = service.owner.ledger
        self._catalog = service.owner.ledger.catalog
        self._ledger.note(new_roots(self._layout, self._catalog, roots))
        self._ledger.flush()
        self._pages = PageWatcher(service.owner)
        self._settings = settings
        self._listener = listener
        stop, mounts = service.owner.stop, self._catalog.mounts
        self._folders = [Folder(self._layout, root, settings, stop, mounts) for root in roots]
        self._arrivals = Arrivals(self._layout, settings.settle, self._is_open)
        self._departures = Departures(settings.settle)
        self._kept: set[bytes] = set()  # on their way to being marked as missing
        self._in_doubt_until: dict[Folder, float] = {}
        self._backoff = Backoff()
        self._blockage: str | None = None
        self._resume_at = 0.0  # what an earlier owner left queued goes first
        self._next_report = 0.0
        self._budget = DailyBudget(settings, self._catalog)
        self._is_over_budget = False
        self._overviews = OverviewTimer(settings, self._catalog)

    def turn(self) -> float:
        """Look, and start what has settled. Return how long to wait before the next turn."""
        if time.monotonic() >= self._resume_at or (
            self._is_over_budget and self._budget.is_new_day
        ):
            self._resume()
        for folder in self._folders:
            for difference in folder.differences(self._catalog):
                self._consider(*difference)
        due = [self._resume_at, *(folder.next_due for folder in self._folders)]
        has_room = len(self._scheduler.runs) < max(MOST_RUNS, 2 * self._settings.jobs)
        if has_room and self._resume_at == float("inf"):
            self._start(self._ignored_slots())
            if not self._is_over_budget:
                self._start(self._settled_slots())
                due.append(self._arrivals.next_due)
            if time.monotonic() >= self._departures.next_due:
                self._start(self._departed_slots())
            due.append(self._departures.next_due)
            if not (self._scheduler.runs or self._is_over_budget) and self._overviews.take_turn():
                self._start_run("overviews", [])
        wait = self._pages.turn(sum(run.queued for run in self._scheduler.runs))
        if not self._scheduler.runs:
            self._service.owner.log_notices()
        self._report()
        return min(min(due) - time.monotonic(), wait)

    def follow_links(self, links: dict[bytes, bytes]) -> None:
        """A watched link that leads elsewhere now takes its documents along."""
        for link, new in links.items():
            if (old := self._catalog.link_target(link)) == new:
                continue
            is_left = old is not None and self._folder_of(self._layout.key(old + b"/.")) is None
            slots = relinked(self._layout, self._catalog, old, new) if old and is_left else []
            self._start_run("watch", slots, then=Linked(link, new))

    def observe(self, event: Event) -> None:
        """Follow every run, whoever asked for it."""
        self._listener(event)
        if isinstance(event, Settled):
            for line in event.lines:
                self._look_again(line.path)
                self._overviews.note_change()

    def close(self) -> None:
        for folder in self._folders:
            folder.close()
        self._pages.close()

    def _consider(self, path: bytes, stamp: Stamp | None, document: Document | None) -> None:
        if document and document.pending and self._scheduler.is_running(document.run):
            return  # it gets another look when its outcome is in
        delay = None
        if stamp is None:
            self._departures.saw(path, document.size if document else None)
            return
        if document and document.state == "failed" and document.stamp == stamp:
            delay = retry_delay(document, self._layout.absolute(path))
            if delay is None:
                return
        self._arrivals.saw(path, stamp, delay=delay)
        if delay is None:
            self._service.executor.warm_up()  # a worker starts while the file settles

    def _look_again(self, path: bytes) -> None:
        """A file may have changed while it was being prepared, or deserve a retry."""
        was_kept = path in self._kept
        self._kept.discard(path)
        if self._folder_of(path) is None or (document := self._catalog.documents.get(path)) is None:
            return
        stamp = current_stamp(self._layout, path)
        if stamp is None:
            # The committer marks a file that went meanwhile as missing, whatever the policy.
            is_decided = document.state == "removed" or (
                document.state == "missing" and (was_kept or self._settings.on_delete == "keep")
            )
            if not is_decided and is_gone(self._layout, path):
                self._consider(path, None, document)
        elif document.state in ("failed", "missing") or not self._is_as_recorded(document, stamp):
            self._consider(path, stamp, document)

    def _resume(self) -> None:
        self._resume_at, self._is_over_budget = float("inf"), False
        self._overviews.note_change()
        if not (queued := self._catalog.documents.in_state("queued")):
            self._blockage = None
        self._start(resume_slots(self._layout, filter(self._is_ours_to_resume, queued)))
        for folder in self._folders:
            folder.scan_soon()

    def _is_ours_to_resume(self, document: Document) -> bool:
        if self._scheduler.is_running(document.run):
            return False
        if self._folder_of(document.path):  # one that has gone may have moved: the scan will tell
            return not is_gone(self._layout, document.path)
        if self._catalog.runs.stop_reason(document.run) not in ("max_docs", "token_budget"):
            return True
        run = self._catalog.runs.get(document.run)
        return run is not None and run.command == "watch"  # not a person's

    def _settled_slots(self) -> list[Slot]:
        slots = []
        settled = self._arrivals.take_settled()
        for path in sorted(settled, key=path_order):
            document = self._catalog.documents.get(path)
            if document is None:
                slots.append(Slot(path, stamp=settled[path]))
            elif not self._is_taken_care_of(document, settled[path]):
                redo, handling = bool(document.redo), document.handling
                slots.append(Slot(path, stamp=settled[path], redo=redo, handling=handling))
        return slots

    def _is_taken_care_of(self, document: Document, stamp: Stamp) -> bool:
        """A command may have dealt with the file while it settled."""
        if document.pending:
            return self._scheduler.is_running(document.run)
        is_settled = not (document.passing or document.state == "missing")
        return is_settled and self._is_as_recorded(document, stamp)

    def _is_as_recorded(self, document: Document, stamp: Stamp) -> bool:
        return is_as_recorded(self._layout, self._catalog, document, stamp)

    def _ignored_slots(self) -> list[Slot]:
        ignored: dict[bytes, Stamp | None] = {}
        for folder in self._folders:
            ignored |= folder.ignored
            folder.ignored.clear()
        return [
            Slot(path, Action.IGNORE, ignored[path]) for path in sorted(ignored, key=path_order)
        ]

    def _departed_slots(self) -> list[Slot]:
        arriving = self._arrivals.sizes() | {
            slot.size
            for run in self._scheduler.runs
            for slot in (*run.waiting, *run.claimed)
            if slot.is_queued
        }
        by_folder: dict[Folder, list[bytes]] = {}
        for path in self._departures.take(arriving):
            document, folder = self._catalog.documents.get(path), self._folder_of(path)
            if document and folder and is_gone(self._layout, path):
                by_folder.setdefault(folder, []).append(path)
        slots = []
        for folder, paths in by_folder.items():
            deleted = self._deleted(folder, paths) if self._settings.on_delete == "remove" else ()
            for path in sorted(paths, key=path_order):
                if path in deleted:
                    slots.append(Slot(path, Action.RETRACT_MISSING))
                elif (
                    document := self._catalog.documents.get(path)
                ) and document.state != "missing":
                    slots.append(Slot(path, Action.MARK_MISSING))
                    self._kept.add(path)
        return slots

    def _deleted(self, folder: Folder, gone: list[bytes]) -> set[bytes]:
        """Return the files whose going is believed to be a person's wish."""
        unmounted = folder.mounts.unmounted()
        gone = [path for path in gone if not self._layout.absolute(path).startswith(unmounted)]
        if not gone or not os.path.isdir(folder.root) or not self._is_credible(folder, gone):
            return set()
        return set(gone) - folder.in_conflict()

    def _is_credible(self, folder: Folder, gone: list[bytes]) -> bool:
        if time.monotonic() < self._in_doubt_until.get(folder, 0):
            return False
        present = 0
        for document in documents_below(self._layout, self._catalog, folder.root):
            present += document.state not in ("missing", "removed")
            if not is_mass_disappearance(len(gone), max(present, len(gone))):
                return True
        self._in_doubt_until[folder] = time.monotonic() + STRAGGLER_SECONDS
        log.warning(
            "%d files vanished from %s at once, so their pages are kept; "
            "`openkbd remove --missing` confirms that they are gone for good",
            len(gone),
            os.fsdecode(folder.root),
        )
        return False

    def _start(self, slots: list[Slot]) -> None:
        if slots:
            self._start_run("watch", slots)

    def _start_run(self, command: str, slots: list[Slot], then: Linked | None = None) -> None:
        def follow(event: Event) -> None:
            self._follow_own_run(event)
            if then and isinstance(event, Ended) and event.stop_reason == "drained":
                self._ledger.note([then])
                self._ledger.flush()

        options = self._settings.run_options()
        run = Run(self._catalog.runs.next_number(), command, None, time.time(), options)
        self._scheduler.start(run, slots, follow, self._budget.current())

    def _follow_own_run(self, event: Event) -> None:
        self.observe(event)
        if isinstance(event, Ended) and event.stop_reason == "blocked":
            if self._resume_at == float("inf"):
                delay = self._backoff.next_delay()
                self._resume_at, self._blockage = time.monotonic() + delay, event.cause
                log.warning(
                    "%s; the work stays queued, and is tried again in %g s", event.cause, delay
                )
        elif isinstance(event, Ended) and event.stop_reason == "token_budget":
            self._is_over_budget = True
        elif isinstance(event, Settled) and event.lines:
            self._backoff, self._blockage = Backoff(), None

    def _folder_of(self, path: bytes) -> Folder | None:
        absolute = self._layout.absolute(path)
        innermost_first = reversed(self._folders)
        return next((folder for folder in innermost_first if folder.holds(absolute)), None)

    def _is_open(self, path: bytes) -> bool:
        if self._settings.poll:  # on a network share, a lease is refused for other reasons too
            return False
        absolute = self._layout.absolute(path)
        if (is_open := is_open_for_writing(absolute)) is not None:
            return is_open
        return any(folder.is_being_written(absolute) for folder in self._folders)

    def _record_mounts(self) -> None:
        """Those of folders that another start of the daemon watched stay on record."""
        recorded = self._catalog.mounts
        points = {point for point in recorded if not any(f.bears_on(point) for f in self._folders)}
        points.update(*(folder.mounts.points for folder in self._folders))
        if points != set(recorded):
            self._ledger.note([Mounted(sorted(points))])
            self._ledger.flush()

    def _report(self) -> None:
        """Keep `status` informed, and log each alert once."""
        if time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + 0.5
        self._record_mounts()
        earlier = self._service.progress
        everything = itertools.chain(
            *(f.alerts() for f in self._folders), self._pages.faults.values()
        )
        alerts = list(itertools.islice(everything, MOST_ALERTS))
        if self._is_over_budget:
            alerts.insert(0, OVER_BUDGET.format(self._budget.limit))
        for alert in alerts:
            if alert not in earlier.alerts:
                log.warning("%s", alert)
        self._service.progress = msgspec.structs.replace(
            earlier,
            folders=[folder.root for folder in self._folders],
            unsupported=sum(folder.unsupported for folder in self._folders),
            alerts=[self._blockage, *alerts] if self._blockage else alerts,
            settling=len(self._arrivals),
        )
