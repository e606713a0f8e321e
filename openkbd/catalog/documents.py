"""The catalog's documents: the state of each, and the names and contents that they had."""

import sqlite3
from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from openkbd.kb import records
from openkbd.kb.inputs import SEARCH
from openkbd.kb.names import name_key, reading_order
from openkbd.kb.records import PLAIN, DocumentOptions, Outcome, Rank, Stamp, State, Verdict
from openkbd.kb.stored import Published
from openkbd.links.documents import file_handle, place
from openkbd.steps import Steps, finish

DocumentRecord = (
    records.Queued | records.Claimed | records.Released | records.Stamped | records.FormerName
)

_COLUMNS = """path, state, run, position, redo, settled, outcome, reason, name, published, hash,
    passing, failures, owner_deaths, size, modified, changed, rank_run, rank_position, wanted,
    inputs"""
_INSERT = f"INSERT INTO documents ({_COLUMNS}, name_key) VALUES (?{', ?' * 21})"
_STEP = 10_000  # rows
_decode_handling = msgspec.msgpack.Decoder(DocumentOptions).decode
_decode_published = msgspec.msgpack.Decoder(Published).decode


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

    def as_record(self) -> records.Standing:
        return records.Standing(
            *(self.path, self.state, self.run, self.position, bool(self.redo), self.handling),
            *(self.owner_deaths, self.settled, self.outcome, self.reason, self.name),
            *(self.published, self.hash, self.stamp, self.rank, self.inputs),
            *(bool(self.passing), self.failures),
        )


class PublishedEntry(Struct, frozen=True, gc=False):
    """As much of a published document as a list of all of them needs."""

    name: str
    path: bytes
    hash: bytes


class Documents:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def __iter__(self) -> Iterator[Document]:
        return self._where("1")

    def get(self, path: bytes) -> Document | None:
        return next(self._where("path = ?", path), None)

    def published(self) -> Iterator[Document]:
        return self._where("name IS NOT NULL")

    def names(self) -> set[str]:
        return {document.name for document in self.published() if document.name}

    def published_entries(self) -> list[PublishedEntry]:
        """Return the published documents, in reading order."""
        return finish(self.listing_published())

    def listing_published(self) -> Steps[list[PublishedEntry]]:
        """Likewise, in steps. One that is added in between may be left out."""
        # By name, which stays the same when a file moves.
        query = """SELECT name, path, published, rank_run, rank_position, name_key FROM documents
                   WHERE name_key > ? ORDER BY name_key LIMIT ?"""
        entries: list[PublishedEntry] = []
        ranks: dict[bytes, Rank] = {}
        last = ""
        while rows := self._db.execute(query, (last, _STEP)).fetchall():
            entries += (PublishedEntry(*row[:3]) for row in rows)
            ranks |= {row[1]: row[3:5] for row in rows if row[3] is not None}
            last = rows[-1][-1]
            yield
        entries.sort(key=lambda document: reading_order(ranks.get(document.path), document.path))
        return entries

    def in_state(self, state: State) -> list[Document]:
        return list(self._where("state = ?", state))

    def slice_of(self, state: State, limit: int, offset: int = 0) -> list[Document]:
        """Return some of those in one state: a queue in its order, and any other by path."""
        order = "run, position" if state in ("queued", "claimed") else "path"
        where = f"state = ? ORDER BY {order} LIMIT ? OFFSET ?"
        return list(self._where(where, state, limit, offset))

    def below(self, prefix: bytes) -> Iterator[Document]:
        """Yield the documents whose keys start with `prefix`: a folder's key and a slash."""
        return self._where(*_starting_with(prefix))

    def glance_below(self, prefix: bytes) -> Iterator[tuple[bytes, str | None, int, int, int, int]]:
        """Yield only the key, the name if nothing is left to do, the run and the stamp of each."""
        where, *values = _starting_with(prefix)
        return self._db.execute(
            f"""SELECT path, iif(state = 'committed' AND NOT redo AND inputs IS NULL
                                 AND path NOT IN (SELECT path FROM containers), name, NULL),
                       run, size, modified, changed FROM documents WHERE {where}""",
            values,
        )

    def named(self, name: str) -> Document | None:
        key = name_key(name).encode(errors="replace").decode()  # typed text may not be UTF-8
        return next(self._where("name_key = ?", key), None)

    def publisher(self, content: bytes) -> Document | None:
        """Return the document that has these bytes in the wiki."""
        return next(self._where("published = ?", content), None)

    def archive(self, content: bytes) -> Document | None:
        """Return an unpacked archive with these bytes."""
        return next(self._where("hash = ? AND settled = 'unpacked'", content), None)

    def reason(self, document: Document) -> str | None:
        """A duplicate's original may have moved, or handed over, since its outcome was recorded."""
        if document.state == "duplicate" and (original := self.publisher(document.hash or b"")):
            return duplicate_of(original.path)
        return document.reason

    def duplicates(self, content: bytes) -> list[Document]:
        # The plus keeps SQLite from walking the index of states instead.
        return list(self._where("hash = ? AND settled = 'duplicate' AND +state = settled", content))

    def removed(self, content: bytes) -> list[Document]:
        return list(self._where("hash = ? AND settled = 'removed'", content))

    def kept_out(self, content: bytes) -> list[bytes]:
        """Return where these bytes were, if a person removed them and has not asked them back."""
        rows = self._db.execute("SELECT path FROM kept_out WHERE hash = ?", (content,))
        return [path for (path,) in rows]

    def all_kept_out(self) -> list[tuple[bytes, bytes]]:
        return self._db.execute("SELECT hash, path FROM kept_out").fetchall()

    def all_former_names(self) -> list[tuple[str, bytes, bytes]]:
        return self._db.execute("SELECT name, path, hash FROM former_names").fetchall()

    def former_name(self, name: str) -> str | None:
        """Return how the last document to give up this name spelt it."""
        query = "SELECT name FROM former_names WHERE name_key = ?"
        row = self._db.execute(query, (name_key(name),)).fetchone()
        return row[0] if row else None

    def former_path(self, name: str) -> bytes | None:
        query = "SELECT path FROM former_names WHERE name_key = ?"
        row = self._db.execute(query, (name_key(name),)).fetchone()
        return row[0] if row else None

    def former_names_of(self, path: bytes, content: bytes) -> list[str]:
        """Return the names last given up by a document with this path, or these bytes."""
        query = "SELECT name FROM former_names WHERE path = ? OR hash = ? ORDER BY name"
        return [name for (name,) in self._db.execute(query, (path, content))]

    def condition(self, name: str) -> Literal["missing", "failed"] | None:
        """Say why a published document is not known to be what its file holds."""
        row = self._db.execute(
            """SELECT settled FROM documents WHERE name_key = ?
               AND (settled = 'missing' OR (settled = 'failed' AND hash IS NOT published))""",
            (name_key(name),),
        ).fetchone()
        return row[0] if row else None

    def readers_of(self, key: bytes) -> list[Document]:
        """Return the documents that read this file, a file in this folder, or one of its name."""
        query = "SELECT name FROM inputs WHERE file IN (?, ?) OR (file > ? AND file < ?)"
        values = (key, search_key(key), key + b"/", key + b"0")
        names = {name for (name,) in self._db.execute(query, values)}
        return list(filter(None, map(self.named, names)))

    def inputs(self) -> set[bytes]:
        """Return the keys of the files that documents read besides their own."""
        files = self._db.execute("SELECT file FROM inputs")
        return {file for (file,) in files if not file.startswith(SEARCH.encode())}

    def has_published(self) -> bool:
        return self._db.execute("SELECT 1 FROM digests").fetchone() is not None

    def stamped_like(self, stamp: Stamp) -> list[Document]:
        """Return some published documents with this size and time, both of which a move keeps."""
        where = "modified = ? AND size = ? AND published IS NOT NULL LIMIT 8"
        return list(self._where(where, stamp[1], stamp[0]))

    def digest(self, name: str) -> Published | None:
        """Return the catalog's copy, which lacks the text."""
        row = self._db.execute("SELECT published FROM digests WHERE name = ?", (name,)).fetchone()
        return _decode_published(row[0]) if row else None

    def first_warnings(self) -> dict[str, str]:
        """Return one warning of each document that has any, by name."""
        return dict(self._db.execute("SELECT name, warning FROM digests WHERE warning IS NOT NULL"))

    def converted_before(self, converter: int) -> set[str]:
        query = "SELECT name FROM digests WHERE converter < ?"
        return {name for (name,) in self._db.execute(query, (converter,))}

    def copies(self) -> dict[str, bytes]:
        """Return the keys of the copies in raw/, by the name of their document."""
        return dict(self._db.execute("SELECT name, copy FROM digests WHERE copy IS NOT NULL"))

    def copy_of(self, name: str) -> bytes | None:
        row = self._db.execute("SELECT copy FROM digests WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def likely_origins(self, stamp: Stamp) -> list[bytes]:
        """Return the hashes of published documents that a new file may have been moved from."""
        rows = self._db.execute(
            """SELECT published FROM documents
               WHERE modified = ?2 AND size = ?1 AND published IS NOT NULL
               UNION ALL SELECT published FROM documents WHERE state = 'missing' AND size = ?1
               LIMIT 32""",
            stamp[:2],
        )
        return [content for (content,) in rows]

    def queued_by(self, run: int) -> int:
        query = "SELECT count(*) FROM documents WHERE state = 'queued' AND run = ?"
        return int(self._db.execute(query, (run,)).fetchone()[0])

    def counts(self) -> dict[State, int]:
        query = "SELECT state, count(*) FROM documents WHERE state != 'unpacked' GROUP BY state"
        return dict(self._db.execute(query))

    # Following the journal.

    def apply(self, record: DocumentRecord) -> None:
        execute = self._db.execute
        match record:
            case records.Queued(run, path, position, redo, handling):
                wanted = None if handling == PLAIN else msgspec.msgpack.encode(handling)
                execute(
                    """INSERT INTO documents (path, state, run, position, redo, wanted)
                       VALUES (?1, 'queued', ?2, ?3, ?4, ?5) ON CONFLICT (path) DO UPDATE
                       SET state = iif(state = 'claimed', state, 'queued'),
                           run = ?2, position = ?3, redo = max(redo, ?4), wanted = ?5""",
                    (path, run, position, redo, wanted),
                )
            case records.Claimed(_, path, _):
                execute("UPDATE documents SET state = 'claimed' WHERE path = ?", (path,))
            case records.Released(path, owner_died):
                execute(
                    """UPDATE documents SET state = 'queued', owner_deaths = owner_deaths + ?
                       WHERE path = ? AND state = 'claimed'""",
                    (owner_died, path),
                )
            case records.Stamped(path, stamp):
                query = "UPDATE documents SET size = ?, modified = ?, changed = ? WHERE path = ?"
                execute(query, (*stamp, path))
            case records.FormerName(name, path, content):
                former = (name_key(name), name, path, content)
                execute("REPLACE INTO former_names VALUES (?, ?, ?, ?)", former)

    def restore(self, d: records.Standing) -> None:
        row = (
            *(d.path, d.state, d.run, d.position, d.redo, d.settled, d.outcome, d.reason, d.name),
            *(d.published, d.hash, d.passing, d.failures, d.owner_deaths),
            *(d.stamp or (None, None, None)),
            *(d.rank or (None, None)),
            None if d.handling == PLAIN else msgspec.msgpack.encode(d.handling),
            *(d.inputs, d.name and name_key(d.name)),
        )
        self._db.execute(_INSERT, row)

    def settle(self, outcome: Outcome) -> bool:
        """Return whether the list of published documents has changed."""
        execute = self._db.execute
        if outcome.moved_from is not None:
            origin = self.get(outcome.moved_from)
            # When files trade places, another may have moved in there already.
            if origin and (outcome.outcome != "moved" or origin.name == outcome.name):
                self._forget(origin, outcome)
        if before := self.get(outcome.path):
            self._forget(before, outcome)
        if outcome.outcome == "removed" and outcome.hash is not None:
            contents = {outcome.hash, before.published if before and not outcome.reason else None}
            # Removing a duplicate says nothing against bytes that stay in the wiki.
            left = (c for c in contents if c and not (self.publisher(c) or self.archive(c)))
            rows = [(content, outcome.path) for content in left]
            self._db.executemany("REPLACE INTO kept_out VALUES (?, ?)", rows)
        elif outcome.outcome in ("added", "updated") or outcome.state == "unpacked":
            execute("DELETE FROM kept_out WHERE hash = ?", (outcome.published or outcome.hash,))
        shown = (before.published, before.rank) if before else (None, None)
        is_relisted = outcome.outcome in ("updated", "moved")
        is_relisted |= shown != (outcome.published, outcome.rank)
        failures, wanted = (before.failures, before.wanted) if before else (0, None)
        if outcome.state is None:
            return is_relisted
        execute(
            _INSERT,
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
        return is_relisted

    def _forget(self, document: Document, outcome: Outcome) -> None:
        self._db.execute("DELETE FROM documents WHERE path = ?", (document.path,))
        if document.name and document.published and document.name != outcome.name:
            self.apply(records.FormerName(document.name, document.path, document.published))

    def _where(self, where: str, *values: object) -> Iterator[Document]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM documents WHERE {where}", values)
        return (Document(*row) for row in rows)


def search_key(path: bytes) -> bytes:
    """In the table of inputs, it stands for any file that a search for this one could find."""
    return (SEARCH + file_handle(place(path)[1])).encode()


def duplicate_of(path: bytes) -> str:
    return f"a duplicate: the same bytes as {path.decode(errors='replace')}"


def _starting_with(prefix: bytes) -> tuple[str, bytes, bytes]:
    if not prefix:  # the root of the knowledge base, where keys are relative
        return "path < ? OR path >= ?", b"/", b"0"
    return "path >= ? AND path < ?", prefix, prefix[:-1] + b"0"
