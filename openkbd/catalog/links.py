"""The catalog's links between documents. They depend on what is published, not on its history.

A reference is kept under the keys that were looked up for it, whether or not they led anywhere. So
when a document comes, moves or goes, those whose links may change are found by index.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec
from msgspec import Struct

from openkbd.links.documents import (
    MOST_HOLDERS,
    WEB_KINDS,
    Holder,
    Lookup,
    find_document,
    implied_by,
    place,
)


class Linkable(NamedTuple):
    path: bytes
    label: str  # for links to it
    handles: set[str]
    references: tuple[str, ...]


class Relinked(NamedTuple):
    """The documents whose pages change, by name."""

    sources: set[str]
    summaries: set[str]


class _State(Struct, array_like=True, gc=False):
    """What a document has in the other tables, so that it can be taken out again."""

    place: tuple[str, str] = ("", "")
    handles: list[str] = []
    keys: list[str] = []
    targets: dict[str, str] = {}  # names, by reference


_decode_state = msgspec.msgpack.Decoder(_State).decode


class Links:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def targets(self, name: str) -> dict[str, str]:
        """Return the name that each of a document's references leads to, if any."""
        return self._state(name).targets

    def handles(self, name: str) -> list[str]:
        return self._state(name).handles

    def cites(self, name: str) -> list[str]:
        return sorted({*self.targets(name).values()} - {name})

    def cited_by(self, name: str, limit: int = -1) -> list[str]:
        query = "SELECT name FROM edges WHERE target = ? ORDER BY name LIMIT ?"
        return [citer for (citer,) in self._db.execute(query, (name, limit))]

    def times_cited(self, name: str) -> int:
        row = self._db.execute("SELECT times FROM cited WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def label(self, name: str) -> str | None:
        row = self._db.execute("SELECT label FROM linked WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def on_the_web(self) -> Iterator[tuple[str, str]]:
        """Yield each URL and public identifier with the name of a document that cites it."""
        query = "SELECT reference, name FROM citations WHERE reference > ? AND reference < ?"
        for kind in WEB_KINDS:
            yield from self._db.execute(query, (f"{kind}:", f"{kind};"))

    def holders(self, handle: str, folder: str, is_recursive: bool) -> list[Holder]:
        rows = self._db.execute(
            """SELECT folder, file, name FROM handles WHERE handle = ? AND folder BETWEEN ? AND ?
               ORDER BY folder, file, name LIMIT ?""",
            (handle, folder, folder + "\U0010ffff" * is_recursive, MOST_HOLDERS),
        )
        return list(map(Holder._make, rows))

    def update(
        self, changes: Mapping[str, Linkable | None], load: Callable[[str], Linkable | None]
    ) -> Relinked:
        """Publish, replace or (given None) retract documents. `load` gives any other one."""
        relinked, times = Relinked(set(), set()), Counter[str]()
        states = {name: self._state(name) for name in changes}
        touched = {k for name, new in changes.items() for k in self._hold(name, new, states[name])}
        for name, new in changes.items():
            if (label := self.label(name)) is not None and new and new.label != label:
                relinked.summaries.update(self.cites(name), self.cited_by(name))
        query = "SELECT name FROM citations WHERE reference = ?"
        others = {name for key in touched for (name,) in self._db.execute(query, (key,))}
        for name in others | changes.keys():
            old = states.get(name) or self._state(name)
            targets = self._resolve(name, changes[name] if name in changes else load(name), old)
            if targets != old.targets:
                relinked.sources.add(name)
                before, after = ({*found.values()} - {name} for found in (old.targets, targets))
                self._rewire(name, before, after, times)
                relinked.summaries.update(before ^ after, [name])
        self._tally(times)
        return relinked

    def _hold(self, name: str, new: Linkable | None, old: _State) -> Iterable[str]:
        """Replace a document's handles. Yield the keys under which something has changed."""
        before = {(handle, *old.place, name) for handle in old.handles}
        after = {(handle, *place(new.path), name) for handle in new.handles} if new else set()
        query = "DELETE FROM handles WHERE (handle, folder, file, name) = (?, ?, ?, ?)"
        self._db.executemany(query, before - after)
        self._db.executemany("INSERT INTO handles VALUES (?, ?, ?, ?)", after - before)
        for handle, folder, _, _ in before ^ after:
            yield from (Lookup(handle).key, Lookup(handle, folder).key)

    def _resolve(self, name: str, document: Linkable | None, old: _State) -> dict[str, str]:
        keys: set[str] = set()
        targets: dict[str, str] = {}
        if document is None:
            self._db.execute("DELETE FROM linked WHERE name = ?", (name,))
        else:
            for reference in (*document.references, *implied_by(document.path)):
                target, looked_up = find_document(reference, document.path, self.holders)
                keys.update(looked_up)
                if target is not None:
                    targets[reference] = target
            state = _State(place(document.path), sorted(document.handles), sorted(keys), targets)
            row = (name, document.label, msgspec.msgpack.encode(state))
            self._db.execute("REPLACE INTO linked VALUES (?, ?, ?)", row)
        if keys or old.keys:
            gone, new = {*old.keys} - keys, keys.difference(old.keys)
            query = "DELETE FROM citations WHERE reference = ? AND name = ?"
            self._db.executemany(query, ((key, name) for key in gone))
            self._db.executemany("INSERT INTO citations VALUES (?, ?)", ((k, name) for k in new))
        return targets

    def _rewire(self, name: str, before: set[str], after: set[str], times: Counter[str]) -> None:
        query = "DELETE FROM edges WHERE target = ? AND name = ?"
        self._db.executemany(query, ((target, name) for target in before - after))
        self._db.executemany("INSERT INTO edges VALUES (?, ?)", ((t, name) for t in after - before))
        times.update(after - before)
        times.subtract(before - after)

    def _tally(self, times: Counter[str]) -> None:
        self._db.executemany(
            "INSERT INTO cited VALUES (?, ?2) ON CONFLICT (name) DO UPDATE SET times = times + ?2",
            times.items(),
        )
        query = "DELETE FROM cited WHERE name = ? AND times = 0"
        self._db.executemany(query, ((name,) for name, change in times.items() if change <= 0))

    def _state(self, name: str) -> _State:
        row = self._db.execute("SELECT state FROM linked WHERE name = ?", (name,)).fetchone()
        return _decode_state(row[0]) if row else _State()
