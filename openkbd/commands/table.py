"""The documents as a table: sorted, filtered, and counted by what they could be filtered by."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.metadata import Filters, Listed
from openkbd.commands.status import DocumentInfo, document_info
from openkbd.kb.layout import Layout

WAITING, PARTIAL = "waiting", "partial"  # they stand for states, and for having a warning
MOST_COUNTED = 12  # values of one facet
_REMEMBERED = 16  # choices
_ORDERS: dict[str, Callable[[Listed], Any]] = {
    "title": lambda row: (row.title or _file(row)).casefold(),
    "date": lambda row: row.date or "",
    "author": lambda row: row.authors.casefold(),
    "format": lambda row: _format(row),
    "state": lambda row: row.state,
}


class Choice(NamedTuple):
    """An empty field chooses all."""

    since: str = ""
    until: str = ""
    author: str = ""
    tag: str = ""
    under: str = ""
    format: str = ""
    state: str = ""
    sort: str = "title"  # with a minus before it for the reverse


class Table(NamedTuple):
    total: int
    documents: list[DocumentInfo]
    counts: dict[str, list[tuple[str, int]]]  # by facet, among all that are chosen
    warnings: list[str]


class _Chosen(NamedTuple):
    paths: list[bytes]
    counts: dict[str, list[tuple[str, int]]]
    warnings: list[str]


class Tables:
    """Counting reads every document, so its results are kept until the catalog changes."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._kept: tuple[object, list[Listed], dict[Choice, _Chosen]] = (None, [], {})

    def table(self, choice: Choice, limit: int, offset: int) -> Table:
        def question(catalog: Catalog) -> Table:
            position, rows, kept = self._kept
            if position is None or position != catalog.position:
                rows, kept = catalog.metadata.listed(), {}
            chosen = kept.get(choice) or self._choose(catalog, rows, choice)
            kept = dict(list(kept.items())[-_REMEMBERED:]) | {choice: chosen}
            self._kept = catalog.position, rows, kept
            found = filter(None, map(catalog.documents.get, chosen.paths[offset : offset + limit]))
            documents = [document_info(self._layout, catalog, document) for document in found]
            return Table(len(chosen.paths), documents, chosen.counts, chosen.warnings)

        return snapshot.read_indexed(self._layout, question)

    def _choose(self, catalog: Catalog, rows: list[Listed], choice: Choice) -> _Chosen:
        since, until, author, tag, under, format, state, sort = choice
        warnings = []
        if filters := Filters(since, until, author or (), tag or (), under, format):
            selection = catalog.metadata.select(filters, self._layout)
            rows, warnings = [r for r in rows if r.path in selection.names], selection.warnings
        if state:
            rows = [row for row in rows if state == row.state or state in _states(row)]
        key = _ORDERS.get(sort.lstrip("-"), _ORDERS["title"])
        rows = sorted(rows, key=key, reverse=sort.startswith("-"))
        rows.sort(key=lambda row: not key(row))  # what has no value comes last either way
        counts = {
            "state": _commonest(each for row in rows for each in _states(row)),
            "year": sorted(Counter(row.date[:4] for row in rows if row.date).items(), reverse=True),
            "author": _commonest(name for row in rows for name in row.authors.splitlines()),
            "tag": _commonest(name for row in rows for name in row.tags.splitlines()),
            "under": self._folders(rows),
            "format": _commonest(filter(None, map(_format, rows))),
        }
        return _Chosen([row.path for row in rows], counts, warnings)

    def _folders(self, rows: list[Listed]) -> list[tuple[str, int]]:
        """Count by the first folder in which they differ."""
        keys = Counter(row.path.rpartition(b"/")[0] for row in rows)
        folders = {self._layout.shown(key).rstrip("/"): count for key, count in keys.items()}
        shared = posixpath.commonpath([f or "/" for f in folders]).rstrip("/") if folders else ""
        counts: Counter[str] = Counter()
        for folder, count in folders.items():
            if below := folder[len(shared) + 1 :].partition("/")[0]:
                counts[f"{shared}/{below}"] += count
        return counts.most_common(MOST_COUNTED)


def _states(row: Listed) -> tuple[str, ...]:
    state = WAITING if row.state in ("queued", "claimed") else row.state
    return (state, PARTIAL) if row.has_warning else (state,)


def _file(row: Listed) -> str:
    return os.fsdecode(row.path.rpartition(b"/")[2])


def _format(row: Listed) -> str:
    _, dot, extension = _file(row).rpartition(".")
    return extension.lower() if dot else ""


def _commonest(values: Iterable[str]) -> list[tuple[str, int]]:
    return Counter(values).most_common(MOST_COUNTED)
