"""The owner's side of requests: turning each into a run, once."""

import logging
import time
from pathlib import Path

from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.errors import OpenkbdError
from openkbd.ingest.plan import run_kind
from openkbd.ingest.scheduler import Scheduler
from openkbd.kb.faults import FAULTS_OF_THE_BASE, unexpected
from openkbd.kb.lock import is_locked
from openkbd.kb.settings import load_settings
from openkbd.owner.corrector import Corrector
from openkbd.protocol.events import Ended, Event, Listener, Refused, Settled
from openkbd.protocol.requests import ReceivedRequest, waiting_requests
from openkbd.scan.pictures import picture_changes
from openkbd.stop import Stop

POLL_SECONDS = 0.2
log = logging.getLogger(__name__)


class Inbox:
    def __init__(
        self,
        ledger: Ledger,
        committer: Committer,
        corrector: Corrector,
        scheduler: Scheduler,
        stop: Stop,
    ) -> None:
        self._ledger = ledger
        self._committer = committer
        self._corrector = corrector
        self._scheduler = scheduler
        self._stop = stop
        self._received: dict[str, ReceivedRequest] = {}
        self._unreadable: set[str] = set()
        self._next_poll = 0.0
        self.subscribers: list[Listener] = []  # they hear of every run
        self.own: dict[str, Listener] = {}  # requests of this process, which need no reply file

    def poll(self) -> float:
        """Start new requests and stop cancelled ones. Return the seconds until the next poll."""
        if time.monotonic() >= self._next_poll:
            waiting = waiting_requests(self._ledger.layout)
            for run in list(self._scheduler.runs):
                if run.request is not None and run.request not in waiting:
                    self._scheduler.end(run, "interrupted")
            for request, path in waiting.items():
                if any(run.kind.holds_back_requests for run in self._scheduler.runs):
                    break
                if request not in self._received and request not in self._unreadable:
                    self._open(request, path)
            self._next_poll = time.monotonic() + POLL_SECONDS
        return self._next_poll - time.monotonic()

    def end_runs(self) -> None:
        """End them all, except those that a waiting command will take over."""
        requests = waiting_requests(self._ledger.layout)
        for run in list(self._scheduler.runs):
            is_foreign = run.request in requests and run.request not in self.own
            if is_foreign and is_locked(requests[run.request or ""]):
                self._scheduler.hand_over(run)
            else:
                self._scheduler.end(run, "interrupted")

    def close(self) -> None:
        """Leave unfinished requests for the next owner."""
        while self._received:
            self._received.popitem()[1].close(served=False)

    def _open(self, request_id: str, path: Path) -> None:
        try:
            received = self._received[request_id] = ReceivedRequest(path)
        except FileNotFoundError:
            return
        except OSError as error:
            log.warning("cannot serve the request %s: %s", path, error.strerror)
            self._unreadable.add(request_id)
            return

        def listener(event: Event) -> None:
            self.own.get(request_id, received.reply)(event)
            for subscriber in self.subscribers:
                subscriber(event)
            if isinstance(event, Settled) and not (self.subscribers or request_id in self.own):
                for notice in event.notices:  # whoever asked may have been killed
                    log.warning("%s", notice)
            if isinstance(event, Ended | Refused):
                self._received.pop(request_id).close(served=True)

        catalog = self._ledger.catalog
        earlier = catalog.runs.of_request(request_id)
        if earlier is not None and (reason := catalog.runs.stop_reason(earlier.run)):
            listener(Ended(reason, catalog.documents.queued_by(earlier.run)))
        elif not ((request := received.read()) and (kind := run_kind(request.command)).plan):
            listener(Refused("the running openkbd is older than this one; restart it", 2))
        else:
            run = earlier or catalog.runs.new(request.command, request.options, request_id)
            try:
                if kind.starts_with_rebuild:
                    self._committer.rebuild(load_settings(self._ledger.layout).style())
                if request.correction:
                    self._corrector.write(request.correction, run)
                else:
                    self._corrector.follow()
                picture_changes.note()
                slots = kind.plan(request, run.run, self._ledger, self._stop)
            except FAULTS_OF_THE_BASE:
                raise
            except Exception as error:
                exit_code = error.exit_code if isinstance(error, OpenkbdError) else 1
                listener(Refused(unexpected(error), exit_code))
            else:
                self._scheduler.start(run, slots, listener, urls=request.urls)
