"""Reading the wiki and the story of its documents, for every front end."""

import contextlib
import logging
import sqlite3
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from openkbd.catalog import snapshot
from openkbd.catalog.metadata import Filters
from openkbd.defaults import SEARCH_LIMIT
from openkbd.errors import OpenkbdError, UsageError
from openkbd.kb.layout import PAGE_FOLDERS, SOURCE, TOPICS, Layout
from openkbd.kb.wiki_files import WikiFiles, advice_on
from openkbd.links.resolve import bare
from openkbd.search import browse, find
from openkbd.search.browse import Entries
from openkbd.search.index.access import consult
from openkbd.search.index.tables import Tables
from openkbd.search.index.updater import ANY_WIKI
from openkbd.search.linking import Resolver
from openkbd.text import markdown
from openkbd.text.markdown import Link
from openkbd.text.parts import parts
from openkbd.text.tokens import cut_to

ALWAYS_SWEPT = 20_000  # pages; to look for notes in each takes less than starting the command

log = logging.getLogger(__name__)


class Unreadable(OpenkbdError):
    def __init__(self, file: str, error: OSError) -> None:
        super().__init__(f"cannot read {file}: {advice_on(error)}")


class Results(Struct, frozen=True):
    hits: list[find.Hit]
    warnings: list[str]  # a sentence for what could not be searched
    suggestion: str | None = None  # a near spelling, if there are no hits

    def logged(self) -> list[find.Hit]:
        """Return the hits, for a caller whose warnings go to the log."""
        for warning in self.warnings:
            log.warning("%s", warning)
        if self.suggestion:
            log.warning("did you mean: %s", self.suggestion)
        return self.hits


class Page(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    part: int
    parts: int
    text: str
    backlinks: Entries


def search(
    layout: Layout,
    query: str,
    *,
    limit: int = SEARCH_LIMIT,
    rescan: bool = False,
    filters: Filters | None = None,
) -> Results:
    """Find the best pages that hold every word of `query`, one for each document.

    `rescan` first looks at every page, and tries again those that could not be read.
    """
    if limit < 1:
        raise UsageError(f"the limit is {limit}; ask for at least one result")
    names, warnings = chosen_documents(layout, filters)

    def is_huge(db: sqlite3.Connection) -> bool:
        return Tables(db).has_more_than(ALWAYS_SWEPT)

    def results(db: sqlite3.Connection) -> Results:
        finder = find.Finder(db, names)
        hits = finder.hits(query, limit)
        return Results(
            hits, find.warnings(db) + warnings, None if hits else finder.suggestion(query)
        )

    found = consult(layout, results, rescan=rescan, sweep=ALWAYS_SWEPT)
    if not (found.hits or rescan) and consult(layout, is_huge):
        found = consult(layout, results, sweep=ANY_WIKI)
    paths = originals(layout, {hit.document for hit in found.hits if hit.document})
    return replace(found, hits=[replace(h, path=paths.get(h.document or "")) for h in found.hits])


def chosen_documents(layout: Layout, filters: Filters | None) -> tuple[list[str] | None, list[str]]:
    """Return the names of those that pass, or None without filters, and any warnings."""
    if not filters:
        return None, []
    chosen = snapshot.read_indexed(layout, lambda c: c.metadata.select(filters, layout))
    return list(filter(None, chosen.names.values())), chosen.warnings


def originals(layout: Layout, names: set[str]) -> dict[str, str]:
    """Return the path of each document. A base that awaits its salvage is searched without."""

    def paths(view: snapshot.Snapshot) -> dict[str, str]:
        documents = ((name, view.catalog.documents.named(name)) for name in names)
        return {name: layout.shown(document.path) for name, document in documents if document}

    with contextlib.suppress(OpenkbdError):
        return snapshot.read(layout, paths) if names else {}
    return {}


def own_pages(layout: Layout, *, limit: int, offset: int = 0) -> Entries:
    """Return those outside the folders that are generated."""
    return consult(layout, lambda db: browse.outside(db, (*PAGE_FOLDERS, TOPICS), limit, offset))


def list_pages(layout: Layout, folder: str = "", *, limit: int, offset: int = 0) -> Entries:
    return consult(layout, lambda db: browse.below(db, folder, limit, offset))


def backlinks(layout: Layout, page: str, *, limit: int, offset: int = 0) -> Entries:
    return consult(layout, lambda db: Resolver(layout, db).backlinks(page, limit, offset))


def read_page(layout: Layout, name: str, part: int, *, size: int, most_backlinks: int) -> Page:
    """Return a part of a page as it is written. `name` is its file, or a link to it."""
    files = WikiFiles(layout)
    page = (
        name.removesuffix(".md")
        if files.has(name.removesuffix(".md"))
        else page_meant(layout, name)
    )
    if page is None or (found := files.stream(page)) is None:
        raise UsageError(f"the wiki has no page {name!r}; find one with search or list_pages")
    text, total = _part(page, found.chunks, size, part)
    if part > total:
        raise UsageError(f"the page ends with part {total}; ask for one up to that")
    return Page(f"{page}.md", part, total, text, backlinks(layout, page, limit=most_backlinks))


def page_meant(layout: Layout, name: str) -> str | None:
    """It is not known which page held the link, but only source pages write `./name.md`."""
    link = bare(next(iter(markdown.links(name)), Link(name, is_wikilink=True)))
    if not link.target.isprintable():
        return None
    placed = (link, SOURCE.page("_") if link.target.startswith("./") else "")
    return consult(layout, lambda db: Resolver(layout, db).pages([placed])).get(placed)


def _part(page: str, chunks: Iterator[str], size: int, number: int) -> tuple[str, int]:
    """Return the part with that number, from 1, and how many there are."""
    wanted, total = "", 0
    try:
        for total, part in enumerate(parts(chunks, size, cut_to), 1):
            wanted = part if total <= number else wanted
    except OSError as error:
        raise Unreadable(f"{page}.md", error) from error
    return wanted, total
