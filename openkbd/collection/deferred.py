"""The jobs that wait for the queue to drain, in the order in which they run."""

import logging
from collections.abc import Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.collection.index import Index
from openkbd.collection.job import Job, ModelJob
from openkbd.collection.overviews import Overviews
from openkbd.collection.topics import Topics
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.kb.faults import FAULTS_OF_THE_BASE, unexpected
from openkbd.stop import Stop

JOBS: tuple[type[Job], ...] = (Overviews, Index, Topics)


log = logging.getLogger(__name__)


def due_model_jobs(catalog: Catalog) -> Iterator[type[ModelJob]]:
    """Each is asked at its turn, since one job can make the next due."""
    return (job for job in JOBS if issubclass(job, ModelJob) and job.is_due(catalog))


class LocalJobs:
    """Those that need no model, and so no run."""

    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop) -> None:
        self._catalog = ledger.catalog
        self._arguments = (ledger, committer, stop)
        self._unfinished: dict[type[Job], Job] = {}

    @property
    def is_under_way(self) -> bool:
        return bool(self._unfinished)

    def step(self) -> bool:
        """Return True once none is under way. One that fails is still due the next time."""
        for kind in (kind for kind in JOBS if not issubclass(kind, ModelJob)):
            job = self._unfinished.pop(kind, None)
            try:
                if job or kind.is_due(self._catalog):
                    job = job or kind(*self._arguments)
                    if not job.step():
                        self._unfinished[kind] = job
                        break
            except FAULTS_OF_THE_BASE:
                raise
            except Exception as error:
                log.warning(
                    "cannot bring the %s up to date: %s", kind.__name__.lower(), unexpected(error)
                )
        return not self.is_under_way
