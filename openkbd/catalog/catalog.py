"""The catalog: a disposable SQLite projection of the journal, and its checkpoint.

`apply` is the only way that documents change here, so replaying the journal gives the same rows.
The tables of terms are kept by `term_index.py`.
"""

import sqlite3
from collections.abc import Iterable
from typing import Any, Self, TypeVar

import msgspec

from journal import Intent, Position, Record, Snapshot
from journal.records import Ending
from openkbd.catalog.corrections import Corrections
from openkbd.catalog.documents import Documents
from openkbd.catalog.history import History
from openkbd.catalog.links import Links
from openkbd.catalog.members import Members
from openkbd.catalog.metadata import MetadataIndex
from openkbd.catalog.near_copies import NearCopies
from openkbd.catalog.outline import Outline
from openkbd.catalog.references import References
from openkbd.catalog.runs import Runs
from openkbd.catalog.schema import JOURNALED, SCHEMA, SCHEMA_VERSION
from openkbd.catalog.vocabulary import Vocabulary
from openkbd.catalog.written import Written
from openkbd.kb import records
from openkbd.kb.records import PageSettings

T = TypeVar("T")

# What a model has yet to write about, or failed to. Topics wait until they are current.
_DUE_OVERVIEWS = """
    SELECT term, page, iif(subjects.basis = overviews.basis, error, NULL)
    FROM (SELECT term, page, sources, basis FROM terms WHERE basis IS NOT NULL
          UNION ALL SELECT * FROM topics WHERE basis IS NOT NULL AND NOT ?) AS subjects
    LEFT JOIN overviews USING (term)
    WHERE subjects.basis IS NOT overviews.basis OR error IS NOT NULL"""


class Catalog:
    """Changes are invisible to other processes until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self.documents = Documents(connection)
        self.history = History(connection)
        self.members = Members(connection)
        self.runs = Runs(connection)
        self.references = References(connection)
        self.links = Links(connection)
        self.metadata = MetadataIndex(connection)
        self.corrections = Corrections(connection)
        self.near_copies = NearCopies(connection)
        self.outline = Outline(connection)
        self.written = Written(connection)

    @classmethod
    def create(cls, connection: sqlite3.Connection) -> Self:
        connection.executescript(SCHEMA)
        return cls(connection)

    def is_current_schema(self) -> bool:
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == SCHEMA_VERSION)

    def commit(self, position: Position) -> None:
        """Call it only once the journal is durable up to `position`."""
        self._set("position", position)
        self.db.commit()

    def rollback(self) -> None:
        self.db.rollback()

    def is_intact(self) -> bool:
        return bool(self.db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))

    def copy(self) -> Self:
        """Return a private one in memory."""
        self.db.backup(copy := sqlite3.connect(":memory:"))
        return type(self)(copy)

    def checksum(self, table: str) -> int:
        """Rows may be stored in any order."""
        return sum(map(hash, self.db.execute(f"SELECT * FROM {table}")))

    def vacuum(self) -> None:
        """Write it anew, so that no free page holds what was deleted."""
        self.db.execute("VACUUM")

    def empty_log(self) -> bool:
        """Say whether SQLite's log of writes could be emptied, which a reader prevents."""
        return not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def drop_cache(self) -> None:
        self.db.execute("PRAGMA shrink_memory")

    def tables(self) -> list[str]:
        query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        return [table for (table,) in self.db.execute(query)]

    def clear(self) -> None:
        for table in self.tables():
            self.db.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        self.db.close()

    # What the journal says, as far as `position`.

    @property
    def position(self) -> Position | None:
        return self._get("position", Position)

    @property
    def style(self) -> PageSettings:
        return self._get("style", PageSettings) or PageSettings()

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.style, self.corrections.of_terms())

    @property
    def is_rendered(self) -> bool:
        """Whether the pages follow `style`, as they do not in a new or salvaged base."""
        return self._get("style", PageSettings) is not None

    @property
    def listed(self) -> bool:
        """Whether the index and the registry are up to date."""
        return bool(self._get("listed", bool))

    @property
    def is_closed(self) -> bool:
        return bool(self._get("closed", bool))

    @property
    def is_paused(self) -> bool:
        return bool(self._get("paused", bool))

    def purges(self) -> list[records.Purging]:
        """Return those that are unfinished."""
        return list(map(records.Purging, self._get("purges", list[list[bytes]]) or ()))

    @property
    def mounts(self) -> list[bytes]:
        return self._get("mounts", list[bytes]) or []

    def roots(self) -> list[bytes]:
        return [path for (path,) in self.db.execute("SELECT path FROM roots")]

    def has_root(self, path: bytes) -> bool:
        return self.db.execute("SELECT 1 FROM roots WHERE path = ?", (path,)).fetchone() is not None

    def link_target(self, link: bytes) -> bytes | None:
        row = self.db.execute("SELECT target FROM links WHERE path = ?", (link,)).fetchone()
        return row[0] if row else None

    def stale_files(self) -> list[str]:
        return [file for (file,) in self.db.execute("SELECT file FROM stale_files")]

    def count_terms(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM terms").fetchone()[0])

    def due_overviews(self) -> list[tuple[str, str, str | None]]:
        """Return each key and its page, most shared first, with the error if it has failed."""
        query = f"{_DUE_OVERVIEWS} ORDER BY sources DESC, term"
        return self.db.execute(query, (self.outline.is_due,)).fetchall()

    def has_due_overviews(self) -> bool:
        query = f"{_DUE_OVERVIEWS} LIMIT 1"
        return self.db.execute(query, (self.outline.is_due,)).fetchone() is not None

    # Following the journal.

    def apply(self, batch: Iterable[Record]) -> None:
        execute = self.db.execute
        for record in batch:
            match record:
                case records.Released(owner_died=True):
                    self.history.note_release(self.documents.get(record.path))
                    self.documents.apply(record)
                case records.Queued() | records.Claimed() | records.Released():
                    self.documents.apply(record)
                case records.Stamped() | records.FormerName():
                    self.documents.apply(record)
                case records.Outcome():
                    self.history.note(record, self.documents.get(record.moved_from or record.path))
                    if self.documents.settle(record):
                        self._set("listed", False)
                        self.outline.outdate()
                    for path in (record.moved_from, None if record.state else record.path):
                        if path and self.documents.get(path) is None:
                            self.members.forget(path)
                case records.Unpacked():
                    self.members.apply(record)
                case records.Run() | records.RunEnded() | records.Spent():
                    self.runs.apply(record)
                case records.Styled(style):
                    self._set("style", style)
                    self.outline.outdate()
                case records.Corrected():
                    self.corrections.apply(record)
                    self.outline.outdate()
                case records.Clustered():
                    self.outline.apply(record)
                case records.Listed():
                    self._set("listed", True)
                case records.Overviewed(term, None):
                    execute("DELETE FROM overviews WHERE term = ?", (term,))
                case records.Overviewed(term, basis, error):
                    execute("REPLACE INTO overviews VALUES (?, ?, ?)", (term, basis, error))
                case records.Reference() | records.Site():
                    self.references.apply(record)
                    if isinstance(record, records.Reference) and record.path:  # it may be cited now
                        self.outline.outdate()
                case Intent() | records.Wrote() | records.Confirmed():
                    self.written.apply(record)
                case records.Closed():
                    self._set("closed", True)
                case records.Mounted(points):
                    self._set("mounts", points)
                case records.Root(path):
                    execute("REPLACE INTO roots VALUES (?)", (path,))
                case records.Linked(path, target):
                    execute("REPLACE INTO links VALUES (?, ?)", (path, target))
                case Ending(kept):
                    self.written.apply(record)
                    rows = ((file,) for file in kept)
                    self.db.executemany("INSERT OR IGNORE INTO stale_files VALUES (?)", rows)
                case records.Paused(is_paused):
                    self._set("paused", is_paused)
                case records.Purging(paths):
                    self._set("purges", [*(purge.paths for purge in self.purges()), paths])
                case records.Purged():
                    self._set("purges", [])
                case Snapshot() | records.Standing() | records.Carried() | records.Steps():
                    self._restore(record)
                case records.Rewritten(files):
                    rows = ((file,) for file in files)
                    self.db.executemany("DELETE FROM stale_files WHERE file = ?", rows)

    def _restore(self, record: Record) -> None:
        for_each = self.db.executemany
        match record:
            case Snapshot():
                for table in JOURNALED.split():
                    self.db.execute(f"DELETE FROM {table}")
            case records.Standing():
                self.documents.restore(record)
                self.history.note_standing(record)
            case records.Steps(steps):
                self.history.restore(steps)
            case records.Carried(kept_out, leads, stale_files):
                for_each("REPLACE INTO kept_out VALUES (?, ?)", kept_out)
                for_each("REPLACE INTO leads VALUES (?, ?)", leads)
                for_each("REPLACE INTO stale_files VALUES (?)", zip(stale_files))

    def _get(self, key: str, kind: type[T]) -> T | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        try:
            return None if row is None else msgspec.json.decode(row[0], type=kind)
        except (msgspec.DecodeError, TypeError) as error:
            raise sqlite3.DatabaseError(f"unreadable {key}") from error

    def _set(self, key: str, value: Any) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, msgspec.json.encode(value)))
