"""Finding pages by their words."""

import itertools
import json
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from openkbd.kb.layout import SOURCE, SUMMARY, kind_of, page_file
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS, Tables
from openkbd.search.query import Query, parse, with_spaces
from openkbd.search.ranking import ranked
from openkbd.search.snippet import Span, snippet

_NAMED_FAILURES = 10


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


def hits(
    db: sqlite3.Connection, query: str, limit: int, names: list[str] | None = None
) -> list[Hit]:
    """Given `names`, only the pages of those documents are ranked."""
    among = None if names is None else _pages_of(db, names)
    for spelling in dict.fromkeys((query, with_spaces(query))):
        if found := list(itertools.islice(_hits(db, parse(spelling), limit, among), limit)):
            break
    return found


def warnings(db: sqlite3.Connection) -> list[str]:
    failures = Tables(db).failures()
    named = itertools.islice(failures.items(), _NAMED_FAILURES)
    warnings = [f"{page_file(page)} was not searched: {reason}" for page, reason in named]
    if more := len(failures) - len(warnings):
        warnings.append(f"{more:,} more were not searched, and are named once those are mended")
    return warnings


def _hits(
    db: sqlite3.Connection, query: Query, limit: int, among: set[int] | None
) -> Iterator[Hit]:
    if not query.phrases:
        return
    documents: set[str] = set()
    for number in ranked(db, query, enough=2 * limit, among=among):
        if (named := _page_of(db, number)) is None:
            continue
        page, title = named
        kind, name = kind_of(page), page.partition("/")[2]
        if kind in (SOURCE, SUMMARY):
            if name in documents:
                continue
            documents.add(name)
        (text,) = db.execute("SELECT text FROM texts WHERE id = ?", (number,)).fetchone()
        shown, highlights = snippet(text, query.phrases)
        if kind is SUMMARY and not highlights:  # only its title matched
            page, title, text = _start_of(db, SOURCE.page(name)) or (page, title, text)
            shown, highlights = snippet(text, query.phrases)
        yield Hit(f"{page}.md", title, shown, highlights)


def _pages_of(db: sqlite3.Connection, names: list[str]) -> set[int]:
    pages = json.dumps([kind.page(name) for kind in (SOURCE, SUMMARY) for name in sorted(names)])
    query = "SELECT pages.id FROM json_each(?) CROSS JOIN pages ON page = value"
    return {number for (number,) in db.execute(query, (pages,))}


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
