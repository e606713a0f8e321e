"""The jobs that wait for the queue to drain, in the order in which they run."""

from openkbd.catalog.catalog import Catalog
from openkbd.collection.index import Index
from openkbd.collection.job import Job, ModelJob
from openkbd.collection.overviews import Overviews

JOBS: tuple[type[Job], ...] = (Overviews, Index)


def due_model_jobs(catalog: Catalog) -> list[type[ModelJob]]:
    return [job for job in JOBS if issubclass(job, ModelJob) and job.is_due(catalog)]


def local_jobs() -> list[type[Job]]:
    """Return those that need no model, and so no run."""
    return [job for job in JOBS if not issubclass(job, ModelJob)]
