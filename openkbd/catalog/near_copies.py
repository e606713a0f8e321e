"""The catalog's near-copies. They depend on what is published, not on its history.

A document is compared with the few whose names are next to its own, among those that share a band
with it. So one more of a thousand versions costs no more than one more of five.
"""

import functools
import re
import sqlite3
from collections.abc import Mapping, Sequence, Set

from openkbd.kb.stored import Published
from openkbd.text.sketch import are_near, bands

_REACH = 4
_AROUND = f"""
    SELECT * FROM (SELECT name FROM bands WHERE band = ?1 AND name < ?2
                   ORDER BY name DESC LIMIT {_REACH})
    UNION ALL
    SELECT * FROM (SELECT name FROM bands WHERE band = ?1 AND name > ?2
                   ORDER BY name LIMIT {_REACH})"""


class NearCopies:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def of(self, name: str) -> list[str]:
        query = "SELECT other FROM near_copies WHERE name = ? ORDER BY other"
        return [other for (other,) in self._db.execute(query, (name,))]

    def later(self, name: str) -> list[str]:
        """Return those that follow it, by date and then by name. The nearest comes first."""
        versions = sorted([name, *others], key=self._age) if (others := self.of(name)) else [name]
        return versions[versions.index(name) + 1 :]

    def distinct(self, names: Sequence[str]) -> list[str]:
        """Of the near-copies among these, keep the latest."""
        held = set(names)
        return [name for name in names if held.isdisjoint(self.later(name))]

    def copied(self, name: str) -> set[str]:
        """Return the keys for which its next version counts as the source."""
        row = self._db.execute("SELECT keys FROM copied WHERE name = ?", (name,)).fetchone()
        return set(row[0].split()) if row else set()

    def set_copied(self, name: str, keys: Set[str]) -> None:
        self._db.execute("DELETE FROM copied WHERE name = ?", (name,))
        if keys:
            self._db.execute("INSERT INTO copied VALUES (?, ?)", (name, " ".join(sorted(keys))))

    def update(self, changes: Mapping[str, Published | None]) -> set[str]:
        """Return the documents whose near-copies have come or gone."""
        touched: set[str] = set()
        for name, published in changes.items():
            touched |= self._replace(name, published.content.sketch if published else b"")
        dirty = set()
        sketch = functools.lru_cache(1000)(self._sketch)
        for name in sorted(touched):
            own, old = sketch(name), self.of(name)
            new = sorted(n for n in self._around(name, own) if are_near(own, sketch(n)))
            if new != old:
                self._db.execute("DELETE FROM near_copies WHERE name = ?", (name,))
                rows = ((name, other) for other in new)
                self._db.executemany("INSERT INTO near_copies VALUES (?, ?)", rows)
                dirty.add(name)
        return dirty

    def _replace(self, name: str, new: bytes) -> set[str]:
        """Return the documents that are now compared with other ones."""
        if old := self._sketch(name):
            self._db.execute("DELETE FROM sketches WHERE name = ?", (name,))
            rows = ((band, name) for band in bands(old))
            self._db.executemany("DELETE FROM bands WHERE band = ? AND name = ?", rows)
        if new:
            self._db.execute("INSERT INTO sketches VALUES (?, ?)", (name, new))
            self._db.executemany("INSERT INTO bands VALUES (?, ?)", ((b, name) for b in bands(new)))
        around = self._around(name, old) | self._around(name, new)
        return around | {name} if around or old else set()

    def _around(self, name: str, sketch: bytes) -> set[str]:
        found = (self._db.execute(_AROUND, (band, name)) for band in bands(sketch))
        return {other for rows in found for (other,) in rows}

    def _sketch(self, name: str) -> bytes:
        row = self._db.execute("SELECT sketch FROM sketches WHERE name = ?", (name,)).fetchone()
        return row[0] if row else b""

    def _age(self, name: str) -> tuple[str, str, str]:
        row = self._db.execute("SELECT date FROM metadata WHERE name = ?", (name,)).fetchone()
        padded = re.sub(r"\d+", lambda number: number[0].zfill(20), name)  # v10 follows v9
        return (row and row[0]) or "", padded, name
