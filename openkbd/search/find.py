"""Finding pages by their words."""

import itertools
import json
import re
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from openkbd.kb.layout import SOURCE, SUMMARY, kind_of, page_file
from openkbd.search.alternatives import MOST_TERMS, Alternatives, alternatives
from openkbd.search.index.tables import PIECE_BITS, Tables
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.places import Place, decode_places, place_at
from openkbd.search.query import PIECE, Need, Query, parse, with_spaces
from openkbd.search.ranking import page_of, ranked
from openkbd.search.snippet import Span, snippet

_NAMED_FAILURES = 10
_TEXTS_READ = 3  # for the way that a term is spelt
_CHINESE_QUESTION = re.compile("[？谁哪吗呢何]|什么|怎[么样]|多[少久大长]|是否|[\u3400-\u9fff]\\?")


class Hit(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str
    snippet: str  # plain text, on one line
    highlights: list[Span]  # slices of the snippet, in code points
    path: str | None = None  # of the original, if the page is a document's
    heading: str | None = None  # that the first highlight stands under
    page_number: int | None = None  # in the original

    @property
    def document(self) -> str | None:
        return _document_of(self.page.removesuffix(".md"))

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Yield the snippet piece by piece, and whether each is highlighted."""
        edges = [0, *itertools.chain(*self.highlights), len(self.snippet)]
        for number, (start, end) in enumerate(itertools.pairwise(edges)):
            yield self.snippet[start:end], number % 2 == 1

    def place(self) -> str:
        return Place(0, self.heading, self.page_number).label()


class Finder:
    """Given `names`, only the pages of those documents are ranked."""

    def __init__(self, db: sqlite3.Connection, names: list[str] | None = None) -> None:
        self._db, self._vocabulary = db, Vocabulary(db)
        self._among = None if names is None else pages_named(db, names)

    def hits(self, query: str, limit: int) -> list[Hit]:
        """They have no `path`, which is the catalog's to tell."""
        for reading in self._readings(query):
            if found := list(itertools.islice(self._hits(parse(self._vocabulary, reading)), limit)):
                return found
        return []

    def suggestion(self, query: str) -> str | None:
        """Return a near spelling that finds something."""
        from openkbd.search.spelling import respelt

        better = respelt(self._vocabulary, query, self._texts_with)
        return better if better and self.hits(better, 1) else None

    def _readings(self, query: str) -> Iterator[str]:
        """Yield what the query may mean, from the strictest reading on."""
        yield query
        if (spaced := with_spaces(query)) != query:
            yield spaced
        if _CHINESE_QUESTION.search(query):
            yield from self._subjects([piece[0] for piece in PIECE.finditer(spaced)][:MOST_TERMS])

    def _subjects(self, words: list[str]) -> Iterator[str]:
        """Drop the words that no page holds, and then the commonest, while most of it is left."""

        def rarity(word: str) -> float:
            count = "SELECT count(*) FROM words WHERE words MATCH ?"
            expression = alternatives(self._vocabulary, word).expression
            (held,) = self._db.execute(count, (expression,)).fetchone()
            return held and 1 / float(held)

        size = len("".join(words))
        words = sorted(words, key=rarity)
        while len("".join(words := words[1:])) > size / 2:
            yield " ".join(words)

    def _shown(self, query: Query) -> Iterator[tuple[int, str, str]]:
        """Yield the id, page and title of each text that matches and is not hidden."""
        for text in ranked(self._vocabulary, query, self._among):
            number = (page_of(text),)
            if row := self._db.execute(
                "SELECT page, title FROM pages WHERE id = ?", number
            ).fetchone():
                yield text, row[0], row[1]
            elif not self._db.execute("SELECT 1 FROM main.pages WHERE id = ?", number).fetchone():
                raise sqlite3.DatabaseError("words without a page")

    def _hits(self, query: Query) -> Iterator[Hit]:
        documents: set[str] = set()
        for text, page, title in self._shown(query):
            if name := _document_of(page):
                if name in documents:
                    continue
                documents.add(name)
            hit = self._hit(text, page, title, query)
            if name and kind_of(page) is SUMMARY and not hit.highlights:  # only its title matched
                start = self._start_of(SOURCE.page(name))
                hit = self._hit(*start, query) if start else hit
            yield hit

    def _hit(self, number: int, page: str, title: str, query: Query) -> Hit:
        select = "SELECT text, language, places FROM texts WHERE id = ?"
        text, language, places = self._db.execute(select, (number,)).fetchone()
        shown, highlights, at = snippet(text, language, query.shown)
        place = Place() if at is None else place_at(decode_places(places), at)
        return Hit(f"{page}.md", title, shown, highlights, None, place.heading, place.page_number)

    def _start_of(self, page: str) -> tuple[int, str, str] | None:
        query = f"""SELECT texts.id, page, title FROM pages
                    JOIN texts ON texts.id IN (pages.id, pages.id << {PIECE_BITS}) WHERE page = ?"""
        return next(self._db.execute(query, (page,)), None)

    def _texts_with(self, word: Alternatives) -> Iterator[tuple[str, str]]:
        select = "SELECT names, text, language FROM texts WHERE id = ?"
        found = self._shown(Query([Need(word)], [word], []))
        for number, _, title in itertools.islice(found, _TEXTS_READ):
            names, text, language = self._db.execute(select, (number,)).fetchone()
            yield f"{title} {names} {text}", language


def warnings(db: sqlite3.Connection) -> list[str]:
    failures = Tables(db).failures()
    named = itertools.islice(failures.items(), _NAMED_FAILURES)
    warnings = [f"{page_file(page)} was not searched: {reason}" for page, reason in named]
    if more := len(failures) - len(warnings):
        warnings.append(f"{more:,} more were not searched, and are named once those are mended")
    return warnings


def _document_of(page: str) -> str | None:
    return page.partition("/")[2] or None if kind_of(page) in (SOURCE, SUMMARY) else None


def pages_named(db: sqlite3.Connection, names: list[str]) -> set[int]:
    """Return the ids of those documents' pages."""
    pages = json.dumps([kind.page(name) for kind in (SOURCE, SUMMARY) for name in sorted(names)])
    query = "SELECT pages.id FROM json_each(?) CROSS JOIN pages ON page = value"
    return {number for (number,) in db.execute(query, (pages,))}
