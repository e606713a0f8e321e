"""The front page and OpenKB's registry, which a large collection does not write at each commit."""

from openkbd.catalog.catalog import Catalog
from openkbd.collection.job import Job
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.stop import Stop


class Index(Job):
    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop) -> None:
        super().__init__(ledger, committer, stop)
        committer.drop_caches()  # to make room
        self._steps = committer.update_index()

    @staticmethod
    def is_due(catalog: Catalog) -> bool:
        return not catalog.listed

    def compute(self) -> None:
        """It is rendered as it is written."""

    def publish(self) -> bool:
        for _ in self._steps:
            self._stop.wake()
            return False
        return True
