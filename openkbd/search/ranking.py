"""Ordering the pages that match: BM25, with titles weighted.

Scoring a page costs twenty times as much as finding it. So when very many match, only those
that could come first are scored: the index marks the terms that stand out in each page.
"""

import sqlite3

from openkbd.search.index.tables import FREQUENT, IN_TITLE, whole_title
from openkbd.search.query import Query

SCORED = 1000  # pages of each kind
TITLE_WEIGHT = 5.0  # a word of the title counts as this many of the text
# BM25 soon stops rewarding repeats, so weight alone would not lift a title above a keen text.
ALL_IN_TITLE, IS_TITLE = 1.5, 2.0


def ranked(db: sqlite3.Connection, query: Query, enough: int) -> list[int]:
    """Return ids of pages, best first: `enough` of them or more, if so many match."""
    most = max(SCORED, enough)

    def newest(expression: str) -> set[int]:
        select = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
        return {page for (page,) in db.execute(select, (expression, most))}

    everything = " ".join(f'"{" ".join(phrase)}"' for phrase in query.phrases)
    terms = sorted({term for phrase in query.phrases for term in phrase})
    if not (candidates := newest(everything)):
        return []
    named = newest(f'"{whole_title(query.as_title)}"')
    titled = newest(" ".join(f'"{IN_TITLE}{term}"' for term in terms))
    if len(candidates) == most:
        frequent = [f'"{FREQUENT}{term}"' for term in terms]
        candidates |= named | titled | newest(" ".join(frequent))
    # The plus keeps FTS5 to one pass, and the lower bound lets that skip the older matches.
    scores = db.execute(
        f"""SELECT rowid, bm25(words, {TITLE_WEIGHT}, 1, 0) FROM words
            WHERE words MATCH ? AND rowid >= ? AND +rowid IN ({",".join(map(str, candidates))})""",
        (everything, min(candidates)),
    )
    lifted = (
        (score * (ALL_IN_TITLE if page in titled else 1) * (IS_TITLE if page in named else 1), page)
        for page, score in scores
    )
    return [page for _, page in sorted(lifted)]  # FTS5's scores are negative
