"""The front page and OpenKB's registry, which a large collection does not write at each commit."""

import logging

from openkbd.catalog.catalog import Catalog
from openkbd.collection.job import Job
from openkbd.errors import Blocked

log = logging.getLogger(__name__)


class Index(Job):
    @staticmethod
    def is_due(catalog: Catalog) -> bool:
        return not catalog.listed

    def compute(self) -> None:
        """It is rendered as it is written, so only make room for that."""
        self._committer.drop_caches()

    def publish(self) -> bool:
        try:
            self._committer.write_index()
        except Blocked as failure:
            log.warning("the index is out of date: %s", failure)
        return True
