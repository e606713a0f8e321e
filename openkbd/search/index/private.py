"""An index of this process's own, for when the base's cannot be brought up to date.

It is a temporary file without a name. It is kept, so that a server makes it only once.
"""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from openkbd.kb.layout import Layout
from openkbd.search.index.tables import Tables

_lock = threading.Lock()
_kept: dict[Path, Tables] = {}  # at most one


def has_private_index(layout: Layout) -> bool:
    return layout.root in _kept


def drop_private_index(layout: Layout) -> None:
    if has_private_index(layout):
        with _lock:
            _drop()


@contextlib.contextmanager
def private_index(layout: Layout, start: Tables | None) -> Iterator[Tables]:
    """A new one is a copy of `start`, or else empty. An error in using it discards it."""
    with _lock:
        try:
            if not has_private_index(layout):
                _drop()
                _kept[layout.root] = tables = Tables(sqlite3.connect("", check_same_thread=False))
                if start:
                    start.db.backup(tables.db)
                else:
                    tables.create()
            yield _kept[layout.root]
        except BaseException:
            _drop()
            raise


def _drop() -> None:
    while _kept:
        _kept.popitem()[1].db.close()
