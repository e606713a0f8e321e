"""The documents whose titles a text names."""

import re
import sqlite3
from collections.abc import Iterator

from openkbd.links.documents import folded
from openkbd.search.query import is_small
from openkbd.search.words import ENGLISH, WORD

_LONGEST = 16  # words
_NAMESAKES = 4
_QUALIFIER = re.compile(r" \([^()]*\)|, [^,]*|: .*| [-–—] .*|")  # as in "Mercury (planet)"


def named_in(db: sqlite3.Connection, text: str, *, any_case: bool) -> Iterator[tuple[int, str]]:
    """Yield each page's id, and the words that name it. A title within a longer one is none."""
    text = " ".join(text.split())
    words, reached = list(WORD.finditer(text)), 0
    for at, first in enumerate(words):
        if not any_case and first[0].islower():
            continue
        longest: tuple[list[int], int] = ([], 0)
        for last in words[at : at + _LONGEST]:
            start = folded(text[first.start() : last.end(1)])
            titles = _titles_from(db, start)
            if not titles:
                break
            pages = [page for page, title in titles if _QUALIFIER.fullmatch(title, len(start))]
            if pages and (last is not first or not is_small(first[1], ENGLISH)):
                longest = pages, last.end(1)
        pages, end = longest
        if end > reached:
            reached = end
            yield from ((page, text[first.start() : end]) for page in pages)


def _titles_from(db: sqlite3.Connection, start: str) -> list[tuple[int, str]]:
    query = """SELECT id, source_title FROM pages
               WHERE source_title BETWEEN ?1 AND ?1 || char(0x10FFFF)
               ORDER BY source_title LIMIT ?2"""
    return db.execute(query, (start, _NAMESAKES)).fetchall()
