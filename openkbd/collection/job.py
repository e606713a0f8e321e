"""Work on the whole collection, which is put off until the queue has drained."""

import abc
from collections.abc import Callable
from typing import NamedTuple

from openkbd.catalog.catalog import Catalog
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.kb.records import Spent
from openkbd.llm.budget import Budget
from openkbd.llm.model import Model
from openkbd.protocol.events import Listener
from openkbd.stop import Stop


class Job(abc.ABC):
    """The owner makes one when it is due, and steps it until it is done."""

    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop) -> None:
        self._ledger = ledger
        self._committer = committer
        self._stop = stop

    @staticmethod
    @abc.abstractmethod
    def is_due(catalog: Catalog) -> bool: ...

    @abc.abstractmethod
    def compute(self) -> None:
        """Change nothing. What takes long goes on in the background, and wakes `stop`."""

    @abc.abstractmethod
    def publish(self) -> bool:
        """Commit what is ready. Return True once there is nothing more to wait for."""

    def step(self) -> bool:
        self.compute()
        return self.publish()


class PayingRun(NamedTuple):
    """What a job needs of the run that pays for its model."""

    model: Model
    budget: Budget
    take_spending: Callable[[], list[Spent]]
    listener: Listener
    queued: int


class ModelJob(Job):
    """It is the last stage of a run, so its tokens count towards that run's budget."""

    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop, run: PayingRun) -> None:
        super().__init__(ledger, committer, stop)
        self._run = run
        self.is_over_budget = False
