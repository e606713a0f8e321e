"""A checksummed append-only log, and multi-file transactions on top of it.

It knows nothing of documents: callers bring their own tagged record types. The format is
described in docs/journal.md. These names serve openkbd, and are not a public API.
"""

from journal.disk import Disk, RealDisk
from journal.errors import (
    DirtyRollback,
    JournalChanged,
    JournalDamaged,
    LogFailed,
    NewerFormat,
    UnknownPosition,
)
from journal.frames import Position
from journal.reader import LogReader
from journal.records import Abort, Commit, Intent, Record, Snapshot
from journal.store import Recovery, Store
from journal.transaction import Transaction

__all__ = [
    "Abort",
    "Commit",
    "DirtyRollback",
    "Disk",
    "Intent",
    "JournalChanged",
    "JournalDamaged",
    "LogFailed",
    "LogReader",
    "NewerFormat",
    "Position",
    "RealDisk",
    "Record",
    "Recovery",
    "Snapshot",
    "Store",
    "Transaction",
    "UnknownPosition",
]
