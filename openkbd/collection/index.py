"""The front page and OpenKB's registry, which a large collection does not write at each commit."""

from openkbd.catalog.catalog import Catalog
from openkbd.collection.job import Job


class Index(Job):
    @staticmethod
    def is_due(catalog: Catalog) -> bool:
        return not catalog.listed

    def compute(self) -> None:
        """It is rendered as it is written, so only make room for that."""
        self._committer.drop_caches()

    def publish(self) -> bool:
        self._committer.write_index()
        return True
