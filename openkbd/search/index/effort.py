"""How long indexing goes on before a question is answered."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from openkbd.kb.layout import Layout
from openkbd.kb.lock import current_owner
from openkbd.kb.progress import read_progress
from openkbd.search.index.budget import budget_of
from openkbd.search.index.tables import Tables
from openkbd.search.index.updater import IndexUpdater
from openkbd.search.words import remember_at_most

PATIENCE_SECONDS = 1.0  # spent on catching up, while an import goes on adding to the work

log = logging.getLogger(__name__)


class Effort(NamedTuple):
    go_on: Callable[[], bool]
    rescan: bool = False
    documents_only: bool = False

    def spend(self, layout: Layout, tables: Tables) -> None:
        budget, updater = budget_of(layout), IndexUpdater(layout, tables)
        remember_at_most(budget.remembered_runs)
        tables.db.execute(f"PRAGMA cache_size = -{budget.cache_bytes // 1024}")
        tables.buffer_at_most(budget.buffer_bytes)
        updater.take_stock(rescan=self.rescan)
        while updater.index_batch(
            budget.batch_characters, self.go_on, documents_only=self.documents_only
        ):
            if not self.go_on():
                return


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
