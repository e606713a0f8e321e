"""Opening the index, up to date. One process writes it at a time, and none needs the owner."""

import contextlib
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import quote

from openkbd.errors import OpenkbdError, describe
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import SEARCH_INDEX, STATE, Layout
from openkbd.search.index import damage
from openkbd.search.index.effort import Effort, Patience
from openkbd.search.index.lock import Stalled, writers_lock
from openkbd.search.index.private import drop_private_index, has_private_index, private_index
from openkbd.search.index.tables import Tables
from openkbd.search.index.updater import ANY_WIKI, SMALL_WIKI, IndexUpdater

T = TypeVar("T")
Question = Callable[[sqlite3.Connection], T]

LARGEST_COPIED = 200 * 2**20  # bytes of the index, which take under a second
_BUSY_SECONDS = 1.0  # a suspended process may hold one of SQLite's own locks

log = logging.getLogger(__name__)


def consult(
    layout: Layout, question: Question[T], *, rescan: bool = False, sweep: int = SMALL_WIKI
) -> T:
    """Ask the index, as of the last commit. Up to `sweep` pages, each is checked for notes."""
    with translate_errors(layout):
        effort = Effort(Patience(layout).lasts, rescan, sweep=sweep)
        if not _may_write(layout):
            return _consult_without_writing(layout, question, effort, "you cannot write it")
        with contextlib.suppress(*damage.FAULTS), _reading(layout, "rw") as tables:
            if not effort.is_needed(layout, tables):
                drop_private_index(layout)
                return _ask(layout, tables, question)
        try:
            return _catch_up_and_ask(layout, question, effort)
        except Stalled:
            cause = "the process that is writing it is suspended"
        except OSError as error:
            cause = describe(error)
        except damage.FAULTS as error:
            cause = str(error)
        return _consult_without_writing(layout, question, effort, cause)


def catch_up(layout: Layout, go_on: Callable[[], bool], *, documents_only: bool) -> None:
    """Index what has been committed, for as long as `go_on` says."""
    sweep = SMALL_WIKI if documents_only else ANY_WIKI
    with contextlib.suppress(Stalled):
        effort = Effort(go_on, documents_only=documents_only, sweep=sweep)
        _catch_up_and_ask(layout, lambda _: None, effort)


def _catch_up_and_ask(layout: Layout, question: Question[T], effort: Effort) -> T:
    def attempt() -> T:
        with _opened(layout, "rwc") as tables:
            if tables.is_empty():
                tables.db.execute("PRAGMA journal_mode = WAL")
                tables.create()
            with tables.snapshot():
                _check(layout, tables)
            effort.spend(layout, tables)
            with _opened(layout, "rw") as written, written.snapshot():
                damage.record_checksum(layout, written.db)
            with tables.snapshot():
                return _ask(layout, tables, question)

    with writers_lock(layout, effort.go_on) as is_held:
        if not is_held:
            with _reading(layout, "rw") as tables:
                return _ask(layout, tables, question)
        drop_private_index(layout)
        try:
            return attempt()
        except damage.FAULTS as error:
            if not damage.is_damage(layout, error):
                raise
        for suffix in ("-wal", "-shm", ""):
            layout.path(SEARCH_INDEX + suffix).unlink(missing_ok=True)
        return attempt()


def _consult_without_writing(
    layout: Layout, question: Question[T], effort: Effort, cause: str
) -> T:
    """Use the base's index if it is current, or else bring a private one up to date."""

    def ask_privately(start: Tables | None) -> T:
        with private_index(layout, start) as tables:
            if effort.is_needed(layout, tables):
                effort.spend(layout, tables)
            with tables.snapshot():
                return _ask(layout, tables, question)

    if not has_private_index(layout):
        with (
            contextlib.suppress(OSError, *damage.FAULTS),
            _reading(layout, _reading_mode(layout)) as stored,
        ):
            if not effort.is_needed(layout, stored):
                return _ask(layout, stored, question)
            if layout.path(SEARCH_INDEX).stat().st_size <= LARGEST_COPIED:
                with contextlib.suppress(sqlite3.OperationalError):  # no room for a copy
                    return ask_privately(stored)
            answer = _ask(layout, stored, question)
            log.warning("the search index lacks the latest changes, since %s", cause)
            return answer
    try:
        if has_private_index(layout):
            with contextlib.suppress(*damage.FAULTS):  # it may be a copy of a damaged one
                return ask_privately(None)
        return ask_privately(None)
    except sqlite3.Error as error:
        raise OpenkbdError(
            f"cannot make a search index ({error}); check the free space and the permissions "
            f"of {layout.path(STATE)}, or of the temporary folder"
        ) from error


def _ask(layout: Layout, tables: Tables, question: Question[T]) -> T:
    """What is new may be missing, but what was removed is not shown, even if that was just now."""
    tables.hide(IndexUpdater(layout, tables).to_withdraw())
    return question(tables.db)


def _may_write(layout: Layout) -> bool:
    """Root does not leave files in another user's base that the user could then not write."""
    state = layout.path(STATE)
    return os.access(state, os.W_OK) and (os.geteuid() != 0 or state.stat().st_uid == 0)


def _reading_mode(layout: Layout) -> str:
    # A log of writes cannot be opened in a read-only folder, unless a writer has already made it.
    return "ro" if layout.path(f"{SEARCH_INDEX}-wal").exists() else "ro&immutable=1"


def _check(layout: Layout, tables: Tables) -> None:
    if not tables.is_current_format():
        raise sqlite3.DatabaseError("another format")
    damage.check(layout, tables.db)


@contextlib.contextmanager
def _reading(layout: Layout, mode: str) -> Iterator[Tables]:
    with _opened(layout, mode) as tables, tables.snapshot():
        _check(layout, tables)
        yield tables


@contextlib.contextmanager
def _opened(layout: Layout, mode: str) -> Iterator[Tables]:
    path = layout.path(SEARCH_INDEX)
    if path.is_fifo():  # reading it would never end
        raise sqlite3.DatabaseError("not a file")
    address = f"file:{quote(bytes(path))}?mode={mode}"
    with contextlib.closing(sqlite3.connect(address, _BUSY_SECONDS, uri=True)) as db:
        # A power cut may cost it its last batches, which are then indexed again.
        db.executescript(
            """PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192;
               PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 16777216;"""
        )
        yield Tables(db)
