"""Bringing the index up to the journal, and up to what people have written by hand."""

import contextlib
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator

from journal import Intent, LogReader, Position, UnknownPosition
from journal.reader import Entry
from openkbd.catalog import snapshot
from openkbd.errors import Interrupted
from openkbd.kb.layout import PAGE_FOLDERS, SOURCE, Layout, kind_of, page_of
from openkbd.kb.wiki_files import WikiFiles
from openkbd.search.index.contents import Unit, is_indexed, pages_of, unit_of
from openkbd.search.index.tables import Body, Content, Tables
from openkbd.wiki.index import INDEX

SMALL_WIKI = 1000  # pages; up to here, looking at every one takes a few milliseconds
ANY_WIKI = sys.maxsize
_BATCH_PAGES = 1000
_CHARACTERS_OF_LINK = 20  # of text, which take as much memory


class IndexUpdater:
    """Only a look at every page finds a note on a generated one. `sweep` pages are worth that."""

    def __init__(self, layout: Layout, tables: Tables, sweep: int = SMALL_WIKI) -> None:
        self._sweep = sweep
        self._store = snapshot.open_store(layout)
        self._wiki_files = WikiFiles(layout)
        self._tables = tables

    def is_current(self) -> bool:
        return not (self._lags() or self._tables.pending(1) or self._edited(everywhere=False))

    def take_stock(self, *, rescan: bool = False) -> None:
        """Note every page that is out of date as pending."""
        with self._tables.transaction():
            position, changed, withdrawn = self._stock(rescan=rescan)
            if position:
                self._tables.advance(position)
            self._tables.add_pending(changed)
            self._tables.withdraw(withdrawn)

    def to_withdraw(self) -> list[str]:
        """Return the pages that the journal's latest records would withdraw, without writing."""
        return self._stock(rescan=False)[2] if self._lags() else []

    def index_batch(
        self, characters: int, go_on: Callable[[], bool], *, documents_only: bool = False
    ) -> bool:
        """Index some of the pending pages. Return False if there were none."""
        units = self._tables.pending(_BATCH_PAGES, folder=SOURCE.folder if documents_only else None)
        together: dict[str, dict[str, Content | None]] = {}
        apart: list[str] = []
        for unit in units:
            if (read := self._read_if_simple(unit)) is None:
                apart.append(unit)
                continue
            together[unit] = read
            characters -= sum(_size(content.body) for content in read.values() if content)
            if characters < 0:
                break
        try:
            self._index_together(together)
        except MemoryError:
            apart += together
        together.clear()
        with contextlib.suppress(Interrupted):
            for unit in apart:
                self._index_apart(unit, go_on)
                if not go_on():
                    break
        return bool(units)

    def _lags(self) -> bool:
        position = self._tables.position
        return self._store.exists() and not (position and self._store.reader().ends_at(position))

    def _read_if_simple(self, name: str) -> dict[str, Content | None] | None:
        """Return None for a unit with a long page, or with one that fails."""
        unit = Unit(self._wiki_files, name)
        try:
            read = {page: unit.read(page) for page in unit.pages}
        except Exception:
            return None
        return None if any(content and content.pieces for content in read.values()) else read

    def _index_together(self, units: dict[str, dict[str, Content | None]]) -> None:
        if units:
            sure = units.keys() - self._unsettled()
            with self._tables.transaction():
                self._tables.put({page: c for unit in sure for page, c in units[unit].items()})
                self._tables.drop_pending(units)

    def _index_apart(self, name: str, go_on: Callable[[], bool]) -> None:
        """Each page has a transaction to itself, so that it can fail alone."""
        unit = Unit(self._wiki_files, name)
        for page in unit.pages:
            with self._tables.transaction():
                try:
                    if (content := unit.read(page)) and content.pieces:
                        content = content._replace(pieces=_while(go_on, content.pieces))
                    self._tables.put({page: content})
                except (sqlite3.Error, Interrupted):
                    raise
                except Exception as error:
                    self._tables.db.rollback()
                    self._tables.put({page: unit.failed(page, error.with_traceback(None))})
                if name in self._unsettled():
                    self._tables.db.rollback()
        with self._tables.transaction():
            self._tables.drop_pending([name])

    def _stock(self, *, rescan: bool) -> tuple[Position | None, set[str], list[str]]:
        """Return how far the journal was read, the units out of date, and the pages to withdraw."""
        if not self._store.exists():  # so nothing names the pages that changed
            edited = self._edited(everywhere=True, retry=rescan)
            return None, edited, self._doubtful(edited)
        position = self._tables.position
        try:
            reader, changed = self._changes(position)
        except UnknownPosition:  # the journal was restored, or salvaged
            position = None
            reader, changed = self._changes(position)
        snapshot.make_durable(self._store, reader)
        edited = self._edited(everywhere=rescan or position is None, retry=rescan)
        settled = changed | (edited - _units(reader.open_transaction))
        return reader.settled, changed | edited, self._doubtful(settled)

    def _doubtful(self, units: set[str]) -> list[str]:
        """If a document has gone or changed, any page that changed with it may still quote it."""
        if not self._tables.has_more_than(0):
            return []
        for unit in units:
            if (indexed := self._tables.stamp(unit)) is None:
                continue
            stamp = self._wiki_files.stamp(unit)
            if stamp is None or (stamp != indexed and kind_of(unit) is SOURCE):
                return [page for unit in units for page in pages_of(unit)]
        return []

    def _unsettled(self) -> set[str]:
        """Return the pages of an open transaction, which may yet be rolled back.

        An Intent is logged before any of its files is placed. So asking this after reading
        misses none, and its end will make them pending again, being past the stored position.
        """
        position = self._tables.position
        if position is None or self._store.reader().ends_at(position):
            return set()
        reader, _ = self._changes(position)
        snapshot.make_durable(self._store, reader)
        return _units(reader.open_transaction)

    def _changes(self, after: Position | None) -> tuple[LogReader, set[str]]:
        reader = self._store.reader()
        return reader, _units(reader.entries(after))

    def _edited(self, *, everywhere: bool, retry: bool = False) -> set[str]:
        """`retry` adds the pages that failed, even if they have not changed."""
        is_large = not everywhere and self._tables.has_more_than(self._sweep)
        skip = (INDEX, *PAGE_FOLDERS) if is_large and self._store.exists() else (INDEX,)
        known = self._tables.stamps(skip=skip)
        pages = filter(is_indexed, self._wiki_files.pages(skip=skip))
        changed = [page for page in pages if known.pop(page, None) != self._wiki_files.stamp(page)]
        for page in self._tables.failures():
            if retry or self._tables.stamp(page) != self._wiki_files.stamp(page):
                changed.append(page)
        return set(map(unit_of, [*changed, *known]))


def _size(body: Body) -> int:
    return len(body.text or "") + _CHARACTERS_OF_LINK * len(body.links)


def _while(go_on: Callable[[], bool], pieces: Iterator[Body]) -> Iterator[Body]:
    for piece in pieces:
        yield piece
        if not go_on():
            raise Interrupted


def _units(entries: Iterable[Entry]) -> set[str]:
    intents = (record for _, record in entries if isinstance(record, Intent))
    files = {change.path for intent in intents for change in intent.changes}
    pages = filter(None, map(page_of, files))
    return {unit_of(page) for page in pages if is_indexed(page)}
