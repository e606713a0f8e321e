"""Finding pages by their words."""

import itertools
import logging
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from openkbd.defaults import SEARCH_LIMIT
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout, page_file
from openkbd.search.index.access import consult
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS, Tables
from openkbd.search.query import Query, parse, with_spaces
from openkbd.search.ranking import ranked
from openkbd.search.snippet import Span, snippet

_NAMED_FAILURES = 10

log = logging.getLogger(__name__)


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


def search(
    layout: Layout, query: str, *, limit: int = SEARCH_LIMIT, rescan: bool = False
) -> list[Hit]:
    """Return the best pages that hold every word of `query`, one for each document.

    `rescan` first looks for hand edits in every page, as is always done in a small wiki.
    """
    hits, warnings = search_with_warnings(layout, query, limit=limit, rescan=rescan)
    for warning in warnings:
        log.warning("%s", warning)
    return hits


def search_with_warnings(
    layout: Layout, query: str, *, limit: int, rescan: bool = False
) -> tuple[list[Hit], list[str]]:
    """Also return a sentence for each page that could not be searched."""
    if limit < 1:
        raise UsageError(f"the limit is {limit}; ask for at least one result")

    def question(db: sqlite3.Connection) -> tuple[list[Hit], list[str]]:
        hits = list(itertools.islice(_hits(db, parse(query), limit), limit))
        if not hits and (spaced := with_spaces(query)) != query:
            hits = list(itertools.islice(_hits(db, parse(spaced), limit), limit))
        return hits, _warnings(Tables(db).failures())

    return consult(layout, question, rescan=rescan)


def _warnings(failures: dict[str, str]) -> list[str]:
    named = itertools.islice(failures.items(), _NAMED_FAILURES)
    warnings = [f"{page_file(page)} was not searched: {reason}" for page, reason in named]
    if more := len(failures) - len(warnings):
        warnings.append(f"{more:,} more were not searched, and are named once those are mended")
    return warnings


def _hits(db: sqlite3.Connection, query: Query, limit: int) -> Iterator[Hit]:
    if not query.phrases:
        return
    documents: set[str] = set()
    for number in ranked(db, query, enough=2 * limit):
        if (named := _page_of(db, number)) is None:
            continue
        page, title = named
        folder, _, name = page.partition("/")
        if folder in ("sources", "summaries"):
            if name in documents:
                continue
            documents.add(name)
        (text,) = db.execute("SELECT text FROM texts WHERE id = ?", (number,)).fetchone()
        shown = snippet(text, query.phrases)
        if folder == "summaries" and not shown.highlights:  # only its title matched
            page, title, text = _start_of(db, f"sources/{name}") or (page, title, text)
            shown = snippet(text, query.phrases)
        yield Hit(f"{page}.md", title, *shown)


def _page_of(db: sqlite3.Connection, text: int) -> tuple[str, str] | None:
    """Return the name and title of a text's page, or None if that is hidden."""
    number = (text >> PIECE_BITS if text >= FIRST_PIECE else text,)
    if row := db.execute("SELECT page, title FROM pages WHERE id = ?", number).fetchone():
        return row[0], row[1]
    if not db.execute("SELECT 1 FROM main.pages WHERE id = ?", number).fetchone():
        raise sqlite3.DatabaseError("words without a page")
    return None


def _start_of(db: sqlite3.Connection, page: str) -> tuple[str, str, str] | None:
    query = f"""SELECT page, title, text FROM pages
                JOIN texts ON texts.id IN (pages.id, pages.id << {PIECE_BITS}) WHERE page = ?"""
    return next(db.execute(query, (page,)), None)
