"""Putting together what an owner works with, from parts that it cannot import itself."""

import contextlib
import importlib.util
from collections.abc import Iterator
from typing import Any

from openkbd.commands.ingest import Commands
from openkbd.commit.ledger import Ledger
from openkbd.errors import missing_extra
from openkbd.ingest.feeder import Feeder
from openkbd.ingest.run import ActiveRun
from openkbd.kb.layout import Layout
from openkbd.kb.settings import Settings, load_settings
from openkbd.owner.owner import Means
from openkbd.prepare.job import Executor
from openkbd.protocol.events import Listener
from openkbd.stop import Stop
from openkbd.workers.pool import ProcessPool


@contextlib.contextmanager
def open_means(settings: Settings) -> Iterator[Means]:
    with contextlib.ExitStack() as pools:
        executor: Executor = ProcessPool(settings.jobs, settings.memory_limit_mb)
        pools.callback(executor.close)
        if settings.cluster:
            executor = _cluster(settings.cluster, settings, executor)
            pools.callback(executor.close)
        yield Means(executor, _crawler)


@contextlib.contextmanager
def open_commands(
    layout: Layout, stop: Stop, listener: Listener | None = None, **flags: Any
) -> Iterator[Commands]:
    """A flag that is None was not given."""
    bounds = {name: flags.pop(name, None) for name in ("max_docs", "token_budget")}
    copy = flags.pop("copy", False)
    settings = load_settings(layout, **flags)
    with open_means(settings) as means:
        yield Commands(layout, settings, means, stop, listener, copy=copy, **bounds)


def _cluster(address: str, settings: Settings, local: Executor) -> Executor:
    if importlib.util.find_spec("distributed") is None:
        raise missing_extra("a cluster", "cluster")
    from openkbd.workers.cluster.pool import ClusterPool

    return ClusterPool(address, settings.cluster_patience, local, settings.memory_limit_mb)


def _crawler(ledger: Ledger, run: ActiveRun, urls: list[str], stop: Stop) -> Feeder:
    from openkbd.crawl.crawler import Crawler

    return Crawler(ledger, run, urls, stop)
