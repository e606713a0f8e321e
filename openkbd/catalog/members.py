"""What each container held when it was last listed. It stands in for reading a folder."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from openkbd.kb.layout import INSIDE
from openkbd.kb.records import Member, Stamp, Unpacked

_decode_member = msgspec.msgpack.Decoder(Member).decode


class Members:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def listed_at(self, container: bytes) -> Stamp | None:
        """Return the stamp that its listing is of. A document that never held a file has none."""
        query = "SELECT size, modified, changed FROM containers WHERE path = ?"
        row: Stamp | None = self._db.execute(query, (container,)).fetchone()
        return row

    def containers(self) -> list[bytes]:
        return [path for (path,) in self._db.execute("SELECT path FROM containers")]

    def listed_by_another(self, converter: int) -> list[bytes]:
        query = "SELECT path FROM containers WHERE converter != ?"
        return [path for (path,) in self._db.execute(query, (converter,))]

    def get(self, container: bytes, name: bytes) -> Member | None:
        query = "SELECT member FROM members WHERE container = ? AND name = ?"
        row = self._db.execute(query, (container, name)).fetchone()
        return _decode_member(row[0]) if row else None

    def of(self, container: bytes) -> Iterator[Member]:
        rows = self._db.execute("SELECT member FROM members WHERE container = ?", (container,))
        return (_decode_member(member) for (member,) in rows)

    def has_folder(self, container: bytes, folder: bytes) -> bool:
        query = "SELECT 1 FROM members WHERE container = ? AND name > ? AND name < ?"
        values = (container, folder + b"/", folder + b"0")
        return self._db.execute(query, values).fetchone() is not None

    def difference(self, container: bytes, stamp: Stamp, found: Iterable[Member]) -> Unpacked:
        """Return the record that makes `found` its listing."""
        changed, gone = {member.name: member for member in found}, []
        for known in self.of(container):
            if known.name not in changed:
                gone.append(known.name)
            elif known == changed[known.name]:
                del changed[known.name]
        return Unpacked(container, stamp, list(changed.values()), gone)

    # Following the journal.

    def apply(self, record: Unpacked) -> None:
        path, encode = record.path, msgspec.msgpack.encode
        row = (path, *record.stamp, record.converter)
        self._db.execute("REPLACE INTO containers VALUES (?, ?, ?, ?, ?)", row)
        query = "DELETE FROM members WHERE container = ? AND name = ?"
        self._db.executemany(query, ((path, name) for name in record.gone))
        rows = ((path, member.name, encode(member)) for member in record.members)
        self._db.executemany("REPLACE INTO members VALUES (?, ?, ?)", rows)

    def forget(self, container: bytes) -> None:
        """Drop its listing, and those of the containers in it."""
        values = (container, container + INSIDE, container + INSIDE[:-1] + b"0")
        for table, column in (("containers", "path"), ("members", "container")):
            where = f"{column} = ?1 OR ({column} > ?2 AND {column} < ?3)"
            self._db.execute(f"DELETE FROM {table} WHERE {where}", values)
