"""Which documents use a phrase, and for a term, how many use it in each way.

Most phrases are nobody's term. Only one that some document names has a tally, which is counted
from the rows when it is first named, and kept up to date from then on.
"""

import heapq
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from json import dumps
from operator import itemgetter


class Mark:
    """How one document uses a phrase. They are plain numbers, since an IntFlag is slow."""

    MAIN = 1  # as one of its own terms
    MINOR = 2  # as a runner-up
    TITLED = 4
    DEFINED = 8
    REPEATED = 16
    APART = 32  # in headings, labels, greetings or citations, rather than in sentences
    NAMELIKE = 64  # not only as one word in lower case
    TREATED = 128  # it says much of it, for its length
    CENTRAL = 256  # it says very much of it
    EVERYDAY = 512  # it names it in ordinary words
    COPIED = 1 << 15  # so does its next version, which alone is counted
    NAMED = MAIN | MINOR


Uses = Mapping[str, tuple[int, int]]  # times and marks, by key
_EVERY_DOCUMENT = ""  # the term whose tally is the size of the collection
_BATCH = 50_000  # rows


class Tally(dict[int, int]):
    """The number of documents, by their marks."""

    def count(self, marks: int = 0) -> int:
        """Count those that have any of the marks, or else all."""
        return sum(count for found, count in self.items() if found & marks or not marks)


class Tallies:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._changes: Counter[tuple[str, int]] = Counter()
        self._pending: list[tuple[str, Uses, int]] = []
        self._pending_rows = 0

    def change(self, name: str, uses: Uses, sign: int) -> None:
        """Add or take away a document. It shows after `flush`."""
        self._pending.append((name, uses, sign))
        self._pending_rows += len(uses)
        if self._pending_rows > _BATCH:
            self._write_pending()

    def _write_pending(self) -> None:
        """In the table's order, so that each of its pages is visited once."""
        pending, self._pending, self._pending_rows = self._pending, [], 0
        rows: defaultdict[tuple[str, int, str, int], int] = defaultdict(int)
        for name, uses, sign in pending:
            for key, (times, marks) in uses.items():
                rows[key, times, name, marks] += sign
        self._db.executemany(
            "DELETE FROM uses WHERE (key, times, name, marks) = (?, ?, ?, ?)",
            [row for row, sign in rows.items() if sign < 0],
        )
        added = sorted([row for row, sign in rows.items() if sign > 0], key=itemgetter(0))
        self._db.executemany("INSERT INTO uses VALUES (?, ?, ?, ?)", added)
        query = """SELECT value, coalesce(merged.term, value) AS found
                   FROM json_each(?) LEFT JOIN merged ON merged.key = value
                   WHERE EXISTS (SELECT 1 FROM tallies WHERE tallies.term = found)"""
        terms = dict(self._db.execute(query, (dumps(sorted({row[0] for row in rows})),)))
        for _, uses, sign in pending:
            by_term: dict[str, int] = defaultdict(int, {_EVERY_DOCUMENT: 0})
            for key in uses.keys() & terms.keys():
                if not (marks := uses[key][1]) & Mark.COPIED:
                    by_term[terms[key]] |= marks
            for term, marks in by_term.items():
                self._changes[term, marks] += sign

    def flush(self) -> set[str]:
        """Return the terms that the changed documents use."""
        self._write_pending()
        changes, self._changes = self._changes, Counter()
        self._db.executemany(
            """INSERT INTO tallies VALUES (?, ?, ?3)
               ON CONFLICT (term, marks) DO UPDATE SET documents = documents + ?3""",
            [(*row, change) for row, change in changes.items() if change],
        )
        self._db.executemany(
            "DELETE FROM tallies WHERE (term, marks) = (?, ?) AND documents = 0",
            [row for row, change in changes.items() if change < 0],
        )
        return {term for term, _ in changes} - {_EVERY_DOCUMENT}

    def size(self) -> int:
        """Return the number of documents, as of the last flush."""
        return self.of(_EVERY_DOCUMENT).count()

    def used_by(self, documents: int) -> set[str]:
        """Return the terms that at least so many use. It reads every tally."""
        query = "SELECT term FROM tallies GROUP BY term HAVING sum(documents) >= ?"
        return {term for (term,) in self._db.execute(query, (documents,))} - {_EVERY_DOCUMENT}

    def of(self, term: str) -> Tally:
        return Tally(
            self._db.execute("SELECT marks, documents FROM tallies WHERE term = ?", (term,))
        )

    def recount(self, term: str, keys: Iterable[str]) -> Tally:
        """Count a term that has no tally."""
        tally = self.among(keys)
        rows = ((term, *row) for row in tally.items())
        self._db.executemany("INSERT INTO tallies VALUES (?, ?, ?)", rows)
        return tally

    def among(self, keys: Iterable[str], names: Iterable[str] | None = None) -> Tally:
        """Count from the rows: those of the named documents, or else all."""
        query = """SELECT name, marks FROM uses WHERE key = ?1 AND NOT marks & ?2
                   AND (?3 IS NULL OR name IN (SELECT value FROM json_each(?3)))"""
        chosen = None if names is None else dumps(list(names))
        by_name: dict[str, int] = defaultdict(int)
        for key in keys:
            for name, marks in self._db.execute(query, (key, Mark.COPIED, chosen)):
                by_name[name] |= marks
        return Tally(Counter(by_name.values()))

    def drop(self, term: str) -> None:
        self._db.execute("DELETE FROM tallies WHERE term = ?", (term,))

    def users(self, keys: Iterable[str], marks: int, without: int, limit: int) -> list[str]:
        """Return those with any of the marks, or else all, by how often they use a key."""
        query = """SELECT -times, name FROM uses
                   WHERE key = ?1 AND (marks & ?2 OR NOT ?2) AND NOT marks & ?3
                   ORDER BY times DESC, name LIMIT ?4"""
        found = (self._db.execute(query, (key, marks, without, limit)).fetchall() for key in keys)
        return list(dict.fromkeys(name for _, name in heapq.merge(*found)))
