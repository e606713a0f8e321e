"""Ordering the pages that match: BM25, with titles weighted.

Scoring a page costs twenty times as much as finding it. So when very many match, only those
that could come first are scored: the index marks the terms that stand out in each page.
"""

import sqlite3
from collections import Counter
from itertools import islice

from openkbd.search.index.tables import FIRST_PIECE, FREQUENT, IN_TITLE, PIECE_BITS, whole_title
from openkbd.search.query import Query

SCORED = 1000  # pages of each kind
TITLE_WEIGHT = 5.0  # a word of the title counts as this many of the text
# BM25 soon stops rewarding repeats, so weight alone would not lift a title above a keen text.
ALL_IN_TITLE, IS_TITLE = 1.5, 2.0
_SCORE = f"bm25(words, {TITLE_WEIGHT}, 1, 0)"  # negative: the lower, the better
_NEWEST = "SELECT rowid FROM words WHERE words MATCH ? AND rowid < ? ORDER BY rowid DESC"


def ranked(
    db: sqlite3.Connection, query: Query, enough: int, among: set[int] | None = None
) -> list[int]:
    """Return ids of texts, one to a page, best first: `enough` or more, if so many match."""
    most = max(SCORED, enough)
    phrases = [f'"{" ".join(phrase)}"' for phrase in query.phrases]
    tokens = sorted({term for phrase in query.phrases for term in phrase})
    is_title = f'"{whole_title(query.as_title)}"'
    in_title = " ".join(f'"{IN_TITLE}{term}"' for term in tokens)

    def newest(expression: str) -> set[int]:
        rows = db.execute(_NEWEST, (expression, FIRST_PIECE))
        return set(islice((page for (page,) in rows if among is None or page in among), most))

    def lifted(score: float, page: int, named: set[int], titled: set[int]) -> float:
        return score * (ALL_IN_TITLE if page in titled else 1) * (IS_TITLE if page in named else 1)

    found: list[tuple[float, int]] = []
    if candidates := newest(everything := " ".join(phrases)):
        named, titled = newest(is_title), newest(in_title)
        if len(candidates) == most:
            frequent = [f'"{FREQUENT}{term}"' for term in tokens]
            candidates |= named | titled | newest(" ".join(frequent))
        # The plus keeps FTS5 to one pass, and the lower bound lets that skip the older matches.
        scores = db.execute(
            f"""SELECT rowid, {_SCORE} FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ?
                AND +rowid IN ({",".join(map(str, candidates))})""",
            (everything, min(candidates), max(candidates)),
        )
        found += ((lifted(score, page, named, titled), page) for page, score in scores)
    if long := _long_pages_with_all(db, phrases, among)[-most:]:
        named, titled = _long_pages(db, is_title), _long_pages(db, in_title)
        found += (
            (lifted(score, piece >> PIECE_BITS, named, titled), piece)
            for score, piece in _best_pieces(db, phrases, long)
        )
    return [number for _, number in sorted(found)]


def _long_pages_with_all(
    db: sqlite3.Connection, phrases: list[str], among: set[int] | None
) -> list[int]:
    """The phrases may be in different pieces, so each is looked up by itself."""
    if not db.execute("SELECT 1 FROM texts WHERE id >= ?", (FIRST_PIECE,)).fetchone():
        return []
    pages = _long_pages(db, phrases[0])
    for phrase in phrases[1:]:
        pages = pages and pages & _long_pages(db, phrase)
    return sorted(pages if among is None else pages & among)


def _long_pages(db: sqlite3.Connection, expression: str) -> set[int]:
    select = "SELECT rowid FROM words WHERE words MATCH ? AND rowid >= ? ORDER BY rowid DESC"
    return {piece >> PIECE_BITS for (piece,) in db.execute(select, (expression, FIRST_PIECE))}


def _best_pieces(
    db: sqlite3.Connection, phrases: list[str], pages: list[int]
) -> list[tuple[float, int]]:
    """Return each page's score, which adds up its best for each phrase, and its best piece."""
    select = f"""SELECT rowid, {_SCORE} FROM words WHERE words MATCH ? AND rowid >= ?
                 AND rowid >> {PIECE_BITS} IN ({",".join(map(str, pages))})"""
    totals = dict.fromkeys(pages, 0.0)
    held: Counter[int] = Counter()  # how many of the phrases, by piece
    for phrase in phrases:
        best: dict[int, float] = {}
        for piece, score in db.execute(select, (phrase, FIRST_PIECE)):
            best[piece >> PIECE_BITS] = min(score, best.get(piece >> PIECE_BITS, 0))
            held[piece] += 1
        for page, score in best.items():
            totals[page] += score
    worst_first = sorted(held, key=lambda piece: (held[piece], -piece))
    shown = {piece >> PIECE_BITS: piece for piece in worst_first}
    return [(totals[page], piece) for page, piece in shown.items()]
