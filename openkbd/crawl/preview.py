"""What a crawl would find, without touching the network or the knowledge base."""

from collections.abc import Iterable

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.crawl.frontier import Entry, Frontier, current_records, opening_records
from openkbd.kb.layout import Layout
from openkbd.kb.records import CrawlOptions
from openkbd.kb.urls import typed_urls


class CrawlPlan(Struct, frozen=True):
    frontier: list[Entry]  # what is still queued first, and the most wanted first
    residual: dict[str, int]


def preview(
    layout: Layout, templates: dict[str, str], options: CrawlOptions, urls: Iterable[str]
) -> CrawlPlan:
    seeds = typed_urls(urls)

    def plan(catalog: Catalog) -> CrawlPlan:
        opening = opening_records(
            catalog.runs.next_number(), current_records(catalog), seeds, options
        )
        frontier = Frontier(catalog, templates, options, opening)
        entries = sorted(
            frontier.entries, key=lambda e: (e.state != "queued", e.depth > 0, -e.demand)
        )
        return CrawlPlan(entries, frontier.residual())

    return snapshot.read_indexed(layout, plan)
