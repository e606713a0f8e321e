"""The one loop that moves every run along: plan, claim, prepare, admit, commit."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence

from openkbd.catalog.advice import unmatched
from openkbd.collection.deferred import due_model_jobs
from openkbd.collection.job import PayingRun
from openkbd.collection.topics import Topics
from openkbd.commit.committer import CommitFailed, Committer, Effects
from openkbd.commit.compaction import compact
from openkbd.commit.ledger import Ledger
from openkbd.commit.listings import Opened
from openkbd.commit.slots import Action, Slot
from openkbd.errors import Blocked
from openkbd.ingest.admission import Admission
from openkbd.ingest.arrange import rearrange
from openkbd.ingest.bounds import Bounds
from openkbd.ingest.claims import Claims
from openkbd.ingest.discover import member_slots
from openkbd.ingest.feeder import Feeder, MakeFeeder, release_references
from openkbd.ingest.models import Models
from openkbd.ingest.moves import match_moves
from openkbd.ingest.run import ActiveRun
from openkbd.ingest.waves import unopened
from openkbd.kb.digest import NO_MODEL
from openkbd.kb.faults import FAULTS_OF_THE_BASE, blockage, unexpected
from openkbd.kb.records import Run, RunEnded, StopReason
from openkbd.llm.budget import Budget, OverBudget
from openkbd.prepare.job import Executor, Result
from openkbd.protocol.events import Ended, Listener, Settled, Started
from openkbd.stop import Stop


class Scheduler:
    """Runs share the workers and the committer, but each has its own batcher and its own order."""

    def __init__(
        self,
        ledger: Ledger,
        committer: Committer,
        executor: Executor,
        make_feeder: MakeFeeder,
        purge: Callable[[], None],
        stop: Stop,
    ) -> None:
        self._ledger = ledger
        self._committer = committer
        self._claims = Claims(ledger, executor, stop)
        self._admission = Admission(ledger, self._claims, stop)
        self._stop = stop
        self._jobs: dict[ActiveRun, Iterator[bool]] = {}  # of the runs that are finishing
        self._make_feeder, self._purge = make_feeder, purge
        self._feeders: dict[ActiveRun, Feeder] = {}  # they take turns, oldest first
        self.runs: list[ActiveRun] = []
        self.settled = 0  # documents, over all runs

    def start(
        self,
        record: Run,
        discovered: list[Slot],
        listener: Listener,
        budget: Budget | None = None,
        urls: Sequence[str] = (),
    ) -> None:
        """Queue a run's slots. A run that an earlier owner began goes on under its number."""
        bounds = Bounds(self._ledger.catalog, record.options, budget)
        models = Models(self._ledger.layout, record, bounds.budget)
        run = ActiveRun(record, listener, bounds, models)
        self.runs.append(run)
        if record.run == self._ledger.catalog.runs.next_number():
            self._ledger.note([record])
        with self._guarded(run):
            try:
                moved, discovered = self._move_first(run, discovered)
            except Blocked:
                self._ledger.note(run.accept(discovered))  # for a later run, to match them again
                raise
            # In a folder that has been added before, this is often all of them.
            known = [s.line for s in itertools.takewhile(Slot.is_known, discovered) if s.line]
            self._ledger.note(run.accept(slots := discovered[len(known) :]))
            run.waiting += run.waves.release(slots, is_busy=bool(run.waiting))
            if run.options.crawl:
                self._feeders[run] = self._make_feeder(self._ledger, run, list(urls), self._stop)
            queued = run.queued
            self._claims.claim_ahead(run)
            run.listener(Started(run.number, len(moved.lines) + len(discovered), queued))
            if known or moved.lines:
                run.listener(Settled(moved.lines + known, run.queued, moved.notices))

    def _move_first(self, run: ActiveRun, slots: list[Slot]) -> tuple[Effects, list[Slot]]:
        """Paths that trade documents must do so before any is taken for an edit."""
        if unopened(slots):  # their members may be among those
            return Effects(0, [], []), slots
        moves, rest = match_moves(self._ledger.layout, self._ledger.catalog, slots, self._stop)
        if not moves:
            return Effects(0, [], []), rest
        try:
            return self._commit_group(run, [Slot(b"", Action.MOVE, moves=tuple(moves))]), rest
        except CommitFailed:  # each file then meets the cause by itself
            return Effects(0, [], []), slots

    def _next_wave(self, run: ActiveRun) -> None:
        slots = run.waves.take_all()
        if run.stop_reason != "drained":  # at a bound, so what may cost stays queued
            slots = [slot for slot in slots if not slot.is_queued]
        queued = sum(slot.is_queued for slot in slots)
        moved, slots = self._move_first(run, slots)
        run.queued -= queued - sum(slot.is_queued for slot in slots)
        if moved.lines:
            run.listener(Settled(moved.lines, run.queued, moved.notices))
        if not unopened(slots):
            slots = rearrange(self._ledger.layout, run.options.order, slots)
            if run.options.order == "cost":  # or `resume` would not know their places
                self._ledger.note(run.records(slots))
        run.waiting += run.waves.release(slots, is_busy=bool(run.waiting))

    def step(self) -> float:
        """Give each run a turn. Return how long to wait, unless woken, before the next step."""
        wait = float("inf")
        # The next one starts a step later, since the owner may leave when this one has ended.
        feeding = next(iter(self._feeders), None)
        for run in list(self.runs):
            if run.kind.is_unattended and self._ledger.catalog.is_paused:
                self.end(run, "interrupted")
                continue
            group: list[Slot] = []
            with self._guarded(run):
                if run.waves and run.is_between_waves:
                    self._next_wave(run)
                is_fed = run not in self._feeders or (run is feeding and self._feeders[run].step())
                self._claims.claim_ahead(run)  # prepare goes on in the executor from here
                self._admission.admit(run)
                if group := run.batcher.next_group(more_coming=run.has_more_coming):
                    self._commit(run, group)
                if is_fed and run.is_drained and self._finish(run):
                    self.end(run, run.stop_reason)
            wait = min(wait, run.batcher.seconds_to_wait() if run in self.runs and not group else 0)
        return wait

    def end(self, run: ActiveRun, reason: StopReason, cause: str | None = None) -> None:
        """What has no outcome yet stays queued."""
        feeder = self._feeders.get(run)
        self.hand_over(run)
        self._ledger.note([RunEnded(run.number, reason, run.queued)])
        self._ledger.flush()
        if notices := self._committer.take_notices():
            run.listener(Settled([], run.queued, notices))
        counts = feeder.counts(reason) if feeder else None
        run.listener(Ended(reason, run.queued, cause, run.models.tokens, counts))

    def hand_over(self, run: ActiveRun) -> None:
        """Stop working on a run without ending it."""
        self.runs.remove(run)
        self._jobs.pop(run, None)
        run.models.cancel()
        self._ledger.note(run.models.take_spending())
        self._claims.release(run.claimed)
        if run is next(iter(self._feeders), None):
            release_references(self._ledger)
            run.queued = self._ledger.catalog.documents.queued_by(run.number)
        if feeder := self._feeders.pop(run, None):
            feeder.cancel()

    def abandon(self) -> None:
        """Stop all work without touching the journal, which may have failed."""
        while self.runs:
            run = self.runs.pop()
            run.models.cancel()
            self._claims.drop(run.claimed)
        while self._feeders:
            self._feeders.popitem()[1].cancel()

    @contextlib.contextmanager
    def _guarded(self, run: ActiveRun) -> Iterator[None]:
        """Whatever goes wrong with one run ends that run alone, and leaves its work queued."""
        try:
            yield
        except FAULTS_OF_THE_BASE:
            raise
        except Exception as error:
            if run not in self.runs:
                raise
            if isinstance(error, OverBudget):
                self.end(run, "token_budget")
            else:
                self.end(run, "blocked", str(blockage(error) or unexpected(error)))

    def _finish(self, run: ActiveRun) -> bool:
        """Return True once the jobs that need its model are done."""
        if run not in self._jobs:
            if run.kind.ends_with_render:
                self._committer.render_all(self._ledger.catalog.style)
            if run.kind.ends_with_compaction:
                compact(self._ledger, self._stop)
            if run.kind.purges or run.kind.resumes:
                self._finish_purges(run)
            if run.kind.checks_settings:
                self._committer.notify(unmatched(self._ledger.catalog))
            self._jobs[run] = self._model_jobs(run)
        return next(self._jobs[run], True)

    def _finish_purges(self, run: ActiveRun) -> None:
        """One that has yet to remove its documents would be taken for abandoned."""
        others = [other for other in self.runs if other is not run]
        if self._ledger.catalog.purges() and not any(other.kind.purges for other in others):
            for other in others:
                other.models.stop_caching()
            self._purge()

    def _model_jobs(self, run: ActiveRun) -> Iterator[bool]:
        """Yield False whenever one has to wait."""
        name = run.options.model or run.models.latest
        if name is None and run.kind.resumes:
            name = self._ledger.catalog.runs.model_of_stopped(before=run.number)
        if name is None or name == NO_MODEL or not run.kind.runs_model_jobs:
            return
        model, budget = run.models.get(name), run.models.budget
        paying = PayingRun(model, budget, run.models.take_spending, run.listener, run.queued)
        if Topics.is_due(self._ledger.catalog):  # so that the model can write about them too
            topics = Topics(self._ledger, self._committer, self._stop)
            while not topics.step():
                yield False
        for kind in due_model_jobs(self._ledger.catalog):
            job = kind(self._ledger, self._committer, self._stop, paying)
            while not job.step():
                yield False
            if job.is_over_budget:
                run.stop_reason = "token_budget"

    def _commit_group(self, run: ActiveRun, group: list[Slot]) -> Effects:
        layout, catalog, taken = self._ledger.layout, self._ledger.catalog, set[bytes]()

        def find_members(opened: Opened) -> list[Slot]:
            slots = member_slots(opened, run.number, run.options, layout, catalog, self._stop)
            if run.kind.is_unattended:  # the daemon reports only what happens
                slots = [slot for slot in slots if slot.line is None]
            slots = [s for s in slots if not (s.is_queued and s.path in run.members)]
            slots = [s for s in slots if s.path not in taken]  # with a container around this one
            taken.update(slot.path for slot in slots)
            return slots

        effects = self._committer.commit(
            run.number, group, find_members, readmits=run.kind.readmits
        )
        run.enqueue(effects.follow_ups)
        for container, members in effects.members.items():
            run.accept(members)
            run.waves.add_members(container, members)
        return effects

    def _commit(self, run: ActiveRun, group: list[Slot]) -> None:
        started = time.monotonic()
        self._ledger.note(run.models.take_spending())
        try:
            effects = self._commit_group(run, group)
        except CommitFailed as failure:
            work = [slot for slot in group if slot.line is None]
            if not work or (len(work) == 1 and work[0].has_failed_to_commit):
                raise  # not even its failure can be recorded, so no document is at fault
            run.batcher.split(len(work))
            if len(work) == 1:
                work[0].result = Result(error=str(failure), passing=True)
                work[0].has_failed_to_commit = True
            return
        done = group[: effects.decided]
        run.batcher.passed(len(done), time.monotonic() - started)
        settled = sum(slot.is_queued for slot in done)
        run.queued -= settled
        self.settled += settled
        run.in_flight.forget(done)
        self._claims.finish(done)
        found = sum(map(len, effects.members.values()))
        run.listener(Settled(effects.lines, run.queued, effects.notices, found))
        if len(done) < len(group):
            self._retry(run, group[len(done)])

    def _retry(self, run: ActiveRun, slot: Slot) -> None:
        """The committer stopped short at this slot."""
        if slot.result is not None and slot.result.blocked:
            raise Blocked(slot.result.error)
        if slot.digesting is not None:
            slot.digesting.result()  # raises what blocks the model
        # Its bytes were taken for known, but have left the wiki since.
        self._claims.start(run, slot, known=[])
        run.in_flight.slots.extendleft(reversed(run.batcher.turn_back()))
