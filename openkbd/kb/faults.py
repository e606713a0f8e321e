"""Turning faults of the journal, the catalog and the disk into errors that say what to do."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator

from journal import (
    DirtyRollback,
    JournalChanged,
    JournalDamaged,
    LogFailed,
    NewerFormat,
    UnknownPosition,
)
from openkbd.errors import (
    DISK_FULL,
    Blocked,
    Interrupted,
    NeedsAttention,
    OpenkbdError,
    describe,
    is_disk_full,
)
from openkbd.kb.layout import JOURNAL, Layout

_LITTLE_SPACE = 2**20


class CatalogDamaged(OpenkbdError):
    pass


class Unusable(OpenkbdError):
    """Something in the base itself cannot be read or written."""


# These end the owner's loop. Any other error fails only the thing that it came from.
FAULTS_OF_THE_BASE = (
    Interrupted,
    DirtyRollback,
    JournalChanged,
    JournalDamaged,
    LogFailed,
    NewerFormat,
    sqlite3.Error,
)


def unexpected(error: Exception) -> str:
    """Return the cause of an error that nobody foresaw, and the next step."""
    if isinstance(error, OpenkbdError):
        return str(error)
    if isinstance(error, OSError):
        return f"{_cause(error)}; fix that, then try again"
    if os.environ.get("OPENKBD_DEBUG"):
        import traceback

        traceback.print_exception(error)
    cause = f"unexpected {type(error).__name__}: {str(error)[:200]}"
    return f"{cause}; please report it, with the traceback that OPENKBD_DEBUG=1 shows"


def journal_advice(layout: Layout, damage: JournalDamaged) -> str:
    if any(layout.path(JOURNAL).glob("*.log")):
        return f"{damage}; restore it from a backup, or run `openkbd recover --salvage`"
    return (
        f"{layout.root} has a wiki, but no journal (the file is missing from {JOURNAL}); "
        "restore .openkbd/ from a backup, or run `openkbd recover --salvage`, "
        "which keeps every page"
    )


def blockage(error: Exception) -> Blocked | None:
    """Return the fault, if it would stop any document alike."""
    if not isinstance(error, OSError):
        return None
    if error.errno == errno.EXDEV:
        return Blocked(
            "wiki/, raw/ or .openkb/ is on another file system than .openkbd/, so files cannot be "
            "renamed into place; put them on one"
        )
    return Blocked(DISK_FULL) if is_disk_full(error) else None


@contextlib.contextmanager
def translate_errors(layout: Layout) -> Iterator[None]:
    try:
        yield
    except JournalDamaged as error:
        raise NeedsAttention(journal_advice(layout, error)) from error
    except JournalChanged as error:
        raise NeedsAttention(
            f"another program, such as git or a sync tool, changed {error} while it was in use; "
            "undo that, keep .openkbd/ out of its reach, and run `openkbd verify`"
        ) from error
    except UnknownPosition as error:
        raise Blocked("the journal was compacted while it was read; try again") from error
    except NewerFormat as error:
        raise NeedsAttention(
            f"a newer openkbd wrote this knowledge base ({error}); upgrade openkbd"
        ) from error
    except (LogFailed, DirtyRollback) as error:
        if is_disk_full(error.cause):
            raise Blocked(DISK_FULL) from error
        what = "the journal cannot be written"
        if isinstance(error, DirtyRollback):
            what = "a transaction can be neither finished nor undone"
        raise NeedsAttention(
            f"{what} ({_cause(error.cause)}); fix that, then run `openkbd recover`"
        ) from error
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        space = os.statvfs(layout.root)
        if code == sqlite3.SQLITE_FULL or space.f_bavail * space.f_frsize < _LITTLE_SPACE:
            raise Blocked(DISK_FULL) from error
        raise CatalogDamaged(f"the catalog is unusable ({error}); run `openkbd recover`") from error
    except OSError as error:
        if blocked := blockage(error):
            raise blocked from error
        if isinstance(error, BrokenPipeError):  # our reader left, which is not the base's fault
            raise
        raise Unusable(f"cannot use {layout.root} ({_cause(error)}); fix that first") from error


def _cause(error: OSError) -> str:
    file = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
    return file + describe(error)
