"""The documents that may hold an answer, with their passages."""

import functools
import json
import sqlite3
from collections.abc import Iterable, Sequence

from openkbd.kb.layout import SOURCE
from openkbd.search.answers.question import Word, spaced
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS
from openkbd.search.passages import Passage, passages
from openkbd.search.places import decode_places

TITLE_WEIGHT = 2.0  # a word of the title counts as this many of the text
_SCORE = f"-bm25(words, {TITLE_WEIGHT}, 1, 0)"
_PAGE_ID = f"iif(words.rowid < {FIRST_PIECE}, words.rowid, words.rowid >> {PIECE_BITS})"


class Text:
    """A source page, or one piece of a long one."""

    def __init__(self, db: sqlite3.Connection, number: int, page: str, title: str) -> None:
        self.number, self.page, self.title = number, page, title
        self._db = db

    @functools.cached_property
    def passages(self) -> list[Passage]:
        query = "SELECT text, places FROM texts WHERE id = ?"
        text, places = self._db.execute(query, (self.number,)).fetchone()
        return list(passages(text, decode_places(places)))


class Documents:
    """Given `among`, the ids of some pages, it knows of no others."""

    def __init__(self, db: sqlite3.Connection, among: set[int] | None) -> None:
        self.db = db
        self._among = among

    def best(self, words: Sequence[Word], limit: int) -> list[tuple[Text, float]]:
        """Return the texts that match any of the words best, with their BM25 scores."""
        if not (expression := " OR ".join(word.expression for word in words if word.texts)):
            return []
        query = f"SELECT rowid, {_SCORE} FROM words WHERE words MATCH ? ORDER BY 2 DESC"
        found = []
        for number, score in self.db.execute(query, (expression,)):
            if text := self.text(number):
                found.append((text, score))
                if len(found) == limit:
                    break
        return found

    def text(self, number: int) -> Text | None:
        page_id = number >> PIECE_BITS if number >= FIRST_PIECE else number
        if self._among is not None and page_id not in self._among:
            return None
        query = "SELECT page, title FROM pages WHERE id = ? AND source_title IS NOT NULL"
        row = self.db.execute(query, (page_id,)).fetchone()
        return Text(self.db, number, *row) if row else None

    def start_of(self, page_id: int) -> Text | None:
        query = f"SELECT id FROM texts WHERE id IN (?1, ?1 << {PIECE_BITS})"
        row = self.db.execute(query, (page_id,)).fetchone()
        return self.text(row[0]) if row else None

    def holding(self, name: str, at_most: int) -> list[Text]:
        """Return none if more texts than that hold it."""
        query = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?"
        rows = self.db.execute(query, (f'"{spaced(name)}"', at_most + 1)).fetchall()
        return [*filter(None, (self.text(n) for (n,) in rows))] if len(rows) <= at_most else []

    def linked_from(self, text: Text) -> list[int]:
        """Return the ids of the pages that it links to."""
        table = "texts" if text.number >= FIRST_PIECE else "pages"
        query = f"SELECT links FROM {table} WHERE id = ?"
        (links,) = self.db.execute(query, (text.number,)).fetchone()
        query = "SELECT pages.id FROM json_each(?) CROSS JOIN pages ON page = value ORDER BY page"
        return [page for (page,) in self.db.execute(query, (json.dumps(links.split("\n")),))]
