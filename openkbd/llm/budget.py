"""How many tokens may still be spent on a model."""

import math
import threading

from openkbd.errors import Blocked


class Budget:
    """Estimated tokens, reserved before they are spent. Runs and threads may share one."""

    def __init__(self, limit: int | None, reserved: int = 0) -> None:
        self.limit = math.inf if limit is None else limit
        self.reserved = reserved
        self._lock = threading.Lock()

    def reserve(self, tokens: int) -> bool:
        with self._lock:
            if tokens and self.reserved + tokens > self.limit:
                return False
            self.reserved += tokens
            return True


class OverBudget(Blocked):
    """A call that was not foreseen, such as a retry, does not fit."""


class TaskBudget:
    """One task's part of a budget. What the task needs beyond that, it takes from the rest."""

    def __init__(self, budget: Budget, reserved: int) -> None:
        self._budget = budget
        self._own = Budget(reserved)

    def pay(self, tokens: int) -> None:
        if not (self._own.reserve(tokens) or self._budget.reserve(tokens)):
            raise OverBudget("the token budget is used up")
