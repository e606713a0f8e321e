"""What a crawl would find, without touching the network or the knowledge base."""

import contextlib
from collections.abc import Iterable

from msgspec import Struct

from journal import RealDisk
from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.crawl.frontier import Entry, Frontier, current_records, opening_records
from openkbd.kb.layout import CATALOG, Layout
from openkbd.kb.records import CrawlOptions
from openkbd.kb.stored import DigestDamaged, read_published
from openkbd.kb.urls import typed_urls


class CrawlPlan(Struct, frozen=True):
    frontier: list[Entry]  # what is still queued first, and the most wanted first
    residual: dict[str, int]


def preview(
    layout: Layout, templates: dict[str, str], options: CrawlOptions, urls: Iterable[str]
) -> CrawlPlan:
    seeds = typed_urls(urls)

    def plan(view: snapshot.Snapshot) -> CrawlPlan:
        catalog = view.catalog
        if view.is_unsettled or not layout.path(CATALOG).exists():
            _read_citations(layout, catalog)
        opening = opening_records(
            catalog.runs.next_number(), current_records(catalog), seeds, options
        )
        frontier = Frontier(catalog, templates, options, opening)
        entries = sorted(
            frontier.entries, key=lambda e: (e.state != "queued", e.depth > 0, -e.demand)
        )
        return CrawlPlan(entries, frontier.residual())

    return snapshot.read(layout, plan)


def _read_citations(layout: Layout, catalog: Catalog) -> None:
    """A reader's own catalog comes from the journal, which does not say who cites what."""
    disk = RealDisk(layout.root)
    catalog.references.retract_all()
    for name in catalog.documents.names():
        with contextlib.suppress(DigestDamaged):  # an open transaction may have taken it away
            catalog.references.cite(name, read_published(disk, name).content.references)
