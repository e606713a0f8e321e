"""The questions that the index answers."""

import itertools
import posixpath
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from openkbd.defaults import SEARCH_LIMIT
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.search.index.access import consult
from openkbd.search.query import Query, parse, with_spaces
from openkbd.search.ranking import ranked
from openkbd.search.snippet import Span, snippet


class Hit(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str
    snippet: str  # plain text, on one line
    highlights: list[Span]  # slices of the snippet, in code points

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Yield the snippet piece by piece, and whether each is highlighted."""
        edges = [0, *itertools.chain(*self.highlights), len(self.snippet)]
        for number, (start, end) in enumerate(itertools.pairwise(edges)):
            yield self.snippet[start:end], number % 2 == 1


class Entry(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str


class Entries(Struct, frozen=True):
    total: int
    pages: list[Entry]


def search(kb: Layout, query: str, *, limit: int = SEARCH_LIMIT, rescan: bool = False) -> list[Hit]:
    """Return the best pages that hold every word of `query`, one for each document.

    `rescan` first looks for hand edits in every page, as is always done in a small wiki.
    """
    if limit < 1:
        raise UsageError(f"the limit is {limit}; ask for at least one result")

    def question(db: sqlite3.Connection) -> list[Hit]:
        hits = list(itertools.islice(_hits(db, parse(query), limit), limit))
        if not hits and (spaced := with_spaces(query)) != query:
            hits = list(itertools.islice(_hits(db, parse(spaced), limit), limit))
        return hits

    return consult(kb, question, rescan=rescan)


def list_pages(kb: Layout, folder: str = "", *, limit: int, offset: int = 0) -> Entries:
    """Return the pages in a folder of the wiki and below it, by path."""
    prefix = f"{folder}/" if (folder := folder.strip("/")) else ""
    rows = "FROM pages WHERE page >= ?1 AND page < ?1 || char(0x10FFFF)"
    return consult(kb, lambda db: _entries(db, rows, "page", (prefix,), limit, offset))


def backlinks(kb: Layout, page: str, *, limit: int, offset: int = 0) -> Entries:
    """Return the pages that link to `page`, by its path or by its bare name, oldest first."""
    rows = "FROM links JOIN pages ON id = source WHERE target IN (?1, ?2) AND page != ?1"
    names = (page, posixpath.basename(page))
    return consult(kb, lambda db: _entries(db, rows, "target, source", names, limit, offset))


def _entries(
    db: sqlite3.Connection, rows: str, order: str, values: tuple[str, ...], limit: int, offset: int
) -> Entries:
    (total,) = db.execute(f"SELECT count(*) {rows}", values).fetchone()
    found = db.execute(
        f"SELECT page, title {rows} ORDER BY {order} LIMIT ? OFFSET ?",
        (*values, min(limit, total), min(offset, total)),
    )
    return Entries(total, [Entry(f"{page}.md", title) for page, title in found])


def _hits(db: sqlite3.Connection, query: Query, limit: int) -> Iterator[Hit]:
    if not query.phrases:
        return
    documents: set[str] = set()
    for number in ranked(db, query, enough=2 * limit):
        page, title, text = db.execute(
            "SELECT page, title, text FROM pages JOIN texts USING (id) WHERE id = ?", (number,)
        ).fetchone()
        folder, _, name = page.partition("/")
        if folder in ("sources", "summaries"):
            if name in documents:
                continue
            documents.add(name)
        yield Hit(f"{page}.md", title, *snippet(text, query.phrases))
