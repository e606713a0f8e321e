"""Telling that the index is damaged.

SQLite keeps no checksums, so a changed byte may only lose a word, with no error. An index that is
small enough to be read in a few milliseconds therefore has a checksum in a file beside it.
"""

import contextlib
import os
import sqlite3
import tempfile
import zlib

from openkbd.kb.layout import SEARCH_INDEX, Layout

CHECKSUM_FILE = f"{SEARCH_INDEX}-sum"
LARGEST_CHECKED = 4 * 2**20
_HEADER_SIZE = 100  # SQLite's counters, which change without the contents

# Bad bytes also come back as values of the wrong type or size, and as text that is not UTF-8.
FAULTS = (
    sqlite3.Error,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    OverflowError,
    MemoryError,
)
_NO_FAULT_OF_THE_FILE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_PROTOCOL,
)

_last_checked: list[object] = []  # so that a server checks again only after a change


def is_damage(layout: Layout, fault: Exception) -> bool:
    code = getattr(fault, "sqlite_errorcode", 0)
    if code == sqlite3.SQLITE_READONLY:  # which a byte of the header can also say
        return os.access(layout.path(SEARCH_INDEX), os.W_OK)
    return code & 0xFF not in _NO_FAULT_OF_THE_FILE


def check(layout: Layout, db: sqlite3.Connection) -> None:
    """Raise if this revision has a checksum, and differs from it. `db` is in a transaction."""
    try:
        stored = layout.path(CHECKSUM_FILE).read_bytes()
        status = layout.path(SEARCH_INDEX).stat()
    except OSError:
        return
    seen = [stored, status.st_ino, status.st_ctime_ns]
    if seen != _last_checked and stored.startswith(_revision(db)):
        if stored != _checksum(db):
            raise sqlite3.DatabaseError("a bad checksum")
        _last_checked[:] = seen


def record_checksum(layout: Layout, db: sqlite3.Connection) -> None:
    """`db` has written nothing, for a writer's cache may hold free pages that were never stored."""
    scratch = layout.path(f"{CHECKSUM_FILE}.tmp")
    with contextlib.suppress(OSError):
        if checksum := _checksum(db):
            scratch.write_bytes(checksum)
            scratch.replace(layout.path(CHECKSUM_FILE))


def _revision(db: sqlite3.Connection) -> bytes:
    return b"%a " % db.execute("SELECT revision FROM meta").fetchone()


def _checksum(db: sqlite3.Connection) -> bytes | None:
    (pages,), (size,) = (db.execute(f"PRAGMA page_{what}").fetchone() for what in ("count", "size"))
    if pages * size > LARGEST_CHECKED:
        return None
    return _revision(db) + b"%08x\n" % zlib.crc32(memoryview(_pages(db))[_HEADER_SIZE:])


def _pages(db: sqlite3.Connection) -> bytes:
    """Reading the file itself would miss the log, and closing it would drop SQLite's locks."""
    if sqlite3.sqlite_version_info >= (3, 36) and hasattr(db, "serialize"):
        return db.serialize()
    descriptor, path = tempfile.mkstemp(prefix="openkbd-")
    with open(descriptor, "rb") as file, contextlib.closing(sqlite3.connect(path)) as copy:
        try:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        finally:
            os.unlink(path)  # before it holds a word, so that a kill leaves none behind
        db.backup(copy)
        return file.read()
