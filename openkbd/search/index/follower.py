"""Bringing the index up to the journal, and up to what people have written by hand."""

from collections.abc import Iterable

from journal import Intent, LogReader, Position, UnknownPosition
from journal.reader import Entry
from openkbd.kb import layout, snapshot
from openkbd.kb.shelf import Shelf
from openkbd.search.index.contents import is_indexed, read_unit, unit_of
from openkbd.search.index.tables import Content, Tables
from openkbd.wiki.index import INDEX

SMALL_WIKI = 1000  # pages; up to here, looking at every one takes a few milliseconds
_BATCH_PAGES = 1000
_BATCH_CHARACTERS = 16_000_000


class Follower:
    def __init__(self, kb: layout.Layout, tables: Tables) -> None:
        self._store = snapshot.open_store(kb)
        self._shelf = Shelf(kb)
        self._tables = tables

    def is_current(self) -> bool:
        position = self._tables.position
        if self._store.exists() and not (position and self._store.reader().ends_at(position)):
            return False
        return not (self._tables.pending(1) or self._edited(everywhere=False))

    def take_stock(self, *, rescan: bool = False) -> None:
        """Note every page that is out of date as pending."""
        with self._tables.db:
            if self._store.exists():
                position = self._tables.position
                try:
                    reader, changed = self._changes(position)
                except UnknownPosition:  # the journal was restored, or salvaged
                    position = None
                    reader, changed = self._changes(position)
                snapshot.make_durable(self._store, reader)
                self._tables.advance(reader.settled, changed)
                rescan |= position is None
            self._tables.add_pending(self._edited(everywhere=rescan))

    def index_batch(self, *, documents_only: bool = False) -> bool:
        """Index some of the pending pages. Return False if there were none."""
        units: list[str] = []
        contents: dict[str, Content | None] = {}
        characters = 0
        for unit in self._tables.pending(_BATCH_PAGES, since="sources/" if documents_only else ""):
            units.append(unit)
            contents |= (read := read_unit(self._shelf, unit))
            characters += sum(len(page.text or "") for page in read.values() if page)
            if characters > _BATCH_CHARACTERS:
                break
        if not units:
            return False
        unsure = self._unsettled()
        with self._tables.db:
            self._tables.put(
                {page: c for page, c in contents.items() if unit_of(page) not in unsure}
            )
            self._tables.drop_pending(units)
        return True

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

    def _edited(self, *, everywhere: bool) -> set[str]:
        is_large = not everywhere and self._tables.has_more_than(SMALL_WIKI)
        skip = (INDEX, *layout.PAGE_FOLDERS) if is_large else (INDEX,)
        known = self._tables.stamps(skip=skip)
        pages = filter(is_indexed, self._shelf.pages(skip=skip))
        changed = [page for page in pages if known.pop(page, None) != self._shelf.stamp(page)]
        return set(map(unit_of, [*changed, *known]))


def _units(entries: Iterable[Entry]) -> set[str]:
    intents = (record for _, record in entries if isinstance(record, Intent))
    files = {change.path for intent in intents for change in intent.changes}
    pages = filter(None, map(layout.page_of, files))
    return {unit_of(page) for page in pages if is_indexed(page)}
