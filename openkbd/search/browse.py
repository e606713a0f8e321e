"""Finding pages by their folder, and by their links."""

import posixpath
import sqlite3
from collections.abc import Iterable

from msgspec import Struct

from openkbd.kb.layout import Layout
from openkbd.search.index.access import consult
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS


class Entry(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str


class Entries(Struct, frozen=True):
    total: int
    pages: list[Entry]


class Surroundings(Struct, frozen=True):
    titles: dict[str, str]  # of the page and of those that it links to, by link target
    backlinks: Entries


def list_pages(layout: Layout, folder: str = "", *, limit: int, offset: int = 0) -> Entries:
    """Return the pages in a folder of the wiki and below it, by path."""
    prefix = f"{folder}/" if (folder := folder.strip("/")) else ""
    rows = "FROM pages WHERE page >= ?1 AND page < ?1 || char(0x10FFFF)"
    return consult(layout, lambda db: _entries(db, rows, (prefix,), limit, offset))


def backlinks(layout: Layout, page: str, *, limit: int, offset: int = 0) -> Entries:
    """Return the pages that link to `page`, by its path or by its bare name."""
    return consult(layout, lambda db: _backlinks(db, page, limit, offset))


def surroundings(layout: Layout, page: str, targets: Iterable[str], *, limit: int) -> Surroundings:
    wanted = {page, *targets}

    def question(db: sqlite3.Connection) -> Surroundings:
        query = "SELECT page, title FROM pages WHERE page = ?"
        titles = dict(row for target in wanted for row in db.execute(query, (target,)))
        return Surroundings(titles, _backlinks(db, page, limit, 0))

    return consult(layout, question)


def _backlinks(db: sqlite3.Connection, page: str, limit: int, offset: int) -> Entries:
    source = f"iif(source < {FIRST_PIECE}, source, source >> {PIECE_BITS})"
    rows = f"""FROM pages WHERE id IN (SELECT {source} FROM links WHERE target IN (?1, ?2))
               AND page != ?1"""
    return _entries(db, rows, (page, posixpath.basename(page)), limit, offset)


def _entries(
    db: sqlite3.Connection, rows: str, values: tuple[str, ...], limit: int, offset: int
) -> Entries:
    (total,) = db.execute(f"SELECT count(*) {rows}", values).fetchone()
    found = db.execute(
        f"SELECT page, title {rows} ORDER BY page LIMIT ? OFFSET ?",
        (*values, min(limit, total), min(offset, total)),
    )
    return Entries(total, [Entry(f"{page}.md", title) for page, title in found])
