"""Choosing where documents are prepared: in this machine's processes, or on a cluster."""

import contextlib
import importlib.util
from collections.abc import Iterator

from openkbd.errors import missing_extra
from openkbd.kb.settings import Settings
from openkbd.prepare.job import Executor
from openkbd.workers.pool import ProcessPool


def check_executor(settings: Settings) -> None:
    if settings.cluster and importlib.util.find_spec("distributed") is None:
        raise missing_extra("a cluster", "cluster")


@contextlib.contextmanager
def open_executor(settings: Settings) -> Iterator[Executor]:
    with contextlib.closing(ProcessPool(settings.jobs, settings.memory_limit_mb)) as local:
        if not settings.cluster:
            yield local
            return
        check_executor(settings)
        from openkbd.workers.cluster.pool import ClusterPool

        patience, memory = settings.cluster_patience, settings.memory_limit_mb
        with contextlib.closing(ClusterPool(settings.cluster, patience, local, memory)) as cluster:
            yield cluster
