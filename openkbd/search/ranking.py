"""The pages that match, exactly in the order of their scores, without scoring them all.

Pages wait in groups, each with a bound on its scores. The group with the highest bound is split by
the marks of a word's next level (see `index/postings.py`), or scored if that costs less. A scored
page is the next best once no group's bound is above it.
"""

import heapq
import itertools
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from openkbd.search.alternatives import all_of, any_of, quoted
from openkbd.search.index.postings import EDGES, HIGHEST_FLOOR, IN_TITLE, level_mark, whole_title
from openkbd.search.index.tables import FIRST_PIECE, PIECE_BITS
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.query import Query
from openkbd.search.scoring import Scorer, WordScorer

# BM25 soon stops rewarding repeats, so weight alone would not lift a title above a keen text.
ALL_IN_TITLE, IS_TITLE = 1.5, 2.0
LISTED = 2000  # up to here, the pages that match are listed first
# Costs, to that of scoring one page: of a question to FTS5, and of each page in its answer.
QUESTION_COST, PAGE_COST = 40.0, 0.04
# The most that a word can score, from the highest level down to a text that lacks it.
_CEILINGS = (1.0, *(edge / (1 + edge) for edge in reversed(EDGES)), 0.0)
_ABSENT = len(_CEILINGS) - 1


class _Group(NamedTuple):
    pages: set[int] | None  # None stands for all that no other group has had
    lift: float
    steps: tuple[int, ...]  # for each word, the first of the ceilings that may be its own
    open: tuple[int, ...]  # the words for which it may be a later one


class _Levels:
    """The pages that a word may score highest in, and the next highest, read as they are needed."""

    def __init__(self, db: sqlite3.Connection, word: WordScorer) -> None:
        self._db, self._word = db, word
        self._read: list[set[int]] = []
        self._spared = 0  # pages that were scored to put off reading the next

    def cost(self, step: int) -> float:
        """Once as much has been spent on avoiding a level as it costs, it is taken to be free."""
        if step < len(self._read):
            return 0
        size = 3 * len(self._read[-1]) if self._read else 0
        return max(0, QUESTION_COST + PAGE_COST * size - self._spared)

    def spare(self, pages: int) -> None:
        self._spared += pages

    def at(self, step: int) -> set[int]:
        if step == len(self._read):
            self._read.append(_pages(self._db, self._expression(step)))
            self._spared = 0
        return self._read[step]

    def _expression(self, step: int) -> str:
        word, entries, level = self._word.need.word, self._word.entries, len(EDGES) - step
        found = []
        for phrase in word.phrases:  # which is no more frequent than any of its terms
            rarest = min(phrase, key=lambda term: entries[term].texts if term in entries else 0)
            mark = quoted([level_mark(level, rarest)])
            found.append(all_of([mark, quoted(phrase)]) if len(phrase) > 1 else mark)
        if word.phrases and level <= HIGHEST_FLOOR:
            found.append(all_of([quoted([level_mark(level)]), any_of(map(quoted, word.phrases))]))
        if _CEILINGS[step] >= self._word.wider_worth > _CEILINGS[step + 1]:
            found += word.wider()
        return any_of(found)


def ranked(vocabulary: Vocabulary, query: Query, among: set[int] | None = None) -> Iterator[int]:
    """Yield ids of texts, one to a page, best first. Of equals, the first indexed is first."""
    if not query.needs or not all(need.word.is_possible or need.waived for need in query.needs):
        return
    db = vocabulary.db
    if (matches := _matches(db, query)) is not None:
        among = matches if among is None else among & matches
    if among is None or among:
        yield from _Search(vocabulary, query).best_first(_lifts(db, query), among)


def page_of(text: int) -> int:
    return text >> PIECE_BITS if text >= FIRST_PIECE else text


class _Search:
    def __init__(self, vocabulary: Vocabulary, query: Query) -> None:
        self._scorer = Scorer(vocabulary, query)
        self._needs = query.needs
        self._levels = [_Levels(vocabulary.db, word) for word in self._scorer.words]
        self._waiting: list[tuple[float, int, _Group]] = []  # a heap, as is the next
        self._scored: list[tuple[float, int]] = []
        self._grouped: set[int] = set()
        self._numbers = itertools.count()

    def best_first(self, lifts: dict[float, set[int]], among: set[int] | None) -> Iterator[int]:
        steps = (0,) * len(self._needs)
        words = tuple(number for number, need in enumerate(self._needs) if need.is_scored)
        for lift, pages in lifts.items():
            self._grouped |= pages
            self._add(_Group(pages if among is None else pages & among, lift, steps, words))
        self._add(_Group(None if among is None else among - self._grouped, 1, steps, words))
        while self._waiting or self._scored:
            if self._scored and (not self._waiting or self._scored[0][0] < self._waiting[0][0]):
                yield heapq.heappop(self._scored)[1]
            else:
                self._work_on(heapq.heappop(self._waiting)[2])

    def _add(self, group: _Group) -> None:
        if group.pages or (group.pages is None and group.open):
            weighted = zip(self._scorer.weights, group.steps, strict=True)
            bound = group.lift * sum([weight * _CEILINGS[step] for weight, step in weighted])
            heapq.heappush(self._waiting, (-bound, next(self._numbers), group))

    def _work_on(self, group: _Group) -> None:
        def gain(word: int) -> float:
            step = group.steps[word]
            fall = self._scorer.weights[word] * (_CEILINGS[step] - _CEILINGS[step + 1])
            return fall / (1 + self._levels[word].cost(step))

        if group.open:
            word = max(group.open, key=gain)
            if group.pages is None or len(group.pages) > self._levels[word].cost(group.steps[word]):
                self._split(group, word)
                return
            self._levels[word].spare(len(group.pages))
        for score, text in self._scorer.scores(group.pages or ()):
            heapq.heappush(self._scored, (-score * group.lift, text))

    def _split(self, group: _Group, word: int) -> None:
        rest, lift, steps, words = group
        level = self._levels[word].at(steps[word])
        if rest is None:
            self._grouped |= (found := level - self._grouped)
        else:
            rest -= (found := rest & level)
        others = tuple(other for other in words if other != word)
        self._add(_Group(found, lift, steps, others))
        steps = (*steps[:word], steps[word] + 1, *steps[word + 1 :])
        if steps[word] < _ABSENT:
            self._add(_Group(rest, lift, steps, words))
        elif self._needs[word].waived:
            self._add(_Group(rest, lift, steps, others))


def _matches(db: sqlite3.Connection, query: Query) -> set[int] | None:
    """Return None if there are many."""
    found = matching(db, query.expression, f"rowid < {FIRST_PIECE} LIMIT {LISTED + 1}")
    if len(found) > LISTED:
        return None
    if not db.execute("SELECT 1 FROM texts WHERE id >= ?", (FIRST_PIECE,)).fetchone():
        return set(found)
    # A long page may have the words in different pieces, so each is looked up by itself.
    pieces = f"rowid >= {FIRST_PIECE} ORDER BY rowid DESC"
    long = [set(map(page_of, matching(db, need.expression, pieces))) for need in query.needs]
    return set.intersection(*long).union(found)


def _lifts(db: sqlite3.Connection, query: Query) -> dict[float, set[int]]:
    """Return the pages whose title holds all the words, or is the query, by their lift."""

    def in_title(phrase: tuple[str, ...]) -> str:
        return all_of(quoted([IN_TITLE + term]) for term in phrase)

    words = [need.word for need in query.needs if not need.waived] or query.shown
    if not query.as_title:
        return {}
    holding = (any_of([*map(in_title, word.phrases), *word.wider(IN_TITLE)]) for word in words)
    titled = _pages(db, all_of(holding))
    named = titled and titled & _pages(db, any_of(f'"{whole_title(t)}"' for t in query.as_title))
    return {ALL_IN_TITLE * IS_TITLE: named, ALL_IN_TITLE: titled - named}


def _pages(db: sqlite3.Connection, expression: str) -> set[int]:
    ids = matching(db, expression)
    return set(map(page_of, ids) if ids and max(ids) >= FIRST_PIECE else ids)


def matching(db: sqlite3.Connection, expression: str, condition: str = "1") -> list[int]:
    """The ids come as one value, since Python takes longer to fetch a row than FTS5 to find it."""
    rows = f"SELECT rowid AS id FROM words WHERE words MATCH ? AND {condition}"
    (ids,) = db.execute(f"SELECT json_group_array(id) FROM ({rows})", (expression,)).fetchone()
    found: list[int] = msgspec.json.decode(ids)
    return found
