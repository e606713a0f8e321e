"""What a crawl would find, without touching the network or the knowledge base."""

from collections.abc import Iterable

from msgspec import Struct

from openkbd.crawl.frontier import Entry, Frontier, opening_records
from openkbd.kb import snapshot
from openkbd.kb.catalog import Catalog
from openkbd.kb.layout import Layout
from openkbd.kb.records import CrawlOptions
from openkbd.kb.urls import typed_urls


class CrawlPlan(Struct, frozen=True):
    frontier: list[Entry]  # what is still queued first, and the most wanted first
    residual: dict[str, int]


def preview(
    kb: Layout, templates: dict[str, str], options: CrawlOptions, urls: Iterable[str]
) -> CrawlPlan:
    seeds = typed_urls(urls)

    def plan(catalog: Catalog) -> CrawlPlan:
        opening = opening_records(catalog.next_run(), catalog.references.records(), seeds, options)
        frontier = Frontier(catalog, templates, options, opening)
        entries = sorted(
            frontier.entries, key=lambda e: (e.state != "queued", e.depth > 0, -e.demand)
        )
        return CrawlPlan(entries, frontier.residual())

    return snapshot.read(kb, lambda view: plan(view.catalog))
