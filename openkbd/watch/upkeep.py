"""What the daemon puts off while it is busy: writing a large index, and giving back memory."""

import ctypes
import gc
import time

from openkbd.catalog import indexed
from openkbd.owner.owner import Owner
from openkbd.text import terms
from openkbd.wiki import escape

QUIET_SECONDS = 2.0
# A trickle of files never goes quiet, so it is interrupted. A backlog is left to run.
TRICKLE_SECONDS = 10.0
BACKLOG = 100
LISTING_SPACING = 20  # times its own cost

_NEVER = float("inf")
_MEMOS = (indexed.spell, terms.term_key, escape.link)


class Upkeep:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._quiet_at = self._overdue_at = self._listing_allowed = 0.0
        self._listing_waits = False

    def note_work(self) -> None:
        now = time.monotonic()
        self._quiet_at = now + QUIET_SECONDS
        self._overdue_at = min(self._overdue_at, now + TRICKLE_SECONDS)

    def turn(self, queued: int) -> None:
        now = time.monotonic()
        is_due = now >= min(self._quiet_at, self._overdue_at)
        may_list = now >= self._listing_allowed
        if queued >= BACKLOG or not (is_due or (self._listing_waits and may_list)):
            return
        self._quiet_at = self._overdue_at = _NEVER
        self._listing_waits = not may_list
        if may_list:
            self._owner.run_deferred()
            self._listing_allowed = now + LISTING_SPACING * (time.monotonic() - now)
        self._give_back_memory()

    def _give_back_memory(self) -> None:
        self._owner.committer.drop_caches()
        for memo in _MEMOS:
            memo.cache_clear()
        gc.collect()
        self._owner.ledger.catalog.drop_cache()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc hoards what is freed
            trim(0)
