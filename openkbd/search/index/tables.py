"""The tables of the index, and how a page is written to them."""

import contextlib
import functools
import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from journal import Position
from openkbd.kb.layout import SOURCE, kind_of
from openkbd.links.documents import file_handle, folded, place
from openkbd.search.index import vocabulary
from openkbd.search.index.postings import TOKEN_CHARACTERS, Postings
from openkbd.search.index.vocabulary import VocabularyWriter
from openkbd.search.places import Place, encode_places
from openkbd.search.words import EDITION, UNKNOWN

# An index of any other format is thrown away and rebuilt.
FORMAT = f"8 words-{EDITION}"

# A long page is kept in pieces. A piece's id is its page's, shifted by this, plus its number.
PIECE_BITS = 32
FIRST_PIECE = 1 << PIECE_BITS

# A link's target is a page. One that is searched for has this before each of: a key of that search,
# the folder that it starts from, a mark if it is a wikilink, and what was written.
SEARCHED = "\t"

_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (format TEXT, position BLOB, revision INTEGER, next_number INTEGER);
INSERT INTO meta VALUES ('{FORMAT}', NULL, random(), {vocabulary.FIRST_NUMBER});
CREATE TABLE pending (page TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE withdrawn (page TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE failures (page TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, page TEXT UNIQUE, title TEXT, stamp TEXT, links TEXT,
    handle TEXT, source_title TEXT
);
CREATE INDEX by_handle ON pages (handle);
CREATE INDEX by_title ON pages (source_title) WHERE source_title IS NOT NULL;
CREATE TABLE texts (
    id INTEGER PRIMARY KEY, checksum BLOB, length INTEGER, codes BLOB, language TEXT, names TEXT,
    links TEXT, places BLOB, text TEXT
);
CREATE TABLE links (target TEXT, source INTEGER, PRIMARY KEY (target, source)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(
    title, text, marks, names, content = '', tokenize = "ascii tokenchars '{TOKEN_CHARACTERS}'"
);
{vocabulary.SCHEMA}
COMMIT;
"""


class Body(NamedTuple):
    """A short page's words and links, or those of one piece of a long page."""

    text: str | None  # None if it has nothing to be found by that another page lacks
    tokens: list[str]  # of the text
    links: set[str]
    places: Sequence[Place] = ()
    language: str = UNKNOWN


NO_BODY = Body(None, [], set())


class Content(NamedTuple):
    """What the index keeps of a page."""

    title: str
    stamp: str
    body: Body = NO_BODY
    pieces: Iterator[Body] | None = None  # a long page has these instead, read as they are stored
    failure: str | None = None  # why it has neither
    names: str = ""  # its file, folders, authors and tags


class _Stored(NamedTuple):
    title: str = ""
    names: str = ""
    text: str | None = None
    language: str = UNKNOWN
    links: str = ""


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def create(self) -> None:
        self.db.executescript(_SCHEMA)

    def is_empty(self) -> bool:
        return not _schema_of(self.db)

    def is_current_format(self) -> bool:
        """The whole schema is compared, since a damaged one may still make sense to SQLite."""
        if _schema_of(self.db) != _expected_schema():
            return False
        return bool(self.db.execute("SELECT format FROM meta").fetchall() == [(FORMAT,)])

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self.db:
            yield
            self.db.execute("UPDATE meta SET revision = random()")

    def buffer_at_most(self, size: int) -> None:
        """Set how many bytes of new terms FTS5 gathers before it writes them."""
        stored = self.db.execute("SELECT v FROM words_config WHERE k = 'hashsize'").fetchone()
        if stored != (size,):
            with self.transaction():
                self.db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', ?)", (size,))

    @property
    def position(self) -> Position | None:
        """Every page that the journal changed before it is either indexed or pending."""
        (stored,) = self.db.execute("SELECT position FROM meta").fetchone()
        try:
            return stored and msgspec.json.decode(stored, type=Position)
        except msgspec.DecodeError as error:
            raise sqlite3.DatabaseError("an unreadable position") from error

    def advance(self, position: Position) -> None:
        self.db.execute("UPDATE meta SET position = ?", (msgspec.json.encode(position),))

    def add_pending(self, pages: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO pending VALUES (?)", zip(sorted(pages)))

    def pending(self, limit: int, *, folder: str | None = None) -> list[str]:
        """Backwards, so that sources come before concepts and entities."""
        query = "SELECT page FROM pending WHERE page >= ? AND page < ? ORDER BY page DESC LIMIT ?"
        span = (f"{folder}/", f"{folder}0") if folder else ("", "\U0010ffff")
        return [page for (page,) in self.db.execute(query, (*span, limit))]

    def drop_pending(self, pages: Iterable[str]) -> None:
        self.db.executemany("DELETE FROM pending WHERE page = ?", zip(pages))

    def withdraw(self, pages: Iterable[str]) -> None:
        """Keep pages out of every answer until they are indexed again."""
        insert = "INSERT OR IGNORE INTO withdrawn SELECT page FROM pages WHERE page = ?"
        self.db.executemany(insert, zip(pages))

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.rollback()

    def hide(self, pages: Iterable[str]) -> None:
        """Until the snapshot ends, leave these and the withdrawn out of the table `pages`."""
        withdrawn = (page for (page,) in self.db.execute("SELECT page FROM withdrawn"))
        if hidden := {*pages, *withdrawn}:
            self.db.execute("CREATE TEMP TABLE hidden (page TEXT PRIMARY KEY) WITHOUT ROWID")
            self.db.executemany("INSERT INTO hidden VALUES (?)", zip(hidden))
            self.db.execute(
                "CREATE TEMP VIEW pages AS SELECT * FROM main.pages WHERE page NOT IN hidden"
            )

    def failures(self) -> dict[str, str]:
        """Return why each page that could not be indexed could not."""
        return dict(self.db.execute("SELECT page, reason FROM failures ORDER BY page"))

    def stamp(self, page: str) -> str | None:
        row = self.db.execute("SELECT stamp FROM pages WHERE page = ?", (page,)).fetchone()
        return str(row[0]) if row else None

    def has_more_than(self, pages: int) -> bool:
        """Pages are counted by their ids, so some that have gone count too."""
        query = "SELECT 1 FROM main.pages WHERE id > ? LIMIT 1"
        return self.db.execute(query, (pages,)).fetchone() is not None

    def stamps(self, *, skip: Sequence[str] = ()) -> dict[str, str]:
        """Return the stamp of every page, but for those in the folders to `skip`."""
        edges = [edge for folder in sorted(skip) for edge in (f"{folder}/", f"{folder}0")]
        edges = ["", *edges, "\U0010ffff"]
        query = "SELECT page, stamp FROM pages WHERE page >= ? AND page < ?"
        spans = zip(edges[::2], edges[1::2], strict=True)
        return dict(row for span in spans for row in self.db.execute(query, span))

    def put(self, contents: dict[str, Content | None]) -> None:
        """Add, replace or (given None) delete pages."""
        known = """SELECT id, title, names, text, language, pages.links
                   FROM pages LEFT JOIN texts USING (id) WHERE page = ?"""
        rows = [(self.db.execute(known, (page,)).fetchone(), page) for page in contents]
        # FTS5 writes out its buffer whenever an id is lower than the one before.
        rows.sort(key=lambda row: (row[0] is None, row[0] and row[0][0], row[1]))
        writer = _PageWriter(self.db)
        for old, page in rows:
            number, *stored = old or (None,)
            writer.put(page, number, _Stored(*stored), contents[page])
        writer.vocabulary.flush()
        for table in ("withdrawn", "failures"):
            self.db.executemany(f"DELETE FROM {table} WHERE page = ?", zip(contents))
        failures = [(page, new.failure) for page, new in contents.items() if new and new.failure]
        self.db.executemany("INSERT INTO failures VALUES (?, ?)", failures)


class _PageWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.vocabulary = VocabularyWriter(db)

    def put(self, page: str, number: int | None, old: _Stored, new: Content | None) -> None:
        may_have_pieces = number is not None and old.text is None
        if new is None:
            self.db.execute("DELETE FROM pages WHERE id = ?", (number,))
            new = Content("", "")
        else:
            row = (number, page, new.title, new.stamp, "\n".join(new.body.links))
            handle = file_handle(place(f"{page}.md".encode())[1])
            names = (handle, folded(new.title) if kind_of(page) is SOURCE else None)
            insert = "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)"
            number = self.db.execute(insert, (*row, *names)).lastrowid
        if number is not None:
            self._put_body(number, old, new.title, new.names, new.body)
            if may_have_pieces or new.pieces:
                self._put_pieces(number << PIECE_BITS, old.title, new)

    def _put_pieces(self, number: int, old_title: str, new: Content) -> None:
        title, names, pieces = new.title, new.names, new.pieces or iter(())
        while True:
            row = self.db.execute(
                "SELECT names, text, language, links FROM texts WHERE id = ?", (number,)
            ).fetchone()
            if (piece := next(pieces, None)) is None and row is None:
                return
            self._put_body(number, _Stored(old_title, *row or ()), title, names, piece or NO_BODY)
            number, old_title, title, names = number + 1, "", "", ""  # only the first has them

    def _put_body(self, number: int, old: _Stored, title: str, names: str, new: Body) -> None:
        execute, for_each = self.db.execute, self.db.executemany
        targets = set(old.links.split("\n")) - {""}
        if lost := [(target, number) for target in targets - new.links]:
            for_each("DELETE FROM links WHERE target = ? AND source = ?", lost)
        for_each("INSERT INTO links VALUES (?, ?)", [(to, number) for to in new.links - targets])
        # A page's own links are in `pages`, since it may have no text.
        links = "\n".join(new.links) if number >= FIRST_PIECE else ""
        places = encode_places(new.places)
        checksum = hashlib.sha256(places + f"{title}\n{new.text}".encode(errors="replace"))
        row = (number, checksum.digest()[:12], links, places)
        if old[:4] == (title, names, new.text, new.language):
            update = """UPDATE texts SET checksum = ?2, links = ?3, places = ?4
                        WHERE id = ?1 AND (links, places) != (?3, ?4)"""
            execute(update, row)
            return
        insert = """INSERT INTO words (words, rowid, title, text, marks, names)
                    VALUES (?, ?, ?, ?, ?, ?)"""
        if old.text is not None:  # FTS5 keeps no copy, so it is told which terms to forget
            postings = Postings(old.title, old.names, old.text, old.language)
            execute(insert, ("delete", number, *postings.columns()))
            execute("DELETE FROM texts WHERE id = ?", (number,))
            self.vocabulary.count(postings.counts.keys(), is_gone=True)
        if new.text is not None:
            postings = Postings(title, names, new.text, new.language, new.tokens)
            execute(insert, (None, number, *postings.columns()))
            codes = postings.codes(self.vocabulary.__getitem__)
            execute(
                "INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row[:2], postings.length, codes, new.language, names, *row[2:], new.text),
            )
            self.vocabulary.count(postings.counts.keys())


def _schema_of(db: sqlite3.Connection) -> list[tuple[str, str | None]]:
    """FTS5's own tables are only named, since their text differs between versions of SQLite."""
    query = """SELECT name, iif(name GLOB 'words_*' OR name GLOB 'compounds_*', NULL, sql)
               FROM sqlite_schema ORDER BY name"""
    return db.execute(query).fetchall()


@functools.cache
def _expected_schema() -> list[tuple[str, str | None]]:
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        Tables(db).create()
        return _schema_of(db)
