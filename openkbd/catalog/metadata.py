"""Choosing documents by what they say about themselves, and by where they lie."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from openkbd.errors import UsageError
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.stored import Published
from openkbd.text.dates import clear_date
from openkbd.text.marks import normalize

Several = str | Sequence[str]


class Filters(Struct, frozen=True, forbid_unknown_fields=True):
    """All must hold. Letter case does not matter."""

    since: str | None = None
    until: str | None = None
    author: Several = ()  # a part of a name
    tag: Several = ()
    under: str | None = None
    format: str | None = None  # an extension
    where: Mapping[str, Several] = {}

    def __bool__(self) -> bool:
        values = self.since, self.until, self.author, self.tag, self.under, self.format, self.where
        return any(values)


class Selection(NamedTuple):
    names: dict[bytes, str | None]  # by path
    undated: int  # how many only a date filter left out, for having no date

    @property
    def warnings(self) -> list[str]:
        noun = "1 document" if self.undated == 1 else f"{self.undated:,} documents"
        return [f"the date filter left out {noun} with no date"] if self.undated else []


class Listed(NamedTuple):
    path: bytes
    state: str
    title: str | None
    date: str | None
    authors: str  # one on each line, as are the tags
    tags: str
    has_warning: bool


class MetadataIndex:
    """A document has one short row, so a commit costs little and a scan of all is quick."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def insert(self, published: Published, title: str) -> None:
        content = published.content
        labels = "".join(f"\n{label}" for label in _labels(published.tags, content.properties))
        row = (published.date, _folded("\n".join(published.authors)), _folded(labels) + "\n")
        shown = (title, "\n".join(published.authors), "\n".join(published.tags))
        query = "INSERT INTO metadata VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(query, (published.name, *row, *shown))

    def delete(self, name: str) -> None:
        self._db.execute("DELETE FROM metadata WHERE name = ?", (name,))

    def title_and_date(self, name: str) -> tuple[str, str | None]:
        row = self._db.execute(
            "SELECT title, date FROM metadata WHERE name = ?", (name,)
        ).fetchone()
        return (row[0] or name, row[1]) if row else (name, None)

    def listed(self) -> list[Listed]:
        """Return every document, in the wiki or not, by path."""
        rows = self._db.execute(
            """SELECT path, state, title, date, ifnull(byline, ''), ifnull(tags, ''),
                      name IN (SELECT name FROM digests WHERE warning IS NOT NULL)
               FROM documents LEFT JOIN metadata USING (name) WHERE state != 'unpacked'
               ORDER BY path"""
        )
        return list(map(Listed._make, rows))

    def select(self, filters: Filters, layout: Layout) -> Selection:
        """A partial date passes if any of its days does."""
        tests = [("instr(authors, ?)", _folded(part)) for part in _each(filters.author)]
        for tag in _each(filters.tag):
            tests.append(("instr(labels, ?)", _folded(f"\n#{tag.lstrip('#')}\n")))
        for key, values in filters.where.items():
            wanted = (f"\n{key.strip()}={value.strip()}\n" for value in _each(values))
            tests += (("instr(labels, ?)", _folded(label)) for label in wanted)
        if filters.since:
            tests.append(("ifnull(date || '~' >= ?, 1)", _bound("since", filters.since)))
        if filters.until:
            tests.append(("ifnull(date <= ? || '~', 1)", _bound("until", filters.until)))
        query = "SELECT path, name, 1 FROM documents"
        if tests:
            is_dated = "date IS NOT NULL" if filters.since or filters.until else "1"
            query = f"""SELECT path, name, {is_dated} FROM documents JOIN metadata USING (name)
                        WHERE {" AND ".join(test for test, _ in tests)}"""
        rows = self._db.execute(query, [value for _, value in tests]).fetchall()
        if filters.format:
            ending = os.fsencode(f".{filters.format.lstrip('.').lower()}")
            rows = [row for row in rows if row[0].lower().endswith(ending)]
        if filters.under:
            folder, is_anywhere = _folder(filters.under, layout)
            paths = (_as_folders(layout.absolute(row[0])) for row in rows)
            found = (folder in p if is_anywhere else p.startswith(folder) for p in paths)
            rows = [row for row, is_under in zip(rows, found, strict=True) if is_under]
        names = {path: name for path, name, is_dated in rows if is_dated}
        return Selection(names, len(rows) - len(names))


def _labels(tags: Sequence[str], properties: Mapping[str, Several]) -> Iterator[str]:
    """A tag also counts as its parents, and a value as each of its parts between commas."""
    for parts in (tag.split("/") for tag in tags):
        yield from (f"#{'/'.join(parts[: end + 1])}" for end in range(len(parts)))
    for key, values in properties.items():
        for value in _each(values):
            listed = (part.strip(" []") for part in value.split(", "))
            yield from (f"{key}={part}" for part in dict.fromkeys([value, *listed]))


def _bound(name: str, typed: str) -> str:
    if not (date := clear_date(typed)):
        raise UsageError(f"{name}: {typed} is no clear date; write 2021, 2021-03 or 2021-03-04")
    return date


def _folder(typed: str, layout: Layout) -> tuple[str, bool]:
    """A relative folder that is not there from here may stand anywhere in a path."""
    path = os.path.expanduser(typed)
    is_anywhere = not (os.path.isabs(path) or os.path.exists(path.partition("!/")[0]))
    found = b"/" + os.fsencode(os.path.normpath(path)) if is_anywhere else layout.locate(path)
    return _as_folders(found.rstrip(b"/!")), is_anywhere


def _as_folders(path: bytes) -> str:
    return _folded(os.fsdecode(path.replace(INSIDE, b"/") + b"/"))


def _each(values: Several) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return normalize("NFC", text.encode(errors="replace").decode()).casefold()
