"""The documents that may hold an answer, with their passages."""

import json
from typing import NamedTuple

from openkbd.search.alternatives import alternatives
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.passages import Passage, passages, under_bare_headings
from openkbd.search.places import decode_places
from openkbd.search.ranking import matching, page_of


class Text(NamedTuple):
    """A source page, or one piece of a long one."""

    number: int
    page: str
    title: str


class Reading(NamedTuple):
    passages: list[Passage]
    spare: list[Passage]  # for a heading or a title that has none under it
    language: str


class Documents:
    """Given `among`, the ids of some pages, it knows of no others."""

    def __init__(self, vocabulary: Vocabulary, among: set[int] | None = None) -> None:
        self.vocabulary, self.db, self.among = vocabulary, vocabulary.db, among

    def text(self, number: int) -> Text | None:
        if self.among is not None and page_of(number) not in self.among:
            return None
        query = "SELECT page, title FROM pages WHERE id = ? AND source_title IS NOT NULL"
        row = self.db.execute(query, (page_of(number),)).fetchone()
        return Text(number, *row) if row else None

    def checksums(self) -> dict[int, bytes]:
        """Return that of every text, whether or not it is `among` the chosen."""
        query = f"""SELECT texts.id, checksum FROM pages CROSS JOIN texts
                    ON texts.id = pages.id OR texts.id
                    BETWEEN pages.id << {PIECE_BITS} AND (pages.id + 1 << {PIECE_BITS}) - 1
                    WHERE source_title IS NOT NULL"""
        return dict(self.db.execute(query))

    def read(self, text: Text) -> Reading:
        query = "SELECT text, places, language FROM texts WHERE id = ?"
        words, encoded, language = self.db.execute(query, (text.number,)).fetchone()
        places = decode_places(encoded)
        found, spare = list(passages(words, places)), list(under_bare_headings(words, places))
        if text.title and not (found or spare):
            spare = [Passage(0, text.title, None, None)]
        return Reading(found, spare, language)

    def names(self, text: Text) -> str:
        """Return its file, folders, authors and tags."""
        query = f"SELECT names FROM texts WHERE id IN (?1, ?1 << {PIECE_BITS})"
        return "".join(names for (names,) in self.db.execute(query, (page_of(text.number),)))

    def start_of(self, page_id: int) -> Text | None:
        query = f"SELECT id FROM texts WHERE id IN (?1, ?1 << {PIECE_BITS})"
        row = self.db.execute(query, (page_id,)).fetchone()
        return self.text(row[0]) if row else None

    def holding(self, name: str, at_most: int) -> list[Text]:
        """Return none if more texts than that hold it."""
        expression = alternatives(self.vocabulary, name, is_quoted=True).expression
        found = matching(self.db, expression, f"1 LIMIT {at_most + 1}")
        return [*filter(None, map(self.text, found))] if len(found) <= at_most else []

    def linked_from(self, text: Text) -> list[int]:
        """Return the ids of the pages that it links to."""
        table = "texts" if text.number >= FIRST_PIECE else "pages"
        query = f"SELECT links FROM {table} WHERE id = ?"
        (links,) = self.db.execute(query, (text.number,)).fetchone()
        query = "SELECT pages.id FROM json_each(?) CROSS JOIN pages ON page = value ORDER BY page"
        return [page for (page,) in self.db.execute(query, (json.dumps(links.split("\n")),))]
