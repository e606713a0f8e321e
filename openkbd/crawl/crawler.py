"""Feeding a run from the frontier, one depth at a time.

References are claimed and committed in the frontier's order, whichever download ends first, and
the next wave is chosen only when this one is in the wiki. So timing has no say in the result.
"""

import functools
import math
import posixpath
import time
from collections import deque
from concurrent.futures import Future

from msgspec.structs import replace

from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.crawl.earlier import EarlierDownloads
from openkbd.crawl.fetcher import Download, Fetcher
from openkbd.crawl.frontier import Entry, Frontier, opening_records
from openkbd.crawl.guard import Guard, Refused, Unfetched
from openkbd.crawl.http import USER_AGENT
from openkbd.ingest.run import ActiveRun
from openkbd.kb.layout import STAGING
from openkbd.kb.records import DocumentOptions, Reference, Site, StopReason
from openkbd.kb.settings import load_settings
from openkbd.kb.urls import site_of
from openkbd.protocol.events import DocumentOutcome, FrontierCounts
from openkbd.stop import Stop
from openkbd.threads import Threads

WIDTH = 8  # downloads at a time, each from another host
AHEAD = 32  # references claimed and not yet committed
_ENDED = ("fetched", "failed", "refused")


class Crawler:
    """For `add`, it fetches only the URLs that were typed, even if they were fetched before."""

    _earlier: EarlierDownloads  # from the first step on

    def __init__(self, ledger: Ledger, run: ActiveRun, urls: list[str], stop: Stop) -> None:
        assert run.options.crawl is not None
        self._ledger = ledger
        self._run = run
        self._urls = urls
        self._stop = stop
        self._options = run.options.crawl
        self._is_crawl = run.kind.follows_citations
        self._threads = Threads(WIDTH)
        self._wave: deque[Entry] = deque()
        self._claims: deque[tuple[Reference, Future[Download]]] = deque()
        self._enqueued: set[bytes] = set()
        self._room = run.options.max_docs or math.inf
        self._fetcher: Fetcher | None = None
        self._templates: dict[str, str] = {}
        self._typed = set(urls)  # now or in an earlier run
        self._owed = (
            [] if self._is_crawl else urls
        )  # `add` counts no frontier, so each needs a line

    def step(self) -> bool:
        run, fetcher = self._run, self._fetcher or self._begin()
        if run.stop_reason != "drained":
            return self._wind_up()
        while self._claims and self._claims[0][1].done():
            self._ledger.note(run.enqueue([self._slot(*self._claims.popleft())]))
        if self._is_crawl and run.is_drained and not (self._wave or self._claims):
            self._wave.extend(self._frontier().next_wave())
        self._claim_ahead(fetcher)
        if self._wave and self._room <= 0 and run.is_drained and not self._claims:
            run.stop_reason = "max_docs"
            return self._wind_up()
        return run.is_drained and not (self._wave or self._claims)

    def cancel(self) -> None:
        if self._fetcher is not None:
            self._fetcher.cancel()

    def counts(self, reason: StopReason) -> FrontierCounts | None:
        """Only a frontier that drained proves that a bound is what kept a reference back."""
        if not self._is_crawl:
            return None
        frontier = self._frontier()
        return FrontierCounts(
            frontier.residual(), frontier.blocked_by_bound() if reason == "drained" else {}
        )

    def _wind_up(self) -> bool:
        """Name the URLs that a bound kept `add` from, since `resume` fetches nothing."""
        run = self._run
        if self._owed and run.is_drained:
            records = self._ledger.catalog.references.records()
            done = {r.url for r in records if r.run == run.number and r.state in _ENDED}
            reason = f"the run stopped at --{run.stop_reason.replace('_', '-')}; add it again"
            left = (url for url in self._owed if url not in done)
            run.enqueue(
                [Slot(b"", line=DocumentOutcome(b"", "skipped", None, reason, url=u)) for u in left]
            )
            self._owed = []
        return not self._owed

    def _begin(self) -> Fetcher:
        layout, number = self._ledger.layout, self._run.number
        settings = load_settings(layout)
        settings = replace(
            settings, crawl_timeout=min(settings.crawl_timeout, self._run.options.timeout)
        )
        self._templates = settings.templates()
        hosts = self._options.allow_hosts if self._is_crawl else set(map(site_of, self._urls))
        guard = Guard(hosts, is_exclusive=self._is_crawl and bool(hosts))
        fetcher = self._fetcher = Fetcher(layout.path(STAGING), guard, settings)

        frontier = self._frontier()
        records, self._earlier = frontier.records, EarlierDownloads(frontier)
        self._typed |= {url for url, record in records.items() if record.depth == 0}
        # Under an owner that died, this run may have finished some already.
        done = {url for url, r in records.items() if r.run == number and r.state != "queued"}
        self._room -= sum(entry.url in done for entry in frontier.entries)
        typed = [url for url in self._urls if url not in done]
        if not self._is_crawl:
            self._wave.extend(Entry(url, 0) for url in typed)
            return fetcher
        fetcher.known = {
            url: r.path for url, r in records.items() if r.state == "fetched" and r.path
        }
        earlier = (record for url, record in records.items() if url not in done)
        self._ledger.note(opening_records(number, earlier, typed, self._options))
        return fetcher

    def _frontier(self) -> Frontier:
        templates = self._templates or load_settings(self._ledger.layout).templates()
        return Frontier(self._ledger.catalog, templates, self._options)

    def _claim_ahead(self, fetcher: Fetcher) -> None:
        """A document's tokens show only once it is here, so a budget means one at a time."""
        run = self._run
        ahead = 1 if run.options.token_budget else AHEAD
        busy = len(self._claims) + len(run.waiting) + len(run.claimed)
        count = int(max(0, min(ahead - busy, self._room, len(self._wave))))
        if not count:
            return
        claims = [self._earlier.claim(run.number, self._wave.popleft()) for _ in range(count)]
        self._room -= count
        self._ledger.note(claims)
        self._ledger.flush()
        for claim in claims:
            future = self._threads.submit(functools.partial(fetcher.fetch, claim.url))
            future.add_done_callback(self._stop.wake)
            self._claims.append((claim, future))

    def _slot(self, claim: Reference, future: Future[Download]) -> Slot:
        try:
            download = future.result()
        except Unfetched as problem:
            is_ours = isinstance(problem, Refused) and self._is_crawl
            ended = replace(claim, state="refused" if is_ours else "failed", reason=str(problem))
            line = DocumentOutcome(b"", "skipped" if is_ours else "failed", None, str(problem))
            return Slot(b"", line=line, references=(ended,))
        fetched = replace(claim, state="fetched", path=download.path)
        # A URL that one typed is a reference of its own. Those that it redirects to are not.
        depth = max(1, claim.depth)
        others = (
            replace(fetched, url=url, depth=0 if url in self._typed else depth, cited_as=())
            for url in download.hops[1:]
        )
        references = (fetched, *others)
        if download.origin is None or download.path in self._enqueued:
            reason = f"it leads to {download.path.decode()}, which is fetched already"
            return Slot(
                b"", line=DocumentOutcome(b"", "skipped", None, reason), references=references
            )
        self._enqueued.add(download.path)
        self._note_site(site_of(download.origin.url))
        replaced = self._earlier.replaced_by(download.hops, download.path)
        old_type, new_type = (
            posixpath.splitext(p or b"")[1] for p in (replaced.path, download.path)
        )
        return Slot(
            download.path,
            stamp=(download.size, 0, 0),
            redo=old_type not in (b"", new_type),  # the same bytes read differently now
            handling=DocumentOptions(origin=download.origin),
            download=download.file,
            replaces=replaced.path,
            references=references + replaced.others,
        )

    def _note_site(self, site: str) -> None:
        if not self._ledger.catalog.references.has_site(self._run.number, site):
            self._ledger.note([Site(self._run.number, site, time.time(), USER_AGENT)])
