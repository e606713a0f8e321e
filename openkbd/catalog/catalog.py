"""The catalog: a disposable SQLite projection of the journal, and its checkpoint.

`apply` is the only way that documents change here, so replaying the journal gives the same rows.
The tables of terms are kept by `term_index.py`.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self, TypeVar

import msgspec
from msgspec import Struct

from journal import Intent, Position, Record
from journal.records import Ending
from openkbd.catalog.references import SCHEMA as REFERENCE_TABLES
from openkbd.catalog.references import References
from openkbd.catalog.written import SCHEMA as WRITTEN_TABLES
from openkbd.catalog.written import Written
from openkbd.kb.names import name_key, reading_order
from openkbd.kb.records import (
    PLAIN,
    Claimed,
    Closed,
    Confirmed,
    DocumentOptions,
    FormerName,
    Linked,
    Listed,
    Mounted,
    Outcome,
    Overviewed,
    PageSettings,
    Queued,
    Rank,
    Reference,
    Released,
    Rewritten,
    Root,
    Run,
    RunEnded,
    Site,
    Spent,
    Stamp,
    Stamped,
    State,
    StopReason,
    Styled,
    Verdict,
    Wrote,
)

T = TypeVar("T")

# A catalog of any other version is thrown away and rebuilt.
SCHEMA_VERSION = 7
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE runs (run INTEGER PRIMARY KEY, request TEXT UNIQUE, record BLOB, stop_reason TEXT);
CREATE INDEX open_runs ON runs (run) WHERE stop_reason IS NULL;
CREATE TABLE documents (
    path BLOB PRIMARY KEY, state TEXT, run INTEGER, position INTEGER, redo INTEGER,
    settled TEXT, outcome TEXT, reason TEXT, name TEXT, published BLOB, hash BLOB,
    passing INTEGER DEFAULT 0, failures INTEGER DEFAULT 0, owner_deaths INTEGER DEFAULT 0,
    size INTEGER, modified INTEGER, changed INTEGER, rank_run INTEGER, rank_position INTEGER,
    wanted BLOB, inputs INTEGER, name_key TEXT
) WITHOUT ROWID;
CREATE INDEX by_state ON documents (state, size);
CREATE UNIQUE INDEX by_name ON documents (name_key) WHERE name_key IS NOT NULL;
CREATE INDEX by_content ON documents (published) WHERE published IS NOT NULL;
CREATE INDEX by_stamp ON documents (modified, size) WHERE published IS NOT NULL;
CREATE INDEX duplicates ON documents (hash) WHERE settled = 'duplicate';
CREATE INDEX removed ON documents (hash) WHERE settled = 'removed';
CREATE TABLE kept_out (hash BLOB, path BLOB, PRIMARY KEY (hash, path)) WITHOUT ROWID;
CREATE TABLE former_names (name_key TEXT PRIMARY KEY, name TEXT, path BLOB, hash BLOB);
CREATE INDEX former_paths ON former_names (path);
CREATE INDEX former_contents ON former_names (hash);
CREATE TABLE roots (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE links (path BLOB PRIMARY KEY, target BLOB) WITHOUT ROWID;
CREATE TABLE stale_files (file TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE digests (name TEXT UNIQUE, description TEXT, copy BLOB, published BLOB);
CREATE INDEX copies ON digests (name, copy) WHERE copy IS NOT NULL;
CREATE TABLE inputs (name TEXT, file BLOB, PRIMARY KEY (name, file)) WITHOUT ROWID;
CREATE INDEX inputs_by_file ON inputs (file);
CREATE TABLE restyled (term TEXT, name TEXT, PRIMARY KEY (term, name)) WITHOUT ROWID;
CREATE TABLE mentions (
    term TEXT, weight INTEGER, name TEXT, PRIMARY KEY (term, weight DESC, name)
) WITHOUT ROWID;
CREATE TABLE spellings (
    term TEXT, page TEXT, label TEXT, type TEXT, sources INTEGER,
    PRIMARY KEY (term, page, label, type)
) WITHOUT ROWID;
CREATE TABLE terms (
    term TEXT PRIMARY KEY, page TEXT, label TEXT, type TEXT, sources INTEGER, description TEXT,
    basis BLOB
) WITHOUT ROWID;
CREATE TABLE shown (term TEXT PRIMARY KEY, best BLOB);
CREATE INDEX modelled ON terms (basis, sources, page) WHERE basis IS NOT NULL;
CREATE TABLE overviews (term TEXT PRIMARY KEY, basis BLOB, error TEXT) WITHOUT ROWID;
CREATE TABLE spending (day TEXT PRIMARY KEY, calls INTEGER, prompt INTEGER, reply INTEGER);
{REFERENCE_TABLES}
{WRITTEN_TABLES}
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_COLUMNS = """path, state, run, position, redo, settled, outcome, reason, name, published, hash,
    passing, failures, owner_deaths, size, modified, changed, rank_run, rank_position, wanted,
    inputs"""
_decode_handling = msgspec.msgpack.Decoder(DocumentOptions).decode


class Document(Struct, frozen=True, gc=False):
    """One row. The fields from `settled` on describe the last outcome, even while it is queued."""

    path: bytes
    state: State
    run: int
    position: int | None
    redo: bool
    settled: State | None
    outcome: Verdict | None
    reason: str | None
    name: str | None
    published: bytes | None
    hash: bytes | None
    passing: bool
    failures: int  # in a row
    owner_deaths: int  # while it was claimed, since its last outcome
    size: int | None
    modified: int
    changed: int
    rank_run: int | None
    rank_position: int
    wanted: bytes | None  # its handling, kept until it has been ingested
    inputs: int | None  # the stamp of its pictures, if it reads any

    @property
    def pending(self) -> bool:
        return self.state in ("queued", "claimed")

    @property
    def stamp(self) -> Stamp | None:
        return None if self.size is None else (self.size, self.modified, self.changed)

    @property
    def rank(self) -> Rank | None:
        return None if self.rank_run is None else (self.rank_run, self.rank_position)

    @property
    def handling(self) -> DocumentOptions:
        return _decode_handling(self.wanted) if self.wanted else PLAIN


class PublishedEntry(Struct, frozen=True, gc=False):
    """As much of a published document as a list of all of them needs."""

    name: str
    path: bytes
    hash: bytes


class Catalog:
    """Changes are invisible to other processes until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self.references = References(connection)
        self.written = Written(connection)

    @classmethod
    def create(cls, connection: sqlite3.Connection) -> Self:
        connection.executescript(_SCHEMA)
        return cls(connection)

    def is_current_schema(self) -> bool:
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == SCHEMA_VERSION)

    def commit(self, position: Position) -> None:
        """Call it only once the journal is durable up to `position`."""
        self._set("position", position)
        self.db.commit()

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

    def next_run(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(run), 0) + 1 FROM runs").fetchone()[0])

    def runs(self, where: str, *values: object) -> list[Run]:
        rows = self.db.execute(f"SELECT record FROM runs WHERE {where}", values)
        return [msgspec.msgpack.decode(record, type=Run) for (record,) in rows]

    def open_runs(self) -> list[Run]:
        return self.runs("stop_reason IS NULL")

    def stop_reason(self, run: int) -> StopReason | None:
        row = self.db.execute("SELECT stop_reason FROM runs WHERE run = ?", (run,)).fetchone()
        return row[0] if row else None

    def queued_by(self, run: int) -> int:
        query = "SELECT count(*) FROM documents WHERE state = 'queued' AND run = ?"
        return int(self.db.execute(query, (run,)).fetchone()[0])

    def counts(self) -> dict[State, int]:
        return dict(self.db.execute("SELECT state, count(*) FROM documents GROUP BY state"))

    def due_overviews(self) -> list[tuple[str, str, str | None]]:
        """Return each term and its page, most shared first, with the error if it has failed."""
        return self.db.execute(
            """SELECT term, page, iif(terms.basis = overviews.basis, error, NULL)
               FROM terms LEFT JOIN overviews USING (term) WHERE terms.basis IS NOT NULL
               AND (terms.basis IS NOT overviews.basis OR error IS NOT NULL)
               ORDER BY sources DESC, term"""
        ).fetchall()

    def spent(self, since_day: str = "") -> tuple[int, int, int]:
        """Return the calls to models, and the tokens of their prompts and of their replies."""
        query = "SELECT total(calls), total(prompt), total(reply) FROM spending WHERE day >= ?"
        calls, prompt, reply = self.db.execute(query, (since_day,)).fetchone()
        return int(calls), int(prompt), int(reply)

    def documents(self, where: str = "1", *values: object) -> Iterator[Document]:
        rows = self.db.execute(f"SELECT {_COLUMNS} FROM documents WHERE {where}", values)
        return (Document(*row) for row in rows)

    def document(self, path: bytes) -> Document | None:
        return next(self.documents("path = ?", path), None)

    def published_entries(self) -> list[PublishedEntry]:
        """Return the published documents, in reading order."""
        rows = self.db.execute(
            """SELECT name, path, published, rank_run, rank_position FROM documents
               WHERE name IS NOT NULL"""
        )
        published_entries, ranks = [], {}
        for name, path, content, run, position in rows:
            published_entries.append(PublishedEntry(name, path, content))
            if run is not None:
                ranks[path] = (run, position)
        published_entries.sort(
            key=lambda document: reading_order(ranks.get(document.path), document.path)
        )
        return published_entries

    def in_state(self, state: State) -> list[Document]:
        return list(self.documents("state = ?", state))

    def below(self, prefix: bytes) -> Iterator[Document]:
        """Yield the documents whose keys start with `prefix`: a folder's key and a slash."""
        return self.documents(*_starting_with(prefix))

    def glance_below(self, prefix: bytes) -> Iterator[tuple[bytes, str | None, int, int, int, int]]:
        """Yield only the key, the name if nothing is left to do, the run and the stamp of each."""
        where, *values = _starting_with(prefix)
        return self.db.execute(
            f"""SELECT path, iif(state = 'committed' AND NOT redo AND inputs IS NULL, name, NULL),
                       run, size, modified, changed FROM documents WHERE {where}""",
            values,
        )

    def named(self, name: str) -> Document | None:
        key = name_key(name).encode(errors="replace").decode()  # typed text may not be UTF-8
        return next(self.documents("name_key = ?", key), None)

    def publisher(self, content: bytes) -> Document | None:
        """Return the document that has these bytes in the wiki."""
        return next(self.documents("published = ?", content), None)

    def reason(self, document: Document) -> str | None:
        """A duplicate's original may have moved, or handed over, since its outcome was recorded."""
        if document.state == "duplicate" and (original := self.publisher(document.hash or b"")):
            return duplicate_of(original.path)
        return document.reason

    def duplicates(self, content: bytes) -> list[Document]:
        # The plus keeps SQLite from walking the index of states instead.
        return list(
            self.documents("hash = ? AND settled = 'duplicate' AND +state = settled", content)
        )

    def removed(self, content: bytes) -> list[Document]:
        return list(self.documents("hash = ? AND settled = 'removed'", content))

    def kept_out(self, content: bytes) -> list[bytes]:
        """Return where these bytes were, if a person removed them and has not asked them back."""
        rows = self.db.execute("SELECT path FROM kept_out WHERE hash = ?", (content,))
        return [path for (path,) in rows]

    def all_kept_out(self) -> list[tuple[bytes, bytes]]:
        return self.db.execute("SELECT hash, path FROM kept_out").fetchall()

    def all_former_names(self) -> list[tuple[str, bytes, bytes]]:
        return self.db.execute("SELECT name, path, hash FROM former_names").fetchall()

    def former_name(self, name: str) -> str | None:
        """Return how the last document to give up this name spelt it."""
        query = "SELECT name FROM former_names WHERE name_key = ?"
        row = self.db.execute(query, (name_key(name),)).fetchone()
        return row[0] if row else None

    def former_names_of(self, path: bytes, content: bytes) -> list[str]:
        """Return the names last given up by a document with this path, or these bytes."""
        query = "SELECT name FROM former_names WHERE path = ? OR hash = ? ORDER BY name"
        return [name for (name,) in self.db.execute(query, (path, content))]

    def condition(self, name: str) -> Literal["missing", "failed"] | None:
        """Say why a published document is not known to be what its file holds."""
        row = self.db.execute(
            """SELECT settled FROM documents WHERE name_key = ?
               AND (settled = 'missing' OR (settled = 'failed' AND hash IS NOT published))""",
            (name_key(name),),
        ).fetchone()
        return row[0] if row else None

    def inputs_of(self, name: str) -> list[bytes]:
        return [f for (f,) in self.db.execute("SELECT file FROM inputs WHERE name = ?", (name,))]

    def readers_of(self, key: bytes) -> list[Document]:
        """Return the documents that read this file, or a file in this folder."""
        query = "SELECT name FROM inputs WHERE file = ? OR (file > ? AND file < ?)"
        names = {name for (name,) in self.db.execute(query, (key, key + b"/", key + b"0"))}
        return list(filter(None, map(self.named, names)))

    def has_published(self) -> bool:
        return self.db.execute("SELECT 1 FROM digests").fetchone() is not None

    def stamped_like(self, stamp: Stamp) -> list[Document]:
        """Return some published documents with this size and time, both of which a move keeps."""
        where = "modified = ? AND size = ? AND published IS NOT NULL LIMIT 8"
        return list(self.documents(where, stamp[1], stamp[0]))

    def copies(self) -> dict[str, bytes]:
        """Return the keys of the copies in raw/, by the name of their document."""
        return dict(self.db.execute("SELECT name, copy FROM digests WHERE copy IS NOT NULL"))

    def copy_of(self, name: str) -> bytes | None:
        row = self.db.execute("SELECT copy FROM digests WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def likely_origins(self, stamp: Stamp) -> list[bytes]:
        """Return the hashes of published documents that a new file may have been moved from."""
        rows = self.db.execute(
            """SELECT published FROM documents
               WHERE modified = ?2 AND size = ?1 AND published IS NOT NULL
               UNION ALL SELECT published FROM documents WHERE state = 'missing' AND size = ?1
               LIMIT 32""",
            stamp[:2],
        )
        return [content for (content,) in rows]

    # Following the journal.

    def apply(self, records: Iterable[Record]) -> None:
        execute = self.db.execute
        for record in records:
            match record:
                case Queued(run, path, position, redo, handling):
                    wanted = None if handling == PLAIN else msgspec.msgpack.encode(handling)
                    execute(
                        """INSERT INTO documents (path, state, run, position, redo, wanted)
                           VALUES (?1, 'queued', ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                           SET state = iif(state = 'claimed', state, 'queued'),
                               run = ?2, position = ?3, redo = max(redo, ?4), wanted = ?5""",
                        (path, run, position, redo, wanted),
                    )
                case Claimed(_, path, _):
                    execute("UPDATE documents SET state = 'claimed' WHERE path = ?", (path,))
                case Released(path, owner_died):
                    execute(
                        """UPDATE documents SET state = 'queued', owner_deaths = owner_deaths + ?
                           WHERE path = ? AND state = 'claimed'""",
                        (owner_died, path),
                    )
                case Outcome():
                    self._settle(record)
                case Run():
                    row = (record.run, record.request, msgspec.msgpack.encode(record))
                    execute("INSERT INTO runs VALUES (?, ?, ?, NULL)", row)
                case RunEnded(run, stop_reason):
                    execute("UPDATE runs SET stop_reason = ? WHERE run = ?", (stop_reason, run))
                case Styled(style):
                    self._set("style", style)
                case Listed():
                    self._set("listed", True)
                case Overviewed(term, None):
                    execute("DELETE FROM overviews WHERE term = ?", (term,))
                case Overviewed(term, basis, error):
                    execute("REPLACE INTO overviews VALUES (?, ?, ?)", (term, basis, error))
                case Spent(_, _, day, calls, prompt, reply):
                    execute(
                        """INSERT INTO spending VALUES (?, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                           SET calls = calls + ?2, prompt = prompt + ?3, reply = reply + ?4""",
                        (day, calls, prompt, reply),
                    )
                case Reference() | Site():
                    self.references.apply(record)
                case Stamped(path, stamp):
                    query = (
                        "UPDATE documents SET size = ?, modified = ?, changed = ? WHERE path = ?"
                    )
                    execute(query, (*stamp, path))
                case Intent() | Wrote() | Confirmed():
                    self.written.apply(record)
                case FormerName(name, path, content):
                    former = (name_key(name), name, path, content)
                    execute("REPLACE INTO former_names VALUES (?, ?, ?, ?)", former)
                case Closed():
                    self._set("closed", True)
                case Mounted(points):
                    self._set("mounts", points)
                case Root(path):
                    execute("REPLACE INTO roots VALUES (?)", (path,))
                case Linked(path, target):
                    execute("REPLACE INTO links VALUES (?, ?)", (path, target))
                case Ending(kept):
                    self.written.apply(record)
                    rows = ((file,) for file in kept)
                    self.db.executemany("INSERT OR IGNORE INTO stale_files VALUES (?)", rows)
                case Rewritten(files):
                    rows = ((file,) for file in files)
                    self.db.executemany("DELETE FROM stale_files WHERE file = ?", rows)

    def _settle(self, outcome: Outcome) -> None:
        execute = self.db.execute
        if outcome.moved_from is not None:
            origin = self.document(outcome.moved_from)
            # When files trade places, another may have moved in there already.
            if origin and (outcome.outcome != "moved" or origin.name == outcome.name):
                self._forget(origin, outcome)
        if before := self.document(outcome.path):
            self._forget(before, outcome)
        if outcome.outcome == "removed" and outcome.hash is not None:
            contents = {outcome.hash, before.published if before and not outcome.reason else None}
            # Removing a duplicate says nothing against bytes that stay in the wiki.
            rows = [(c, outcome.path) for c in contents if c and not self.publisher(c)]
            self.db.executemany("REPLACE INTO kept_out VALUES (?, ?)", rows)
        elif outcome.outcome in ("added", "updated"):
            execute("DELETE FROM kept_out WHERE hash = ?", (outcome.published,))
        shown = (before.published, before.rank) if before else (None, None)
        if shown != (outcome.published, outcome.rank) or outcome.outcome in ("updated", "moved"):
            self._set("listed", False)
        failures, wanted = (before.failures, before.wanted) if before else (0, None)
        if outcome.state is None:
            return
        execute(
            f"INSERT INTO documents ({_COLUMNS}, name_key) VALUES (?{', ?' * 21})",
            (
                *(outcome.path, outcome.state, outcome.run, None, False, outcome.state),
                *(outcome.outcome, outcome.reason, outcome.name, outcome.published, outcome.hash),
                *(outcome.passing, failures + 1 if outcome.outcome == "failed" else 0, 0),
                *(outcome.stamp or (None, None, None)),
                *(outcome.rank or (None, None)),
                wanted if outcome.outcome == "failed" else None,
                outcome.inputs,
                outcome.name and name_key(outcome.name),
            ),
        )

    def _forget(self, document: Document, outcome: Outcome) -> None:
        self.db.execute("DELETE FROM documents WHERE path = ?", (document.path,))
        if document.name and document.published and document.name != outcome.name:
            self.apply([FormerName(document.name, document.path, document.published)])

    def _get(self, key: str, kind: type[T]) -> T | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        try:
            return None if row is None else msgspec.json.decode(row[0], type=kind)
        except (msgspec.DecodeError, TypeError) as error:
            raise sqlite3.DatabaseError(f"unreadable {key}") from error

    def _set(self, key: str, value: Any) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, msgspec.json.encode(value)))


def duplicate_of(path: bytes) -> str:
    return f"a duplicate: the same bytes as {path.decode(errors='replace')}"


def _starting_with(prefix: bytes) -> tuple[str, bytes, bytes]:
    if not prefix:  # the root of the knowledge base, where keys are relative
        return "path < ? OR path >= ?", b"/", b"0"
    return "path >= ? AND path < ?", prefix, prefix[:-1] + b"0"
