"""What the daemon puts off while it is busy: the deferred jobs, and giving back memory."""

import ctypes
import gc
import time

from openkbd.catalog import vocabulary
from openkbd.owner.owner import Owner
from openkbd.text import terms
from openkbd.wiki import escape

QUIET_SECONDS = 2.0
# A trickle of files never goes quiet, so it is interrupted. A backlog is left to run.
TRICKLE_SECONDS = 10.0
BACKLOG = 100
JOB_SPACING = 20  # times its own cost
STEP_SECONDS = 1.0  # between the steps of a job, while documents are under way

_NEVER = float("inf")
_MEMOS = (vocabulary.spell, terms.term_key, escape.link)


class Upkeep:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._quiet_at = self._overdue_at = self._jobs_allowed = self._stepped_at = 0.0
        self._jobs_wait = False
        self._spent = 0.0  # on the jobs that are under way

    def note_work(self) -> None:
        now = time.monotonic()
        self._quiet_at = now + QUIET_SECONDS
        self._overdue_at = min(self._overdue_at, now + TRICKLE_SECONDS)

    def turn(self, *, is_file_settling: bool) -> None:
        now = time.monotonic()
        if self._spent:  # a job is under way, and a file should wait for one of its steps at most
            has_waited = now >= self._stepped_at + STEP_SECONDS and self._owner.queued < BACKLOG
            if has_waited or not (self._owner.runs or is_file_settling):
                self._step_jobs()
            return
        is_due = now >= min(self._quiet_at, self._overdue_at)
        may_run = now >= self._jobs_allowed
        if self._owner.queued >= BACKLOG or not (is_due or (self._jobs_wait and may_run)):
            return
        self._quiet_at = self._overdue_at = _NEVER
        self._jobs_wait = not may_run
        if may_run:
            self._step_jobs()
        else:
            self._give_back_memory()

    def _step_jobs(self) -> None:
        started = time.monotonic()
        is_done = self._owner.run_deferred()
        self._stepped_at = time.monotonic()
        self._spent += self._stepped_at - started
        if is_done:
            self._jobs_allowed = time.monotonic() + (JOB_SPACING - 1) * self._spent
            self._spent = 0.0
            self._give_back_memory()

    def _give_back_memory(self) -> None:
        self._owner.drop_caches()
        for memo in _MEMOS:
            memo.cache_clear()
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc hoards what is freed
            trim(0)
