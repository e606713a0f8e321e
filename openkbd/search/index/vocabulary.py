"""The terms that the index holds: in how many texts each is, and its code.

A text is also stored as the codes of its terms, so counting a word or a phrase in it is one call
of `bytes.count`. A code is a character in UTF-8, where no sequence is found inside another.
"""

import functools
import json
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from openkbd.search.languages import COMPOUNDING
from openkbd.search.words import ENGLISH, TAG, UNKNOWN, language_of, untagged

SCHEMA = """
CREATE TABLE terms (term TEXT PRIMARY KEY, number INTEGER, texts INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE compounds USING fts5(term, tokenize = trigram, detail = none, columnsize = 0);
"""
LANGUAGE = TAG * 2  # before its name, this is a term of every text in that language
FIRST_NUMBER = 0x80  # ASCII is left for the terms that are spelt out
LAST = chr(sys.maxunicode)

_SHORTEST_COMPOUND = 7
_MOST_KEPT = 20_000  # terms, between two writes
_has_digit = re.compile("[0-9]").search


class Entry(NamedTuple):
    code: bytes
    texts: int


def is_listed(term: str) -> bool:
    """A table may hold millions of numbers and ids, of which nobody wants a near spelling."""
    return not _has_digit(term)


def spelt(term: str) -> bytes:
    return b"<%b>" % term.encode("unicode_escape")


def decoded(codes: bytes) -> str:
    return codes.decode(errors="surrogatepass")


def _code(term: str, number: int) -> bytes:
    return chr(number).encode(errors="surrogatepass") if number <= sys.maxunicode else spelt(term)


class Vocabulary:
    """It lasts for one snapshot of the index."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @functools.cached_property
    def languages(self) -> dict[str, int]:
        """How many texts each has."""
        marks = self.starting(LANGUAGE)
        return {mark.removeprefix(LANGUAGE): entry.texts for mark, entry in marks.items()}

    @property
    def main_language(self) -> str:
        """That of most texts, and so the likeliest for one that is too short to tell."""
        known = sorted(self.languages.keys() - {UNKNOWN, ENGLISH})
        return max([ENGLISH, *known], key=lambda language: self.languages.get(language, 0))

    @property
    def size(self) -> int:
        """How many texts there are."""
        return sum(self.languages.values())

    def entries(self, terms: Iterable[str]) -> dict[str, Entry]:
        """Return those that are listed, and in some text."""
        rows = "json_each(?) CROSS JOIN terms ON term = value"
        return self._select(rows, json.dumps(list(terms), ensure_ascii=False))

    def starting(self, prefix: str) -> dict[str, Entry]:
        return self._select("terms WHERE term >= ? AND term < ?", prefix, prefix + LAST)

    def containing(self, letters: str) -> list[str]:
        """Return those that may be compounds, and have these three or more letters in them."""
        rows = self.db.execute("SELECT term FROM compounds WHERE term GLOB ?", (f"*{letters}*",))
        return [term for (term,) in rows]

    def _select(self, rows: str, *values: str) -> dict[str, Entry]:
        found = self.db.execute(f"SELECT term, number, texts FROM {rows}", values)
        return {term: Entry(_code(term, number), texts) for term, number, texts in found}


class VocabularyWriter(dict[str, bytes]):
    """Gives each term its code, and a new term a new one. It lasts for one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        (self._next,) = db.execute("SELECT next_number FROM meta").fetchone()
        self._new: dict[str, int] = {}
        self._gained: Counter[str] = Counter()
        self._lost: Counter[str] = Counter()

    def __missing__(self, term: str) -> bytes:
        if not is_listed(term):
            return spelt(term)
        if row := self._db.execute("SELECT number FROM terms WHERE term = ?", (term,)).fetchone():
            number = row[0]
        else:
            self._new[term] = number = self._next
            self._next += 1
        self[term] = code = _code(term, number)
        return code

    def count(self, terms: Iterable[str], *, is_gone: bool = False) -> None:
        """Note the distinct terms of a text: one that has got its codes, or one that has gone."""
        (self._lost if is_gone else self._gained).update(terms)
        if len(self._gained) + len(self._lost) > _MOST_KEPT:
            self.flush()

    def flush(self) -> None:
        for_each, new, changes = self._db.executemany, self._new, self._gained
        changes.subtract(self._lost)
        listed = sorted(term for term in (*self, *filter(is_listed, self._lost.keys() - self)))
        for_each(
            """INSERT INTO terms VALUES (?, ?, ?)
               ON CONFLICT (term) DO UPDATE SET texts = texts + excluded.texts""",
            ((term, new.get(term), changes[term]) for term in listed if changes[term]),
        )
        unused = "SELECT term, number FROM terms WHERE term = ? AND texts <= 0"
        fewer = (term for term in listed if changes[term] < 0)
        gone = [row for term in fewer for row in self._db.execute(unused, (term,))]
        for_each("DELETE FROM terms WHERE term = ? AND number = ?", gone)
        for_each("DELETE FROM compounds WHERE rowid = ?2", _compounds(gone))
        for_each("INSERT INTO compounds (term, rowid) VALUES (?, ?)", _compounds(new.items()))
        self._db.execute("UPDATE meta SET next_number = ?", (self._next,))
        for kept in (self, new, changes, self._lost):
            kept.clear()


def _compounds(rows: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """By number, since FTS5 writes out its buffer whenever an id is lower than the one before."""
    languages = {*COMPOUNDING, UNKNOWN}
    found = (
        (term, number)
        for term, number in rows
        if language_of(term) in languages and len(untagged(term)) >= _SHORTEST_COMPOUND
    )
    return sorted(found, key=lambda row: row[1])
