"""Opening the index, up to date. One process writes it at a time, and none needs the owner."""

import contextlib
import fcntl
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from openkbd.errors import OpenkbdError, describe
from openkbd.kb import layout
from openkbd.kb.faults import explained
from openkbd.kb.lock import current_owner
from openkbd.kb.progress import read_progress
from openkbd.search.index.follower import SMALL_WIKI, Follower
from openkbd.search.index.tables import Tables

T = TypeVar("T")
Question = Callable[[sqlite3.Connection], T]

PATIENCE_SECONDS = 1.0  # spent on catching up, while an import goes on adding to the work
_LOCK_POLL_SECONDS = 0.01
_UNWRITABLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
)

log = logging.getLogger(__name__)


class _Effort(NamedTuple):
    go_on: Callable[[], bool]
    rescan: bool = False
    documents_only: bool = False

    def spend(self, follower: Follower) -> None:
        follower.take_stock(rescan=self.rescan)
        while follower.index_batch(documents_only=self.documents_only) and self.go_on():
            pass


class _Patience:
    def __init__(self, kb: layout.Layout) -> None:
        self._kb = kb
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._has_spoken = False

    def lasts(self) -> bool:
        if time.monotonic() < self._deadline:
            return True
        owner, progress = current_owner(self._kb), read_progress(self._kb)
        if owner and owner.pid == progress.pid and progress.remaining:
            log.warning("documents are being added, and the newest are not searchable yet")
            return False
        if not self._has_spoken:
            log.info("bringing the search index up to date")
            self._has_spoken = True
        return True


def consult(kb: layout.Layout, question: Question[T], *, rescan: bool = False) -> T:
    """Ask a question of the index, as of the last commit."""
    with explained(kb):
        if not _may_write(kb):
            return _consult_as_it_stands(kb, question, "you cannot write it")
        patience = _Patience(kb)
        with contextlib.suppress(sqlite3.Error), _opened(kb, "rw") as tables:
            if not rescan and tables.is_current_format() and Follower(kb, tables).is_current():
                return _ask(tables, question)
        try:
            return _catch_up_and_ask(kb, question, _Effort(patience.lasts, rescan))
        except OSError as error:
            return _consult_as_it_stands(kb, question, describe(error))
        except sqlite3.Error as error:
            return _consult_as_it_stands(kb, question, str(error))


def catch_up(kb: layout.Layout, go_on: Callable[[], bool], *, documents_only: bool) -> None:
    """Index what has been committed, for as long as `go_on` says."""
    _catch_up_and_ask(kb, lambda _: None, _Effort(go_on, documents_only=documents_only))


def _catch_up_and_ask(kb: layout.Layout, question: Question[T], effort: _Effort) -> T:
    def attempt() -> T:
        with _opened(kb, "rwc") as tables:
            if not tables.db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                tables.db.execute("PRAGMA journal_mode = WAL")
                tables.create()
            if not tables.is_current_format():
                raise sqlite3.DatabaseError("another format")
            effort.spend(Follower(kb, tables))
            return _ask(tables, question)

    with _lock(kb, effort.go_on) as is_held:
        if not is_held:
            with _opened(kb, "rw") as tables:
                return _ask(tables, question)
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNWRITABLE:
                raise
        for suffix in ("-wal", "-shm", ""):
            kb.path(layout.SEARCH_INDEX + suffix).unlink(missing_ok=True)
        return attempt()


def _consult_as_it_stands(kb: layout.Layout, question: Question[T], cause: str) -> T:
    """Without writing in the knowledge base: use the index as it is, or make a passing one."""
    # A log of writes cannot be opened in a read-only folder, unless a writer has already made it.
    mode = "ro" if kb.path(f"{layout.SEARCH_INDEX}-wal").exists() else "ro&immutable=1"
    with contextlib.suppress(sqlite3.Error), _opened(kb, mode) as tables:
        if tables.is_current_format() and tables.has_more_than(SMALL_WIKI):
            if not Follower(kb, tables).is_current():
                log.warning("the search index lacks the latest changes, since %s", cause)
            return _ask(tables, question)
    try:
        with contextlib.closing(sqlite3.connect("")) as db:
            (tables := Tables(db)).create()
            _Effort(_Patience(kb).lasts, rescan=True).spend(Follower(kb, tables))
            return _ask(tables, question)
    except sqlite3.Error as error:
        raise OpenkbdError(
            f"cannot make a search index ({error}); check the free space and the permissions "
            f"of {kb.path(layout.STATE)}"
        ) from error


def _ask(tables: Tables, question: Question[T]) -> T:
    tables.db.execute("BEGIN")  # one snapshot for all of its statements
    return question(tables.db)


def _may_write(kb: layout.Layout) -> bool:
    """Root does not leave files in another user's base that the user could then not write."""
    state = kb.path(layout.STATE)
    return os.access(state, os.W_OK) and (os.geteuid() != 0 or state.stat().st_uid == 0)


@contextlib.contextmanager
def _opened(kb: layout.Layout, mode: str) -> Iterator[Tables]:
    address = f"file:{quote(bytes(kb.path(layout.SEARCH_INDEX)))}?mode={mode}"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
        # A power cut may cost it its last batches, which are then indexed again.
        db.executescript(
            """PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;
               PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 16777216;"""
        )
        yield Tables(db)


@contextlib.contextmanager
def _lock(kb: layout.Layout, go_on: Callable[[], bool]) -> Iterator[bool]:
    with kb.path(layout.SEARCH_LOCK).open("ab") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if go_on():
                    time.sleep(_LOCK_POLL_SECONDS)
                    continue
                yield False
            else:
                yield True
            return
