"""`vectors.db`: the vectors of each indexed text's passages, and how far the work has come."""

import contextlib
import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from openkbd.kb.layout import VECTORS, Layout

KEY_SIZE = 8  # bytes of a passage's hash
_FORMAT = 1  # raise it when passages are cut otherwise
_ROWS_AT_ONCE = 2000
_SAMPLE = b""  # in place of a checksum, in the row that tells the model
_SAME_MODEL = 0.97  # a cosine; one model's vectors differ a little between processors
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE progress (model TEXT, done INTEGER, total INTEGER, error TEXT);
CREATE TABLE vectors (checksum BLOB UNIQUE, page TEXT, keys BLOB, data BLOB);
CREATE INDEX by_page ON vectors (page);
PRAGMA user_version = {_FORMAT};
"""


class Progress(NamedTuple):
    model: str
    done: int = 0  # texts
    total: int = 0
    error: str | None = None


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def progress(self) -> Progress:
        rows = self._db.execute("SELECT * FROM progress").fetchall()
        if self._db.execute("PRAGMA user_version").fetchone() != (_FORMAT,) or len(rows) != 1:
            raise sqlite3.DatabaseError("another format")
        return Progress(*rows[0])

    def commit(self, progress: Progress) -> None:
        self._db.execute("UPDATE progress SET (model, done, total, error) = (?, ?, ?, ?)", progress)
        self._db.commit()

    def is_of(self, sample: bytes) -> bool:
        """Tell by its vector for a fixed text whether a folder still holds the same model."""
        row = self._db.execute("SELECT data FROM vectors WHERE checksum = ?", (_SAMPLE,)).fetchone()
        if row is None or row[0] == sample:
            return True
        is_comparable = isinstance(row[0], bytes) and len(row[0]) == len(sample)
        return is_comparable and _cosines(row[0], sample)[0] > _SAME_MODEL

    def keep_only(self, sample: bytes) -> None:
        """Drop what another model made."""
        if not self.is_of(sample):
            self._db.execute("DELETE FROM vectors")
        self._db.execute("INSERT OR IGNORE INTO vectors VALUES (?, '', x'', ?)", (_SAMPLE, sample))

    def checksums(self, size: int) -> set[bytes]:
        """Return those whose vectors have this many dimensions."""
        query = f"SELECT checksum FROM vectors WHERE length(data) * {KEY_SIZE} = length(keys) * ?"
        return {checksum for (checksum,) in self._db.execute(query, (size,))}

    def known(self, page: str, size: int) -> dict[bytes, bytes]:
        """Return the vectors of any version of a page, by their passages' keys."""
        rows = self._db.execute("SELECT keys, data FROM vectors WHERE page = ?", (page,))
        return {
            keys[n * KEY_SIZE : (n + 1) * KEY_SIZE]: data[n * size : (n + 1) * size]
            for keys, data in rows
            if len(data) * KEY_SIZE == len(keys) * size
            for n in range(len(keys) // KEY_SIZE)
        }

    def put(self, checksum: bytes, page: str, keys: list[bytes], vectors: Iterable[bytes]) -> None:
        row = (checksum, page, b"".join(keys), b"".join(vectors))
        self._db.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)

    def drop(self, checksums: Iterable[bytes]) -> None:
        self._db.executemany("DELETE FROM vectors WHERE checksum = ?", zip(checksums))

    def cosines(self, checksums: Mapping[int, bytes], vector: bytes) -> dict[int, list[float]]:
        """Compare a vector with each passage of these texts."""
        wanted = set(checksums.values())
        found: dict[bytes, list[float]] = {}
        cursor = self._db.execute("SELECT checksum, data FROM vectors")
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            rows = [row for row in rows if row[0] in wanted]
            cosines, at = _cosines(b"".join(data for _, data in rows), vector), 0
            for checksum, data in rows:
                found[checksum] = cosines[at : (at := at + len(data) // len(vector))]
        return {number: found.get(checksum, []) for number, checksum in checksums.items()}


def _cosines(vectors: bytes, vector: bytes) -> list[float]:
    import numpy as np

    def unit(data: bytes) -> Any:
        rows = np.frombuffer(data, np.int8).reshape(-1, len(vector)).astype(np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    found: list[float] = (unit(vectors) @ unit(vector)[0]).tolist()
    return found


@contextlib.contextmanager
def reading(layout: Layout) -> Iterator[Store]:
    """Raises sqlite3.Error if there is none."""
    path = layout.path(VECTORS)
    mode = "ro" if layout.path(f"{VECTORS}-wal").exists() else "ro&immutable=1"
    address = f"file:{quote(bytes(path))}?mode={mode}"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
        db.execute("BEGIN")
        yield Store(db)


@contextlib.contextmanager
def writing(layout: Layout, model: str) -> Iterator[Store]:
    """What another model made is thrown away, and so is what is damaged."""
    if read_progress(layout).model != model:
        delete(layout)
    with contextlib.closing(sqlite3.connect(layout.path(VECTORS))) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(_SCHEMA)
            db.execute("INSERT INTO progress VALUES (?, 0, 0, NULL)", (model,))
            db.commit()
        db.execute("PRAGMA synchronous = NORMAL")
        yield Store(db)


def read_progress(layout: Layout) -> Progress:
    with contextlib.suppress(sqlite3.Error), reading(layout) as store:
        return store.progress()
    return Progress("")


def keep_only(layout: Layout, pages: Container[str]) -> bool:
    """Leave no trace of any other. Say whether that could be done, which a reader prevents."""
    with contextlib.closing(sqlite3.connect(layout.path(VECTORS))) as db:
        others = [row for row in db.execute("SELECT page FROM vectors") if row[0] not in pages]
        with db:
            db.executemany("DELETE FROM vectors WHERE page = ?", others)
        db.execute("VACUUM")
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def delete(layout: Layout) -> None:
    for file in sorted(layout.root.glob(f"{VECTORS}*"), reverse=True):
        file.unlink(missing_ok=True)
