"""Turning what the folders show into runs."""

import functools
import logging
import time

from msgspec.structs import replace

from journal.syscalls import is_open_for_writing
from openkbd.catalog.documents import Document
from openkbd.commit.slots import Action, Slot
from openkbd.ingest.discover import resume_slots
from openkbd.ingest.moves import relinked
from openkbd.ingest.plan import run_kind
from openkbd.kb.names import path_order
from openkbd.kb.records import Linked, Mounted, Stamp
from openkbd.kb.settings import Settings
from openkbd.owner.owner import Owner
from openkbd.protocol.events import Ended, Event, Settled
from openkbd.scan.files import current_stamp, is_as_recorded, is_gone, new_roots
from openkbd.scan.members import split
from openkbd.watch.alerts import Alerts
from openkbd.watch.backoff import Backoff, retry_delay
from openkbd.watch.departures import Departures
from openkbd.watch.folder import Folder
from openkbd.watch.pages import PageWatcher
from openkbd.watch.settle import Arrivals
from openkbd.watch.spending import DailyBudget, ModelJobTimer

# Past this many runs at once, files wait and form a larger set.
MOST_RUNS = 8
REPORT_SECONDS = 0.5

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, owner: Owner, roots: list[bytes], settings: Settings) -> None:
        self._owner = owner
        self._layout = layout = owner.layout
        self._catalog = catalog = owner.catalog
        self._settings = settings
        owner.record(new_roots(layout, catalog, roots))
        owner.subscribe(self._observe)
        self._pages = PageWatcher(owner)
        self._folders = [Folder(layout, catalog, root, settings, owner.stop) for root in roots]
        self._stamp_of = functools.partial(current_stamp, layout, catalog)
        self._arrivals = Arrivals(self._stamp_of, settings.settle, self._is_open)
        self._departures = Departures(layout, catalog, settings, self._folder_of)
        self._backoff = Backoff()
        self._resume_at = 0.0  # what an earlier owner left queued goes first
        self._next_report = 0.0
        self._links: dict[bytes, bytes] = {}
        self._budget = DailyBudget(settings, catalog)
        self._is_over_budget = False
        self._model_jobs = ModelJobTimer(settings, catalog)
        self.alerts = Alerts(owner, self._folders)

    def turn(self) -> float:
        """Look, and start what has settled. Return how long to wait before the next turn."""
        has_budget_again = self._is_over_budget and self._budget.is_new_day
        if is_paused := self._catalog.is_paused:
            self._resume_at = 0.0  # for as soon as that ends
        elif time.monotonic() >= self._resume_at or has_budget_again:
            links, self._links = self._links, {}
            self._follow_links(links)
            self._resume()
        for folder in self._folders:
            for difference in folder.differences():
                self._consider(*difference)
        due = [float("inf") if is_paused else self._resume_at]
        due += (folder.next_due for folder in self._folders)
        has_room = len(self._owner.runs) < max(MOST_RUNS, 2 * self._settings.jobs)
        if has_room and self._resume_at == float("inf"):
            self._start(self._ignored_slots())
            if not self._is_over_budget:
                self._start(self._settled_slots())
                due.append(self._arrivals.next_due)
            if time.monotonic() >= self._departures.next_due:
                self._start(self._departures.take_slots(self._arriving_sizes()))
            due.append(self._departures.next_due)
            if not (self._owner.runs or self._is_over_budget) and self._model_jobs.take_turn():
                self._start_run("overviews", [])
        wait = self._pages.turn(self._owner.queued)
        if not self._owner.runs:
            self._owner.log_notices()
        self._report()
        return min(min(due) - time.monotonic(), wait)

    @property
    def is_file_settling(self) -> bool:
        return self._arrivals.has_newcomer

    def follow_links(self, links: dict[bytes, bytes]) -> None:
        """Have that done before any other work, which a pause puts off."""
        self._links = links

    def _follow_links(self, links: dict[bytes, bytes]) -> None:
        """A watched link that leads elsewhere now takes its documents along."""
        for link, new in links.items():
            if (old := self._catalog.link_target(link)) == new:
                continue
            is_left = old is not None and self._folder_of(self._layout.key(old + b"/.")) is None
            slots = relinked(self._layout, self._catalog, old, new) if old and is_left else []
            self._start_run("watch", slots, then=Linked(link, new))

    def close(self) -> None:
        for folder in self._folders:
            folder.close()
        self._pages.close()

    def _observe(self, event: Event) -> None:
        if isinstance(event, Settled):
            for line in event.lines:
                self._look_again(line.path)
                self._model_jobs.note_change()

    def _consider(self, path: bytes, stamp: Stamp | None, document: Document | None) -> None:
        if document and document.pending and self._owner.is_running(document.run):
            return  # it gets another look when its outcome is in
        delay = None
        if stamp is None:
            self._departures.saw(path, document.size if document else None)
            return
        if document and document.state == "failed" and document.stamp == stamp:
            delay = retry_delay(document, self._layout.absolute(split(self._layout, path)[0]))
            if delay is None:
                return
        self._arrivals.saw(path, stamp, delay=delay)
        if delay is None:
            self._owner.warm_up()  # a worker starts while the file settles

    def _look_again(self, path: bytes) -> None:
        """A file may have changed while it was being prepared, or deserve a retry."""
        is_kept = self._departures.stays_as_missing(path)
        if self._folder_of(path) is None or (document := self._catalog.documents.get(path)) is None:
            return
        stamp = self._stamp_of(path)
        if stamp is None:
            # The committer marks a file that went meanwhile as missing, whatever the policy.
            is_decided = document.state == "removed" or (document.state == "missing" and is_kept)
            if not is_decided and is_gone(self._layout, self._catalog, path):
                self._consider(path, None, document)
        elif document.state in ("failed", "missing") or not self._is_as_recorded(document, stamp):
            self._consider(path, stamp, document)

    def _resume(self) -> None:
        self._resume_at, self._is_over_budget = float("inf"), False
        self._model_jobs.note_change()
        if not (queued := self._catalog.documents.in_state("queued")):
            self.alerts.blockage = None
        self._start(
            resume_slots(self._layout, self._catalog, filter(self._is_ours_to_resume, queued))
        )
        for folder in self._folders:
            folder.scan_soon()

    def _is_ours_to_resume(self, document: Document) -> bool:
        if self._owner.is_running(document.run):
            return False
        if self._folder_of(document.path):  # one that has gone may have moved: the scan will tell
            return not is_gone(self._layout, self._catalog, document.path)
        if self._catalog.runs.stop_reason(document.run) not in ("max_docs", "token_budget"):
            return True
        run = self._catalog.runs.get(document.run)
        return run is not None and run_kind(run.command).is_unattended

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
            return self._owner.is_running(document.run)
        is_settled = not (document.passing or document.state == "missing")
        return is_settled and self._is_as_recorded(document, stamp)

    def _is_as_recorded(self, document: Document, stamp: Stamp) -> bool:
        return is_as_recorded(self._layout, self._catalog, document, stamp)

    def _ignored_slots(self) -> list[Slot]:
        ignored: dict[bytes, Slot] = {}
        for folder in self._folders:
            ignored |= {p: Slot(p, Action.IGNORE, stamp) for p, stamp in folder.ignored.items()}
            folder.ignored.clear()
        return [ignored[path] for path in sorted(ignored, key=path_order)]

    def _arriving_sizes(self) -> dict[bytes, int]:
        slots = (
            slot for run in self._owner.runs for slot in (*run.waves, *run.waiting, *run.claimed)
        )
        return self._arrivals.sizes() | {slot.path: slot.size for slot in slots if slot.is_queued}

    def _start(self, slots: list[Slot]) -> None:
        if slots:
            self._start_run("watch", slots)

    def _start_run(self, command: str, slots: list[Slot], then: Linked | None = None) -> None:
        def follow(event: Event) -> None:
            self._follow_own_run(event)
            if then and isinstance(event, Ended) and event.stop_reason == "drained":
                self._owner.record([then])

        removes = self._settings.on_delete == "remove"
        options = replace(self._settings.run_options(), removes_deleted=removes)
        self._owner.start_run(command, slots, options, self._budget.current(), follow)

    def _follow_own_run(self, event: Event) -> None:
        match event:
            case Ended("blocked", cause=cause) if self._resume_at == float("inf"):
                delay = self._backoff.next_delay()
                self._resume_at, self.alerts.blockage = time.monotonic() + delay, cause
                log.warning("%s; the work stays queued, and is tried again in %g s", cause, delay)
            case Ended("token_budget"):
                self._is_over_budget = True
            case Settled(lines) if lines:
                self._backoff, self.alerts.blockage = Backoff(), None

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
            self._owner.record([Mounted(sorted(points))])

    def _report(self) -> None:
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + REPORT_SECONDS
            self._record_mounts()
            spent = self._budget.limit if self._is_over_budget else None
            self.alerts.report(self._pages.faults.values(), len(self._arrivals), spent)
