"""How long indexing goes on before a question is answered, and in how much memory."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.kb.lock import current_owner
from openkbd.kb.progress import read_progress
from openkbd.search.index.tables import Tables
from openkbd.search.index.updater import SMALL_WIKI, IndexUpdater
from openkbd.search.words import remember_at_most

PATIENCE_SECONDS = 1.0  # spent on catching up, while an import goes on adding to the work
_MB = 2**20
_RESERVED = 56 * _MB  # for the interpreter, and one piece of a page

log = logging.getLogger(__name__)


class Effort(NamedTuple):
    go_on: Callable[[], bool]
    rescan: bool = False
    documents_only: bool = False
    sweep: int = SMALL_WIKI

    def is_needed(self, layout: Layout, tables: Tables) -> bool:
        return self.rescan or not IndexUpdater(layout, tables, self.sweep).is_current()

    def spend(self, layout: Layout, tables: Tables) -> None:
        """Stay within the limit unaided: inside someone's program the kernel cannot enforce it."""
        spare = memory_limit(layout) - _RESERVED
        remember_at_most(min(spare // 2000, 100_000))
        tables.db.execute(f"PRAGMA cache_size = -{min(spare // 8, 32 * _MB) // 1024}")
        tables.buffer_at_most(min(spare // 16, 16 * _MB))
        characters = min(spare // 200, 16_000_000)
        updater = IndexUpdater(layout, tables, self.sweep)
        updater.take_stock(rescan=self.rescan)
        while updater.index_batch(characters, self.go_on, documents_only=self.documents_only):
            if not self.go_on():
                return


def memory_limit(layout: Layout) -> int:
    """In bytes. A mistake in the settings is for other commands to report."""
    from openkbd.kb.settings import Settings, load_settings  # most searches never need it

    try:
        return load_settings(layout).memory_limit_mb * _MB
    except UsageError:
        return Settings().memory_limit_mb * _MB


class Patience:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._has_spoken = False
        self._is_spent = False

    def lasts(self) -> bool:
        if self._is_spent or time.monotonic() < self._deadline:
            return not self._is_spent
        owner, progress = current_owner(self._layout), read_progress(self._layout)
        if owner and owner.pid == progress.pid and progress.remaining:
            log.warning("documents are being added, and the newest are not searchable yet")
            self._is_spent = True
        elif not self._has_spoken:
            log.info("bringing the search index up to date")
            self._has_spoken = True
        return not self._is_spent
