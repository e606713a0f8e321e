"""Finding pages by their folder, and by their links."""

import json
import sqlite3
from collections.abc import Iterable

from msgspec import Struct

from openkbd.kb.layout import OVERVIEW
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS

MANY = 500


class Entry(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str


class Entries(Struct, frozen=True):
    total: int
    pages: list[Entry]


def below(db: sqlite3.Connection, folder: str, limit: int, offset: int) -> Entries:
    """Return the pages in a folder of the wiki and below it, by path."""
    prefix = f"{folder}/" if (folder := folder.strip("/")) else ""
    rows = "FROM pages WHERE page >= ?1 AND page < ?1 || char(0x10FFFF)"
    return _entries(db, rows, (prefix,), limit, offset)


def outside(db: sqlite3.Connection, folders: Iterable[str], limit: int, offset: int) -> Entries:
    """Return the pages that are in none of these folders, less the overview."""
    edges = ["", *(f"{folder}{end}" for folder in sorted(folders) for end in "/0"), "\U0010ffff"]
    spans = " UNION ALL ".join(
        ["SELECT id FROM pages WHERE page >= ? AND page < ?"] * (len(edges) // 2)
    )
    return _entries(
        db, f"FROM pages WHERE id IN ({spans}) AND +page != ?", (*edges, OVERVIEW), limit, offset
    )


def titles(db: sqlite3.Connection, pages: Iterable[str]) -> dict[str, str]:
    query = "SELECT page, title FROM pages WHERE page = ?"
    return dict(row for page in pages for row in db.execute(query, (page,)))


def linking_to(
    db: sqlite3.Connection, page: str, targets: list[str], limit: int, offset: int | None
) -> Entries:
    """Return the other pages that have a link with one of these targets.

    With no `offset`, any few will do, and a great many are only counted up to `MANY`.
    """
    source = f"iif(source < {FIRST_PIECE}, source, source >> {PIECE_BITS})"
    rows = f"""FROM pages WHERE page != ? AND id IN (
                   SELECT {source} FROM links WHERE target IN (SELECT value FROM json_each(?))
                   LIMIT {MANY + 1 if offset is None else -1})"""
    return _entries(db, rows, (page, json.dumps(targets)), limit, offset or 0)


def _entries(
    db: sqlite3.Connection, rows: str, values: tuple[str, ...], limit: int, offset: int
) -> Entries:
    (total,) = db.execute(f"SELECT count(*) {rows}", values).fetchone()
    found = db.execute(
        f"SELECT page, title {rows} ORDER BY page LIMIT ? OFFSET ?",
        (*values, min(limit, total), min(offset, total)),
    )
    return Entries(total, [Entry(f"{page}.md", title) for page, title in found])
