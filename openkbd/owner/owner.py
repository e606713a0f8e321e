"""The owner: the one process that changes a knowledge base, from recovery to a clean stop."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

from journal import RealDisk, Record
from openkbd.catalog import projection, snapshot
from openkbd.collection.deferred import LocalJobs
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.errors import Blocked, Interrupted
from openkbd.ingest.feeder import Feeder
from openkbd.ingest.run import ActiveRun
from openkbd.ingest.scheduler import Scheduler
from openkbd.kb import privacy
from openkbd.kb.faults import CatalogDamaged, translate_errors
from openkbd.kb.layout import SEARCH_INDEX, Layout, page_file
from openkbd.kb.lock import Holder, OwnerLock, current_owner, is_locked
from openkbd.kb.progress import Progress, mounts_of_format_1
from openkbd.kb.records import Closed, Mounted, RunOptions
from openkbd.kb.settings import Settings, load_settings
from openkbd.llm.budget import Budget
from openkbd.openkb.lock import openkb_lock
from openkbd.owner.corrector import Corrector
from openkbd.owner.embedder import Embedder
from openkbd.owner.inbox import Inbox
from openkbd.owner.indexer import Indexer
from openkbd.owner.progress import ProgressWriter
from openkbd.owner.purge import finish_purges
from openkbd.owner.recovery import RecoveryReport, recover
from openkbd.prepare.job import Executor
from openkbd.protocol.events import Event, Listener
from openkbd.protocol.report import ReportBuilder
from openkbd.protocol.requests import waiting_requests
from openkbd.stop import Stop
from openkbd.wiki.index import INDEX
from openkbd.workers.executor import open_executor

T = TypeVar("T")

_PROBE_SECONDS = 0.02
log = logging.getLogger(__name__)


def take_lock(layout: Layout, command: str) -> OwnerLock | Holder:
    """Return the lock, or else who has it."""
    while (lock := OwnerLock.acquire(layout, command)) is None:
        time.sleep(_PROBE_SECONDS)
        if holder := current_owner(layout):
            return holder
    return lock


class Owner:
    """Only the process that holds the lock makes one, with `run`."""

    def __init__(
        self, ledger: Ledger, recovery: RecoveryReport, executor: Executor, stop: Stop
    ) -> None:
        self.layout = ledger.layout
        self.catalog = ledger.catalog
        self.disk = ledger.disk
        self.ownership = ledger.ownership
        self.committer = Committer(ledger, stop)
        self.recovery = recovery
        self.stop = stop
        self._ledger = ledger
        self._executor = executor
        self._scheduler = Scheduler(ledger, self.committer, executor, _crawler, self.purge, stop)
        self.corrector = Corrector(ledger, self.committer)
        self._inbox = Inbox(ledger, self.committer, self.corrector, self._scheduler, stop)
        self._indexer = Indexer(ledger)
        self._embedder = Embedder(ledger)
        self._deferred = LocalJobs(ledger, self.committer, stop)
        self._progress = ProgressWriter(self.layout, self._scheduler)

    @classmethod
    def run(
        cls,
        layout: Layout,
        stop: Stop,
        work: Callable[[Self], T],
        executor: Executor | None = None,
        *,
        prefer_rollback: bool = False,
    ) -> T:
        """Recover, then do `work`. A damaged catalog means a second go."""

        def attempt() -> T:
            with translate_errors(layout), contextlib.ExitStack() as cleanup:
                store = snapshot.open_store(layout)
                assert isinstance(store.disk, RealDisk)
                cleanup.callback(store.disk.close)
                with openkb_lock(layout, stop):
                    ledger, report = recover(layout, store, stop, prefer_rollback=prefer_rollback)
                cleanup.callback(ledger.catalog.close)
                workers = executor or cleanup.enter_context(open_executor(Settings()))
                owner = cls(ledger, report, workers, stop)
                cleanup.callback(owner._indexer.close)
                cleanup.callback(owner._embedder.close)
                cleanup.callback(owner.log_notices)
                owner._make_private()
                owner.committer.rewrite_stale_pages()
                return work(owner)

        try:
            return attempt()
        except CatalogDamaged:
            with translate_errors(layout):
                for _ in snapshot.open_store(layout).reader().frames():
                    pass  # it may be a newer release's, or all that is left of a damaged journal
                projection.delete_catalog(layout)
            return attempt()

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Leaving the block, even by an interrupt, releases all claims and leaves staging empty."""
        for sentence in self.recovery.sentences():
            log.warning("recovery: %s", sentence)
        self.apply_style()
        self.corrector.follow()
        try:
            self.purge()
        except Blocked as blockage:
            log.warning("%s", blockage)
        try:
            with contextlib.suppress(Interrupted):
                yield
            self._inbox.end_runs()
            self._ledger.flush()
        finally:
            # After a fault, only workers' files go: the rest of staging is recovery's evidence.
            self._scheduler.abandon()
            self._inbox.close()

    def serve_request(self, request: str, builder: ReportBuilder) -> None:
        """Serve until this process's own request has ended, then leave nothing deferred."""
        self._inbox.own[request] = builder
        with self.serving():
            while not builder.is_done:
                wait = self.turn()
                self.stop.wait(0 if builder.is_done else wait)
        self.stop.check()
        self.finish_deferred()

    def finish_deferred(self) -> None:
        """What takes more than one turn is left to the next owner, if a command waits to be it."""
        while not (self.run_deferred() or self._is_awaited()):
            self.stop.wait(1)
            self.stop.check()
        self._indexer.wait(self.stop)
        while self._embedder.is_working() and not (self.stop.requested or self._is_awaited()):
            self.stop.beat()
            self.stop.wait(_PROBE_SECONDS)
        if self.stop.requested and self._embedder.is_working():
            log.warning("the vectors are not done; `openkbd resume` goes on with them")

    def turn(self) -> float:
        """Do what can be done now, and return how long to wait before the next turn."""
        self.stop.check()
        self._ledger.store.check()
        wait = min(self._inbox.poll(), self._scheduler.step())
        self._indexer.keep_pace()
        self._embedder.is_working()
        self._progress.write_if_due()
        return wait

    def subscribe(self, listener: Listener) -> None:
        """Have it hear the events of every run, whoever asked for the run."""
        self._inbox.subscribers.append(listener)

    def start_run(
        self,
        command: str,
        slots: list[Slot],
        options: RunOptions,
        budget: Budget,
        listener: Listener,
    ) -> None:
        """Start a run that no request asked for."""

        def tell(event: Event) -> None:
            for each in (*self._inbox.subscribers, listener):
                each(event)

        self._scheduler.start(self.catalog.runs.new(command, options), slots, tell, budget)

    @property
    def runs(self) -> Sequence[ActiveRun]:
        return self._scheduler.runs

    @property
    def queued(self) -> int:
        return sum(run.queued for run in self.runs)

    def is_running(self, number: int) -> bool:
        return any(run.number == number for run in self.runs)

    def warm_up(self) -> None:
        self._executor.warm_up()

    def record(self, records: Sequence[Record]) -> None:
        """Make facts durable that change no file."""
        self._ledger.note(records)
        self._ledger.flush()

    def show_in_status(self, watching: Progress) -> None:
        self._progress.show(watching)

    def run_deferred(self) -> bool:
        """Give a turn to what was put off until the queue drained. Return True once all is done."""
        # Not at every step, or each that writes would start a process.
        if self._indexer.is_following or not self._deferred.is_under_way:
            self._indexer.finish()
        is_done = self._deferred.step()
        self.log_notices()
        if is_done:
            self._embedder.follow()
            self.drop_caches()
        return is_done

    def purge(self) -> None:
        """Finish the purges that are due."""
        if self.catalog.purges():
            had_index = self.layout.path(SEARCH_INDEX).exists()
            self._indexer.close()
            self._embedder.close()
            finish_purges(self._ledger, self.committer, self.stop)
            if had_index:
                self._indexer.start()

    def index_edits(self) -> None:
        self._indexer.note_edit()
        self._indexer.finish()

    def drop_caches(self) -> None:
        self.committer.drop_caches()
        self.catalog.drop_cache()

    def log_notices(self) -> None:
        for notice in self.committer.take_notices():
            log.warning("%s", notice)

    def apply_style(self) -> None:
        """Make the wiki follow the settings, which also gives a new or deleted one its pages."""
        catalog, style = self.catalog, load_settings(self.layout).style()
        if catalog.style.renderer != style.renderer:
            cause = "pages are another release's"
        elif catalog.style != style:
            cause = "settings have changed"
        else:
            cause = self._front_page_fault()
        if cause:
            if catalog.is_rendered:
                log.info("the wiki's %s, so every page is rendered again", cause)
            self.committer.render_all(style)

    def reload(self) -> None:
        """Read the corrections again, and the settings that pages depend on."""
        self.apply_style()
        self.corrector.reload()
        self._embedder.follow()
        self.log_notices()

    def _is_awaited(self) -> bool:
        return any(map(is_locked, waiting_requests(self.layout).values()))

    def _front_page_fault(self) -> str:
        """An earlier version betrays a checkout, or a restored copy of the whole wiki."""
        file, written = page_file(INDEX), self.catalog.written
        with contextlib.suppress(OSError):
            if (front := self.disk.read(file)) is None:
                return "front page has gone"
            if written.holds(file, front) and not written.is_latest(file, front):
                return "front page is an old one"
        return ""

    def _make_private(self) -> None:
        """Close the base once, so that a person's own `chmod` stands."""
        if not self.catalog.is_closed:
            self.committer.notify(privacy.close_folders(self.layout))
            mounts = mounts_of_format_1(self.layout)
            self.record([Closed(), *([Mounted(mounts)] if mounts else [])])
        self.committer.hide_from_git()
        self.committer.notify(privacy.tracked_by_git(self.layout))


def _crawler(ledger: Ledger, run: ActiveRun, urls: list[str], stop: Stop) -> Feeder:
    from openkbd.crawl.crawler import Crawler  # its HTTP client loads slowly

    return Crawler(ledger, run, urls, stop)
