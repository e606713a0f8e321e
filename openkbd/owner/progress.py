"""Keeping `status` informed of what the owner is doing."""

import os
import time
from collections import deque

from msgspec.structs import replace

from openkbd.ingest.scheduler import Scheduler
from openkbd.kb.layout import Layout
from openkbd.kb.progress import Progress, write_progress

PROGRESS_SECONDS = 0.5
RATE_SAMPLES = 60


class ProgressWriter:
    def __init__(self, layout: Layout, scheduler: Scheduler) -> None:
        self._layout = layout
        self._scheduler = scheduler
        self._written: Progress | None = None
        self._samples: deque[tuple[float, int]] = deque(maxlen=RATE_SAMPLES)
        self._next_sample = 0.0
        self._before = 0  # documents that were settled before the present import
        self._watching = Progress()  # the daemon's part

    def show(self, watching: Progress) -> None:
        """A change of alerts is written at once."""
        earlier, self._watching = self._watching, watching
        if watching.alerts != earlier.alerts:
            self._next_sample = 0.0
            self.write_if_due()

    def write_if_due(self) -> None:
        now = time.monotonic()
        if not self._scheduler.runs:
            self._before = self._scheduler.settled
        if now < self._next_sample:
            return
        self._next_sample = now + PROGRESS_SECONDS
        runs = self._scheduler.runs
        if not runs:
            self._samples.clear()
        self._samples.append((now, self._scheduler.settled))
        (then, before), (_, settled) = self._samples[0], self._samples[-1]
        claimed = (slot for run in runs for slot in run.claimed)
        progress = replace(
            self._watching,
            pid=os.getpid(),
            preparing=[slot.path for slot in claimed if slot.future and slot.future.running()],
            remaining=sum(run.queued for run in runs),
            done=settled - self._before,
            per_second=round((settled - before) / (now - then), 2) if settled > before else None,
        )
        if progress != self._written:
            write_progress(self._layout, progress)
            self._written = progress
