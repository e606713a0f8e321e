"""The owner: the one process that changes a knowledge base, from recovery to a clean stop."""

import contextlib
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import msgspec

from journal import RealDisk
from openkbd.catalog import projection, snapshot
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.errors import Blocked, Interrupted
from openkbd.ingest.feeder import MakeFeeder
from openkbd.ingest.scheduler import Scheduler
from openkbd.kb import privacy
from openkbd.kb.faults import CatalogDamaged, translate_errors
from openkbd.kb.layout import Layout, page_file
from openkbd.kb.lock import is_locked
from openkbd.kb.progress import Progress, mounts_of_format_1, write_progress
from openkbd.kb.records import Closed, Mounted
from openkbd.kb.settings import load_settings
from openkbd.openkb.lock import openkb_lock
from openkbd.owner.inbox import Inbox
from openkbd.owner.indexer import Indexer
from openkbd.owner.recovery import RecoveryReport, recover
from openkbd.prepare.job import Executor
from openkbd.protocol.requests import waiting_requests
from openkbd.stop import Stop
from openkbd.wiki.index import INDEX

T = TypeVar("T")

PROGRESS_SECONDS = 0.5
RATE_SAMPLES = 60
log = logging.getLogger(__name__)


class Owner:
    def __init__(self, ledger: Ledger, recovery: RecoveryReport, stop: Stop) -> None:
        self.ledger = ledger
        self.recovery = recovery
        self.committer = Committer(ledger, stop)
        self.indexer = Indexer(ledger)
        self.stop = stop

    def apply_style(self) -> None:
        """Make the wiki follow the settings, which also gives a new or deleted one its pages."""
        catalog, style = self.ledger.catalog, load_settings(self.ledger.layout).style()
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

    def _front_page_fault(self) -> str:
        """An earlier version betrays a checkout, or a restored copy of the whole wiki."""
        file, written = page_file(INDEX), self.ledger.catalog.written
        with contextlib.suppress(OSError):
            if (front := self.ledger.store.disk.read(file)) is None:
                return "front page has gone"
            if written.holds(file, front) and not written.is_latest(file, front):
                return "front page is an old one"
        return ""

    def make_private(self) -> None:
        """Close the base once, so that a person's own `chmod` stands."""
        layout = self.ledger.layout
        if not self.ledger.catalog.is_closed:
            self.committer.notify(privacy.close_folders(layout))
            mounts = mounts_of_format_1(layout)
            self.ledger.note([Closed(), *([Mounted(mounts)] if mounts else [])])
            self.ledger.flush()
        self.committer.hide_from_git()
        self.committer.notify(privacy.tracked_by_git(layout))

    def run_deferred(self) -> None:
        """Do what was put off until the queue drained, and give back memory."""
        self.indexer.finish()
        try:
            self.committer.write_index()
        except Blocked as failure:
            log.warning("the index is out of date: %s", failure)
        self.log_notices()
        self.committer.drop_caches()

    def log_notices(self) -> None:
        for notice in self.committer.take_notices():
            log.warning("%s", notice)


def own(
    layout: Layout, stop: Stop, work: Callable[[Owner], T], *, prefer_rollback: bool = False
) -> T:
    """Recover, then do `work`. The caller holds the lock. A damaged catalog means a second go."""

    def attempt() -> T:
        with translate_errors(layout), contextlib.ExitStack() as cleanup:
            store = snapshot.open_store(layout)
            assert isinstance(store.disk, RealDisk)
            cleanup.callback(store.disk.close)
            with openkb_lock(layout, stop):
                ledger, report = recover(layout, store, stop, prefer_rollback=prefer_rollback)
            cleanup.callback(ledger.catalog.close)
            owner = Owner(ledger, report, stop)
            cleanup.callback(owner.indexer.close)
            cleanup.callback(owner.log_notices)
            owner.make_private()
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


class Means(NamedTuple):
    """What an owner needs to serve any request. The layers above supply it."""

    executor: Executor
    make_feeder: MakeFeeder


class Service:
    """An owner at work: it serves requests, and whatever runs its caller starts."""

    def __init__(self, owner: Owner, means: Means) -> None:
        self.owner = owner
        self.executor = means.executor
        self.scheduler = Scheduler(owner.ledger, owner.committer, *means, owner.stop)
        self.inbox = Inbox(owner.ledger, owner.committer, self.scheduler, owner.stop)
        self.progress = Progress(os.getpid())
        self._written: Progress | None = None
        self._samples: deque[tuple[float, int]] = deque(maxlen=RATE_SAMPLES)
        self._next_sample = 0.0

    def turn(self) -> float:
        """Do what can be done now, and return how long to wait before the next turn."""
        self.owner.stop.check()
        self.owner.ledger.store.check()
        wait = min(self.inbox.poll(), self.scheduler.step())
        self.owner.indexer.keep_pace()
        self._report_progress()
        return wait

    def leave(self) -> None:
        """End the runs, except those that a waiting command will take over."""
        requests = waiting_requests(self.owner.ledger.layout)
        for run in list(self.scheduler.runs):
            is_foreign = run.request in requests and run.request not in self.inbox.own
            if is_foreign and is_locked(requests[run.request or ""]):
                self.scheduler.hand_over(run)
            else:
                self.scheduler.end(run, "interrupted")
        self.owner.ledger.flush()

    def _report_progress(self) -> None:
        now = time.monotonic()
        if now < self._next_sample:
            return
        self._next_sample = now + PROGRESS_SECONDS
        runs = self.scheduler.runs
        if not runs:
            self._samples.clear()
        self._samples.append((now, self.scheduler.settled))
        (then, before), (_, settled) = self._samples[0], self._samples[-1]
        progress = msgspec.structs.replace(
            self.progress,
            preparing=[
                slot.path
                for run in runs
                for slot in run.claimed
                if slot.future and slot.future.running()
            ],
            remaining=sum(run.queued for run in runs),
            per_second=round((settled - before) / (now - then), 2) if settled > before else None,
        )
        if progress != self._written:
            write_progress(self.owner.ledger.layout, progress)
            self._written = progress


@contextlib.contextmanager
def serving(owner: Owner, means: Means) -> Iterator[Service]:
    """Leaving the block, even by an interrupt, releases all claims and leaves staging empty."""
    for sentence in owner.recovery.sentences():
        log.warning("recovery: %s", sentence)
    owner.apply_style()
    service = Service(owner, means)
    try:
        with contextlib.suppress(Interrupted):
            yield service
        service.leave()
    finally:
        # After a fault, only workers' files go: the rest of staging is recovery's evidence.
        service.scheduler.abandon()
        service.inbox.close()
