"""Finding pages by their words."""

import itertools
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from openkbd.defaults import SEARCH_LIMIT
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.search.index.access import consult
from openkbd.search.query import Query, parse, with_spaces
from openkbd.search.ranking import ranked
from openkbd.search.snippet import Span, snippet

_TEXTS = "SELECT page, title, text FROM pages JOIN texts USING (id)"


class Hit(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str
    snippet: str  # plain text, on one line
    highlights: list[Span]  # slices of the snippet, in code points

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Yield the snippet piece by piece, and whether each is highlighted."""
        edges = [0, *itertools.chain(*self.highlights), len(self.snippet)]
        for number, (start, end) in enumerate(itertools.pairwise(edges)):
            yield self.snippet[start:end], number % 2 == 1


def search(kb: Layout, query: str, *, limit: int = SEARCH_LIMIT, rescan: bool = False) -> list[Hit]:
    """Return the best pages that hold every word of `query`, one for each document.

    `rescan` first looks for hand edits in every page, as is always done in a small wiki.
    """
    if limit < 1:
        raise UsageError(f"the limit is {limit}; ask for at least one result")

    def question(db: sqlite3.Connection) -> list[Hit]:
        hits = list(itertools.islice(_hits(db, parse(query), limit), limit))
        if not hits and (spaced := with_spaces(query)) != query:
            hits = list(itertools.islice(_hits(db, parse(spaced), limit), limit))
        return hits

    return consult(kb, question, rescan=rescan)


def _hits(db: sqlite3.Connection, query: Query, limit: int) -> Iterator[Hit]:
    if not query.phrases:
        return
    documents: set[str] = set()
    for number in ranked(db, query, enough=2 * limit):
        page, title, text = db.execute(f"{_TEXTS} WHERE id = ?", (number,)).fetchone()
        folder, _, name = page.partition("/")
        if folder in ("sources", "summaries"):
            if name in documents:
                continue
            documents.add(name)
        shown = snippet(text, query.phrases)
        if folder == "summaries" and not shown.highlights:  # only its title matched
            source = db.execute(f"{_TEXTS} WHERE page = ?", (f"sources/{name}",)).fetchone()
            page, title, text = source or (page, title, text)
            shown = snippet(text, query.phrases)
        yield Hit(f"{page}.md", title, *shown)
