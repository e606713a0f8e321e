"""The catalog's tables of who cites what, and of what became of each URL."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from openkbd.kb.records import Reference, Site

_decode = msgspec.msgpack.Decoder(Reference).decode


class References:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def apply(self, record: Reference | Site) -> None:
        if isinstance(record, Site):
            self._db.execute("REPLACE INTO sites VALUES (?, ?)", (record.run, record.site))
            return
        row = (record.url, record.state, msgspec.msgpack.encode(record))
        self._db.execute("REPLACE INTO urls VALUES (?, ?, ?)", row)
        if record.path is not None:
            leads = [(reference, record.path) for reference in (record.url, *record.cited_as)]
            self._db.executemany("REPLACE INTO leads VALUES (?, ?)", leads)

    def cite(self, name: str, references: Iterable[str]) -> None:
        self._db.executemany("INSERT INTO citations VALUES (?, ?)", ((r, name) for r in references))

    def retract(self, name: str, references: Iterable[str]) -> None:
        query = "DELETE FROM citations WHERE reference = ? AND name = ?"
        self._db.executemany(query, ((reference, name) for reference in references))

    def retract_all(self) -> None:
        self._db.execute("DELETE FROM citations")

    def citations(self) -> Iterator[tuple[str, str]]:
        return self._db.execute("SELECT reference, name FROM citations")

    def records(self) -> list[Reference]:
        return [_decode(record) for (record,) in self._db.execute("SELECT record FROM urls")]

    def claimed(self) -> list[Reference]:
        rows = self._db.execute("SELECT record FROM urls WHERE state = 'claimed'")
        return [_decode(record) for (record,) in rows]

    def has_site(self, run: int, site: str) -> bool:
        query = "SELECT 1 FROM sites WHERE run = ? AND site = ?"
        return self._db.execute(query, (run, site)).fetchone() is not None

    def citers(self, name: str, path: bytes) -> list[str]:
        """Return the names of the other documents that cite a fetched one."""
        rows = self._db.execute(
            """SELECT DISTINCT name FROM leads JOIN citations USING (reference)
               WHERE path = ? AND name != ? ORDER BY name""",
            (path, name),
        )
        return [citer for (citer,) in rows]

    def fetched_names(self, references: Iterable[str]) -> set[str]:
        """Return the names of the documents that these references have led to."""
        query = "SELECT name FROM leads JOIN documents USING (path) WHERE reference = ?"
        return {name for r in references for (name,) in self._db.execute(query, (r,)) if name}
