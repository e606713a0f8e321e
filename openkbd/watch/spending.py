"""What the daemon lets a model do: so many tokens a day, and its jobs once things are quiet."""

import time

from openkbd.catalog.catalog import Catalog
from openkbd.collection.deferred import due_model_jobs
from openkbd.kb.records import today
from openkbd.kb.settings import Settings
from openkbd.llm.budget import Budget

QUIET_SECONDS = 3.0
FIRST_RETRY_SECONDS = 10.0
LONGEST_RETRY_SECONDS = 6 * 3600.0
_NEVER = float("inf")


class DailyBudget:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self.limit = settings.daily_token_budget
        self._catalog = catalog
        self._day = ""
        self._budget = Budget(self.limit)

    @property
    def is_new_day(self) -> bool:
        return self._day != today()

    def current(self) -> Budget:
        """What was spent before a restart, or by a command, counts too."""
        if self.is_new_day:
            self._day = today()
            self._budget = Budget(self.limit, is_daily=True)
        self._budget.catch_up(sum(self._catalog.runs.spent(self._day)[1:]))
        return self._budget


class ModelJobTimer:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._catalog = catalog
        self._is_on = settings.has_model
        self._retry_seconds = FIRST_RETRY_SECONDS
        self.next_due = _NEVER
        self.note_change()

    def note_change(self) -> None:
        if self._is_on:
            self.next_due = time.monotonic() + QUIET_SECONDS

    def take_turn(self) -> bool:
        """Say whether to run the jobs that need a model now. What fails gets a later turn."""
        if time.monotonic() < self.next_due:
            return False
        if not any(due_model_jobs(self._catalog)):
            self.next_due, self._retry_seconds = _NEVER, FIRST_RETRY_SECONDS
            if self._catalog.outline.is_due:  # new topics will want overviews
                self.note_change()
            return False
        self.next_due = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(LONGEST_RETRY_SECONDS, 4 * self._retry_seconds)
        return True
