"""The tables of the index, and how a page is written to them."""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from journal import Position
from openkbd.search.words import EDITION, STOP_TERMS, terms

# An index of any other format is thrown away and rebuilt.
FORMAT = f"3 words-{EDITION}"

# Marks are terms of their own, with short lists of pages.
IN_TITLE, FREQUENT, _WHOLE_TITLE = "^", "*", "="
_FREQUENT_COUNT = 3  # in a text of the usual length
_USUAL_LENGTH = 400  # terms

_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (format TEXT, position BLOB);
INSERT INTO meta VALUES ('{FORMAT}', NULL);
CREATE TABLE pending (page TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE pages (id INTEGER PRIMARY KEY, page TEXT UNIQUE, title TEXT, stamp TEXT, links TEXT);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE links (target TEXT, source INTEGER, PRIMARY KEY (target, source)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(
    title, text, marks, content = '',
    tokenize = "ascii tokenchars '+#_{IN_TITLE}{FREQUENT}{_WHOLE_TITLE}'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
COMMIT;
"""


class Content(NamedTuple):
    """What the index keeps of a page."""

    title: str
    text: str | None  # None if it has nothing to be found by that another page lacks
    terms: list[str]  # of the text
    links: set[str]
    stamp: str


def whole_title(terms: Sequence[str]) -> str:
    return _WHOLE_TITLE + "_".join(terms)


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def create(self) -> None:
        self.db.executescript(_SCHEMA)

    def is_current_format(self) -> bool:
        if not self.db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'meta'").fetchone():
            return False
        return bool(self.db.execute("SELECT format FROM meta").fetchall() == [(FORMAT,)])

    @property
    def position(self) -> Position | None:
        """Every page that the journal changed before it is either indexed or pending."""
        (stored,) = self.db.execute("SELECT position FROM meta").fetchone()
        try:
            return stored and msgspec.json.decode(stored, type=Position)
        except msgspec.DecodeError as error:
            raise sqlite3.DatabaseError("an unreadable position") from error

    def advance(self, position: Position, changed: Iterable[str]) -> None:
        self.add_pending(changed)
        self.db.execute("UPDATE meta SET position = ?", (msgspec.json.encode(position),))

    def add_pending(self, pages: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO pending VALUES (?)", zip(sorted(pages)))

    def pending(self, limit: int, *, since: str = "") -> list[str]:
        """Backwards, so that sources come before concepts and entities."""
        query = "SELECT page FROM pending WHERE page >= ? ORDER BY page DESC LIMIT ?"
        return [page for (page,) in self.db.execute(query, (since, limit))]

    def drop_pending(self, pages: Iterable[str]) -> None:
        self.db.executemany("DELETE FROM pending WHERE page = ?", zip(pages))

    def has_more_than(self, pages: int) -> bool:
        query = "SELECT 1 FROM pages LIMIT 1 OFFSET ?"
        return self.db.execute(query, (pages,)).fetchone() is not None

    def stamps(self, *, skip: Sequence[str] = ()) -> dict[str, str]:
        """Return the stamp of every page, but for those in the folders to `skip`."""
        edges = [edge for folder in sorted(skip) for edge in (f"{folder}/", f"{folder}0")]
        edges = ["", *edges, "\U0010ffff"]
        query = "SELECT page, stamp FROM pages WHERE page >= ? AND page < ?"
        spans = zip(edges[::2], edges[1::2], strict=True)
        return dict(row for span in spans for row in self.db.execute(query, span))

    def put(self, contents: dict[str, Content | None]) -> None:
        """Add, replace or (given None) delete pages."""
        known = "SELECT id, title, text, links FROM pages LEFT JOIN texts USING (id) WHERE page = ?"
        rows = [(self.db.execute(known, (page,)).fetchone(), page) for page in contents]
        # FTS5 writes out its buffer whenever an id is lower than the one before.
        rows.sort(key=lambda row: (row[0] is None, row[0] and row[0][0], row[1]))
        for old, page in rows:
            self._put(page, contents[page], *(old or (None, None, None, "")))

    def _put(
        self,
        page: str,
        new: Content | None,
        number: int | None,
        title: str,
        text: str | None,
        links: str,
    ) -> None:
        execute, for_each = self.db.execute, self.db.executemany
        if new is None:
            execute("DELETE FROM pages WHERE id = ?", (number,))
            new = Content("", None, [], set(), "")
        else:
            row = (number, page, new.title, new.stamp, "\n".join(new.links))
            number = execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", row).lastrowid
        targets = set(links.split("\n")) - {""}
        if lost := [(target, number) for target in targets - new.links]:
            for_each("DELETE FROM links WHERE target = ? AND source = ?", lost)
        for_each("INSERT INTO links VALUES (?, ?)", [(to, number) for to in new.links - targets])
        if (title, text) == (new.title, new.text):
            return
        insert = "INSERT INTO words (words, rowid, title, text, marks) VALUES (?, ?, ?, ?, ?)"
        if text is not None:  # FTS5 keeps no copy, so it is told which terms to forget
            execute(insert, ("delete", number, *_columns(title, terms(text))))
            execute("DELETE FROM texts WHERE id = ?", (number,))
        if new.text is not None:
            execute(insert, (None, number, *_columns(new.title, new.terms)))
            execute("INSERT INTO texts VALUES (?, ?)", (number, new.text))


def _columns(title: str, body: list[str]) -> tuple[str, str, str]:
    heading = terms(title)
    # As in BM25, a longer text needs more repeats to say as much.
    often = math.ceil(_FREQUENT_COUNT * max(1, 0.25 + 0.75 * len(body) / _USUAL_LENGTH))
    frequent = [term for term, count in Counter(body).items() if count >= often]
    marks = [FREQUENT + term for term in frequent if term not in STOP_TERMS]
    marks += [IN_TITLE + term for term in heading]
    return " ".join(heading), " ".join(body), " ".join([whole_title(heading), *marks])
