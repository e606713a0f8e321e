"""A run in progress."""

import itertools
from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from openkbd.commit.slots import Slot
from openkbd.ingest.batcher import CommitBatcher
from openkbd.ingest.bounds import Bounds
from openkbd.ingest.in_flight import InFlight
from openkbd.ingest.models import Models
from openkbd.ingest.plan import run_kind
from openkbd.ingest.waves import Waves
from openkbd.kb.layout import INSIDE
from openkbd.kb.records import Queued, Run, StopReason
from openkbd.protocol.events import Listener


class ActiveRun:
    """A slot is in `waves` until its turn, `waiting` until claimed, `in_flight` until
    admitted, and then in the `batcher`.
    """

    def __init__(self, record: Run, listener: Listener, bounds: Bounds, models: Models) -> None:
        self.number = record.run
        self.kind = run_kind(record.command)
        self.request = record.request
        self.options = record.options
        self.listener = listener
        self.bounds = bounds
        self.models = models
        self.waves = Waves()
        self.members: set[bytes] = set()  # that it has queued, so that a listing adds none twice
        self.waiting: deque[Slot] = deque()
        self.in_flight = InFlight(as_completed=record.options.order == "completion")
        self.batcher = CommitBatcher()
        self.queued = 0
        self.stop_reason: StopReason = "drained"  # once it has nothing left to do
        self._positions = itertools.count()

    def enqueue(self, slots: list[Slot]) -> list[Queued]:
        """Add slots at the end, and return the records that make them durable."""
        self.waiting += slots
        return self.accept(slots)

    def accept(self, slots: list[Slot]) -> list[Queued]:
        """Likewise, but leave it to the caller when their turn comes."""
        model, copy = self.options.model, self.options.copy
        for slot in slots if model or copy else ():
            wanted = slot.handling
            slot.handling = replace(wanted, model=model or wanted.model, copy=copy or wanted.copy)
        records = self.records(slots)
        self.members.update(record.path for record in records if INSIDE in record.path)
        self.queued += len(records)
        return records

    def records(self, slots: Iterable[Slot]) -> list[Queued]:
        return [
            Queued(self.number, slot.path, next(self._positions), slot.redo, slot.handling)
            for slot in slots
            if slot.is_queued
        ]

    @property
    def claimed(self) -> list[Slot]:
        return [*self.batcher.slots, *self.in_flight.slots]

    @property
    def has_more_coming(self) -> bool:
        return bool(self.waiting or self.in_flight.slots)

    @property
    def is_between_waves(self) -> bool:
        return not self.has_more_coming and not self.batcher.slots

    @property
    def is_drained(self) -> bool:
        return self.is_between_waves and not self.waves
