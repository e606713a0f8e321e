"""How many tokens may still be spent on a model."""

import contextlib
import math
import threading
from collections.abc import Iterator

from openkbd.errors import Blocked


class Budget:
    """Runs and threads may share one.

    Work is admitted on estimates, which are *reserved* in order. Each call then *holds* the most
    that it can cost, until the server says what it *spent*.
    """

    def __init__(self, limit: int | None, spent: int = 0, *, is_daily: bool = False) -> None:
        self.limit = math.inf if limit is None else limit
        self.is_daily = is_daily
        self.reserved = self.spent = spent
        self._held = 0
        self._lock = threading.Condition()
        self._turn = threading.Lock()  # or small calls would keep overtaking a large one

    def reserve(self, tokens: int) -> bool:
        with self._lock:
            if tokens and self.reserved + tokens > self.limit:
                return False
            self.reserved += tokens
            return True

    def overdraw(self, tokens: int) -> None:
        """Work that has begun goes before work that was admitted after it."""
        with self._lock:
            self.reserved += tokens

    @contextlib.contextmanager
    def hold(self, least: int, most: int) -> Iterator[int]:
        """Give the tokens that a call may use. That is less than `most` only if no more is left."""
        with self._turn, self._lock:
            self._lock.wait_for(
                lambda: not self._held or self.spent + self._held + most <= self.limit
            )
            if (tokens := int(min(most, self.limit - self.spent))) < least:
                raise OverBudget("the token budget is used up")
            self._held += tokens
        try:
            yield tokens
        finally:
            with self._lock:
                self._held -= tokens
                self._lock.notify_all()

    def spend(self, tokens: int, *, estimate: int) -> None:
        """Too high an estimate stays reserved, or timing would decide what else is admitted."""
        with self._lock:
            self.spent += tokens
            self.reserved += max(0, tokens - estimate)

    def forfeit(self, tokens: int) -> None:
        """Count what a held call may have cost. Raise if its hold no longer covers another try."""
        with self._lock:
            self.spend(tokens, estimate=0)
            if self.spent + self._held > self.limit:
                raise OverBudget("the token budget is used up by calls that timed out")

    def catch_up(self, spent: int) -> None:
        """Count what others have spent of it, given the total."""
        with self._lock:
            self.spend(max(0, spent - self.spent), estimate=0)


class OverBudget(Blocked):
    """A call does not fit: those before it have cost more than was estimated."""


class TaskBudget:
    """One task's part of a budget. What the task needs beyond that, it takes from the rest."""

    def __init__(self, budget: Budget, reserved: int) -> None:
        self._budget = budget
        self._own = Budget(reserved)

    def pay(self, tokens: int) -> None:
        if not self._own.reserve(tokens):
            self._budget.overdraw(tokens)
