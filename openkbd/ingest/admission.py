"""A prepared slot gets its place in the order, and is held against the run's bounds."""

import itertools
from collections import deque

from msgspec.structs import replace

from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.ingest.arrange import give_ranks, place
from openkbd.ingest.claims import Claims
from openkbd.ingest.run import ActiveRun
from openkbd.kb.records import StopReason
from openkbd.prepare.job import Result
from openkbd.stop import Stop
from openkbd.threads import Threads


class Admission:
    def __init__(self, ledger: Ledger, claims: Claims, stop: Stop) -> None:
        self._ledger = ledger
        self._claims = claims
        self._stop = stop

    def admit(self, run: ActiveRun) -> None:
        self._place(run)
        while slot := run.in_flight.next_prepared():
            self._stop.check()
            had_room = run.bounds.documents_left > 0
            tokens = run.models.cost(slot)
            if run.kind.is_unattended and tokens > run.bounds.budget.limit:
                self._refuse(slot, tokens)
            if not slot.admitted and (bound := run.bounds.charge(slot, tokens)):
                slot.unchanged = False
                self._stop_at(run, bound)
                continue
            if slot.model and slot.result and slot.result.staged:
                self._digest(run, slot)
            slot.admitted = True
            run.batcher.enter(run.in_flight.slots.popleft())
            if had_room and not run.bounds.documents_left:
                self._stop_at(run, "max_docs")
        self._place(run)

    def _digest(self, run: ActiveRun, slot: Slot) -> None:
        """What looks like a duplicate costs no call. If it proves to be none, it comes again."""
        assert slot.result is not None
        if slot.reserved or slot.admitted:
            run.models.digest(slot)
            assert slot.digesting is not None
            slot.digesting.add_done_callback(self._stop.wake)
        else:
            slot.result = replace(slot.result, staged=False)

    def _refuse(self, slot: Slot, tokens: int) -> None:
        """It would hold up the daemon's queue for ever."""
        assert slot.result is not None
        reason = f"its {tokens:,} tokens are more than a day's budget; raise that, or `retry` it"
        slot.result = Result(slot.result.hash, slot.result.stamp, error=reason)

    def _place(self, run: ActiveRun) -> None:
        """Order the slots at the front by their content, once all of them have been read."""
        in_flight = run.in_flight
        if in_flight.placing is not None:
            if in_flight.placing.done():
                placed, in_flight.placing = in_flight.placing.result(), None
                rest = itertools.islice(in_flight.slots, len(placed), None)
                in_flight.slots = deque([*placed, *rest])
                give_ranks(placed)
                self._ledger.note(run.records(placed))
            return
        if not in_flight.slots or not (first := in_flight.slots[0]).is_unplaced:
            return
        rank = first.handling.rank
        if run.waiting and run.waiting[0].handling.rank == rank:
            return
        group = list(itertools.takewhile(lambda s: s.handling.rank == rank, in_flight.slots))
        if all(slot.is_prepared() for slot in reversed(group)):
            # It can take seconds, in which signals and other runs must still be served.
            in_flight.placing = Threads(1).submit(
                lambda: place(self._ledger.layout, "quality", group)[0]
            )
            in_flight.placing.add_done_callback(self._stop.wake)

    def _stop_at(self, run: ActiveRun, bound: StopReason) -> None:
        """Leave queued whatever may cost something. The rest is still reported."""
        claimed = [s for s in run.in_flight.slots if not s.admitted and _stays_queued(s)]
        free = deque(slot for slot in run.waiting if not _stays_queued(slot))
        if claimed or len(free) < len(run.waiting):
            run.stop_reason = bound
        run.waiting = free
        run.in_flight.withdraw(claimed)
        self._claims.release(claimed)


def _stays_queued(slot: Slot) -> bool:
    return slot.may_cost or (slot.is_queued and slot.is_unplaced)
