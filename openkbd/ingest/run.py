"""A run in progress."""

import itertools
from collections import deque

from openkbd.ingest.events import Listener
from openkbd.ingest.gate.gate import Gate
from openkbd.ingest.slots import Slot
from openkbd.kb.records import Queued, Run


class ActiveRun:
    """Its slots go from `waiting` to the gate when claimed, and leave the gate with an outcome."""

    def __init__(self, record: Run, listener: Listener) -> None:
        self.number = record.run
        self.command = record.command
        self.request = record.request
        self.options = record.options
        self.listener = listener
        self.waiting: deque[Slot] = deque()
        self.gate = Gate()
        self.queued = 0
        self.next_position = itertools.count().__next__

    def enqueue(self, slots: list[Slot]) -> list[Queued]:
        """Add slots at the end, and return the records that make them durable."""
        self.waiting += slots
        records = [
            Queued(self.number, slot.path, self.next_position(), slot.redo)
            for slot in slots
            if slot.is_queued
        ]
        self.queued += len(records)
        return records

    @property
    def is_drained(self) -> bool:
        return not self.waiting and not self.gate.slots
