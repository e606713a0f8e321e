"""What the catalog tells of the collection as a whole, and whether its topics are current."""

import sqlite3
from typing import NamedTuple

from openkbd.kb.records import Clustered

FEWEST_FOR_TOPICS = 30  # documents; a reader takes in fewer at a glance


class Counted(NamedTuple):
    name: str
    times: int


class Outline:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self.changes = 0  # in this process, so that a job can tell that its inputs are current

    def apply(self, record: Clustered) -> None:
        self._db.execute("DELETE FROM topics")
        self._db.executemany("INSERT INTO topics VALUES (?, ?, ?, ?)", record.topics)
        self._db.execute("REPLACE INTO meta VALUES ('clustered', 1)")

    def outdate(self) -> None:
        """Something has changed that topics depend on."""
        self.changes += 1
        self._db.execute("DELETE FROM meta WHERE key = 'clustered'")

    @property
    def is_due(self) -> bool:
        """Whether the topics lag behind the documents."""
        if self._db.execute("SELECT 1 FROM meta WHERE key = 'clustered'").fetchone():
            return False
        has_topics = self._db.execute("SELECT 1 FROM topics").fetchone() is not None
        return has_topics or len(self.sample(FEWEST_FOR_TOPICS)) == FEWEST_FOR_TOPICS

    def sample(self, most: int) -> list[str]:
        """Return names by the hash of their content: as good as random, and nearly stable."""
        query = "SELECT name FROM documents WHERE published IS NOT NULL ORDER BY published LIMIT ?"
        return [name for (name,) in self._db.execute(query, (most,))]

    def names_after(self, name: str, most: int) -> list[str]:
        query = "SELECT name FROM digests WHERE name > ? ORDER BY name LIMIT ?"
        return [found for (found,) in self._db.execute(query, (name, most))]

    def main_terms(self, most: int, *, entities: bool) -> list[str]:
        query = "SELECT term FROM terms WHERE (type != '') = ? ORDER BY sources DESC, term LIMIT ?"
        return [term for (term,) in self._db.execute(query, (entities, most))]

    def most_cited(self, most: int) -> list[Counted]:
        query = "SELECT name, times FROM cited ORDER BY times DESC, name LIMIT ?"
        return list(map(Counted._make, self._db.execute(query, (most,))))

    def years(self) -> dict[int | None, int]:
        """Return how many documents each year has, in order. None: those with no date."""
        query = "SELECT CAST(substr(date, 1, 4) AS INTEGER), count(*) FROM metadata GROUP BY 1"
        return dict(self._db.execute(f"{query} ORDER BY 1"))

    def dates(self) -> tuple[str, str]:
        first, last = self._db.execute("SELECT min(date), max(date) FROM metadata").fetchone()
        return first or "", last or ""
