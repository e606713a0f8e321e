"""The corrections that the pages follow: `corrections.toml`, as the journal last recorded it."""

import sqlite3

import msgspec

from openkbd.kb.names import name_key
from openkbd.kb.records import Corrected, Override
from openkbd.kb.stored import Published

_decode = msgspec.msgpack.Decoder(Corrected).decode


class Corrections:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def apply(self, record: Corrected) -> None:
        key = (record.action, record.name)
        self._db.execute("DELETE FROM corrections WHERE (action, name) = (?, ?)", key)
        if record.value is not None:
            row = (*key, msgspec.msgpack.encode(record))
            self._db.execute("INSERT INTO corrections VALUES (?, ?, ?)", row)

    def entries(self) -> list[Corrected]:
        return self._where("1")

    def of_terms(self) -> list[Corrected]:
        return self._where("action IN ('merge', 'hide', 'pin')")

    def corrected(self, published: Published) -> Published:
        """Return the document with what is now set for it."""
        return msgspec.structs.replace(published, override=self.override(published.name))

    def concern(self, name: str) -> bool:
        """Say whether any entry names this document."""
        hidden = (e.value for e in self._where("action = 'hide'") if isinstance(e.value, tuple))
        keys = {name_key(document) for documents in hidden for document in documents}
        return name_key(name) in keys or self.override(name) is not None

    def override(self, name: str) -> Override | None:
        found = self._where("action = 'set' AND name = ?", name_key(name))
        return next((entry.value for entry in found if isinstance(entry.value, Override)), None)

    def _where(self, where: str, *values: str) -> list[Corrected]:
        query = f"SELECT record FROM corrections WHERE {where} ORDER BY action, name"
        return [_decode(record) for (record,) in self._db.execute(query, values)]
