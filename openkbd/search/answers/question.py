"""A question as words, each weighted by how rare it is in the wiki."""

import itertools
import math
import sqlite3
from typing import NamedTuple

from openkbd.search.query import parse, with_spaces
from openkbd.search.words import tokens

# They shape a question in English, and its answer need not repeat them.
_ASKING = frozenset(
    tokens(
        """whom whose many much kind kinds type types sort can could would should will may might
        must been being any some other such also than then so if not no its his her he she we you
        my our me us into between both called name named known happen tell please explain describe"""
    )
)


class Word(NamedTuple):
    expression: str  # for FTS5
    forms: tuple[str, ...]  # as they stand in a text that is `spaced`
    texts: int  # how many hold it
    weight: float

    def count(self, text: str) -> int:
        return sum(map(text.count, self.forms))


class Question(NamedTuple):
    text: str
    words: list[Word]
    pairs: list[Word]  # words that follow one another in it


def spaced(text: str) -> str:
    """Return its terms in a form in which a word or a phrase is counted as a substring."""
    return f" {'  '.join(tokens(text))} "


def rarity(holding: float, total: float) -> float:
    return math.log(1 + (max(total, holding) - holding + 0.5) / (holding + 0.5))


def read_question(db: sqlite3.Connection, text: str) -> Question:
    (total,) = db.execute("SELECT count(*) FROM words_docsize").fetchone()
    phrases = parse(with_spaces(text.replace("-", " "))).phrases
    phrases = [p for p in phrases if len(p) > 1 or p[0] not in _ASKING] or phrases
    words = []
    for phrase in phrases:
        expression = f'"{" ".join(phrase)}"'
        count = "SELECT count(*) FROM words WHERE words MATCH ?"
        (texts,) = db.execute(count, (expression,)).fetchone()
        words.append(Word(expression, (f" {'  '.join(phrase)} ",), texts, rarity(texts, total)))
    pairs = [
        Word("", (a.forms[0] + b.forms[0],), 0, min(a.weight, b.weight))
        for a, b in itertools.pairwise(words)
    ]
    return Question(text, words, pairs)
