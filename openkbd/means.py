"""Putting together what an owner works with, from parts that it cannot import itself."""

import contextlib
from collections.abc import Iterator

from openkbd.ingest.feeder import Feeder
from openkbd.ingest.ledger import Ledger
from openkbd.ingest.owner import Means
from openkbd.ingest.run import ActiveRun
from openkbd.kb.settings import Settings
from openkbd.prepare.pool import ProcessPool
from openkbd.stop import Stop


@contextlib.contextmanager
def open_means(settings: Settings) -> Iterator[Means]:
    with contextlib.closing(ProcessPool(settings.jobs, settings.memory_limit_mb)) as executor:
        yield Means(executor, _crawler)


def _crawler(ledger: Ledger, run: ActiveRun, urls: list[str], stop: Stop) -> Feeder:
    from openkbd.crawl.crawler import Crawler

    return Crawler(ledger, run, urls, stop)
