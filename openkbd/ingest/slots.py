"""A slot is one document's place in a run, from discovery to its outcome."""

import enum
from concurrent.futures import Future

from msgspec import Struct

from openkbd.ingest.events import Line
from openkbd.kb.records import Stamp
from openkbd.prepare.job import Result


class Action(enum.Enum):
    INGEST = enum.auto()
    REMOVE = enum.auto()  # a person asked
    MARK_MISSING = enum.auto()  # the file is gone, and its pages stay
    RETRACT_MISSING = enum.auto()  # the file is gone, and so go its pages


class Slot(Struct, eq=False):
    path: bytes
    action: Action = Action.INGEST
    stamp: Stamp | None = None  # when it was discovered
    redo: bool = False  # prepare and publish it even if its bytes are known
    line: Line | None = None  # set if the outcome needs neither work nor a record
    output: str | None = None  # the worker's file in staging
    future: Future[Result] | None = None
    result: Result | None = None

    @property
    def is_queued(self) -> bool:
        """Whether the journal holds it as work to be done."""
        return self.line is None and self.action is Action.INGEST

    @property
    def size(self) -> int:
        return self.stamp[0] if self.stamp else 0

    def is_ready(self) -> bool:
        if self.result is None and self.future is not None and self.future.done():
            self.result = self.future.result()
        return self.result is not None or not self.is_queued
