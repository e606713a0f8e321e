"""The frontier: every reference, how much it is wanted, and which bound holds it back."""

import typing
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from openkbd.catalog.catalog import Catalog
from openkbd.crawl.guard import NOT_PUBLIC
from openkbd.kb.records import CrawlOptions, Reference, ReferenceState
from openkbd.kb.urls import is_named, resolve, site_of

BOUNDS = ("max_depth", "min_demand", "per_host_cap")
_FAR = 2**31


class Entry(Struct):
    url: str
    depth: int = _FAR
    demand: int = 0
    cited_by: list[str] = []  # names of documents
    cited_as: list[str] = []  # identifiers
    state: ReferenceState = "queued"
    reason: str | None = None
    blocked_by: str | None = None


class Frontier:
    def __init__(
        self,
        catalog: Catalog,
        templates: dict[str, str],
        options: CrawlOptions,
        foreseen: Iterable[Reference] = (),
    ) -> None:
        """`foreseen` holds the records that a crawl would begin with, for a dry run."""
        self._entries: dict[str, Entry] = {}
        self.records = {r.url: r for r in (*current_records(catalog), *foreseen)}
        self._gather(catalog, templates)
        self._depths = self._measure_depths(catalog)
        # Citations from the same depth are left out of the order, since how many of those there
        # are would depend on where an earlier crawl was cut short.
        self.entries = sorted(
            self._entries.values(), key=lambda e: (e.depth, -self._pull(e), e.url)
        )
        self._apply_bounds(options)

    def next_wave(self) -> list[Entry]:
        """Return the shallowest references that no bound holds back, most wanted first."""
        free = [e for e in self.entries if e.state == "queued" and e.blocked_by is None]
        return [entry for entry in free if entry.depth == free[0].depth]

    def residual(self) -> dict[str, int]:
        states = Counter(entry.state for entry in self.entries)
        return {state: states[state] for state in typing.get_args(ReferenceState)}

    def blocked_by_bound(self) -> dict[str, int]:
        bounds = Counter(entry.blocked_by for entry in self.entries if entry.blocked_by)
        return dict.fromkeys(BOUNDS, 0) | bounds

    def _gather(self, catalog: Catalog, templates: dict[str, str]) -> None:
        entries = self._entries
        for reference, name in catalog.links.on_the_web():
            if url := resolve(reference, templates):
                entry = entries.get(url) or entries.setdefault(url, Entry(url))
                entry.cited_by.append(name)
                if reference != url and reference not in entry.cited_as:
                    entry.cited_as.append(reference)
        for url, record in self.records.items():
            if record.depth == 0:  # someone typed it
                entries.setdefault(url, Entry(url)).depth = 0
            if url in entries:
                entries[url].state, entries[url].reason = record.state, record.reason
        for entry in entries.values():
            entry.cited_by = sorted(set(entry.cited_by))
            entry.demand = len(entry.cited_by)

    def _measure_depths(self, catalog: Catalog) -> dict[str, int]:
        """Give each entry its depth. Return those of the fetched documents; all others are 0."""
        names: dict[str, str] = {}
        depths: dict[str, int] = {}
        for url, record in self.records.items():
            if record.path and (document := catalog.documents.get(record.path)) and document.name:
                name = names[url] = document.name
                depths[name] = min(record.depth, depths.get(name, _FAR))
        is_settled = False
        while not is_settled:  # a new document may be a shorter way to one fetched long ago
            is_settled = True
            for url, entry in self._entries.items():
                entry.depth = min([entry.depth, *(depths.get(n, 0) + 1 for n in entry.cited_by)])
                if url in names and entry.depth < depths[names[url]]:
                    depths[names[url]], is_settled = entry.depth, False
        return depths

    def _pull(self, entry: Entry) -> int:
        return sum(self._depths.get(name, 0) < entry.depth for name in entry.cited_by)

    def _apply_bounds(self, options: CrawlOptions) -> None:
        taken = Counter(site_of(e.url) for e in self.entries if e.state in ("fetched", "failed"))
        for entry in self.entries:
            if entry.state != "queued":
                continue
            if options.allow_hosts and not is_named(entry.url, options.allow_hosts):
                entry.blocked_by = "allow_host"
            elif entry.depth > options.max_depth:
                entry.blocked_by = "max_depth"
            elif entry.depth and entry.demand < options.min_demand:
                entry.blocked_by = "min_demand"
            elif taken[site_of(entry.url)] >= options.per_host_cap:
                entry.blocked_by = "per_host_cap"
            else:
                taken[site_of(entry.url)] += 1


def current_records(catalog: Catalog) -> Iterator[Reference]:
    """A download that could not be converted counts as fetched once `retry` has read it."""
    for record in catalog.references.records():
        document = record.state == "failed" and record.path and catalog.documents.get(record.path)
        is_read = document and document.state in ("committed", "duplicate")
        yield replace(record, state="fetched", reason=None) if is_read else record


def opening_records(
    run: int, records: Iterable[Reference], typed: Iterable[str], options: CrawlOptions
) -> list[Reference]:
    """Return what a crawl begins with: the URLs that were typed, and those to try again."""
    known = {record.url: record for record in records}
    opening = {
        url: Reference(run, url, "queued", record.depth, record.path)
        for url, record in known.items()
        if _deserves_another_try(record, options)
    }
    for url in typed:
        record = known.get(url)
        if record and record.state == "fetched":
            opening[url] = replace(record, depth=0)
        else:
            opening[url] = Reference(run, url, "queued", 0, record.path if record else None)
    return list(opening.values())


def _deserves_another_try(record: Reference, options: CrawlOptions) -> bool:
    if record.state not in ("failed", "refused"):
        return False
    was_guarded = NOT_PUBLIC in (record.reason or "")
    return options.retry or (was_guarded and is_named(record.url, options.allow_hosts))
