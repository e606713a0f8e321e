"""The catalog's tables of what became of each URL."""

import sqlite3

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

    def records(self) -> list[Reference]:
        return [_decode(record) for (record,) in self._db.execute("SELECT record FROM urls")]

    def claimed(self) -> list[Reference]:
        rows = self._db.execute("SELECT record FROM urls WHERE state = 'claimed'")
        return [_decode(record) for (record,) in rows]

    def has_site(self, run: int, site: str) -> bool:
        query = "SELECT 1 FROM sites WHERE run = ? AND site = ?"
        return self._db.execute(query, (run, site)).fetchone() is not None

    def leading_to(self, path: bytes) -> list[str]:
        """Return the URLs and identifiers that have led to a fetched document."""
        rows = self._db.execute("SELECT reference FROM leads WHERE path = ?", (path,))
        return [reference for (reference,) in rows]
