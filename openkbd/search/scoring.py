"""How well a page matches: BM25, in which all alternatives of a word count as that one word."""

import json
import math
import re
import sqlite3
from collections.abc import Collection, Iterator

from openkbd.search.alternatives import LOOSE_WORTH, any_of, quoted
from openkbd.search.index.postings import norm
from openkbd.search.index.tables import PIECE_BITS
from openkbd.search.index.vocabulary import Vocabulary, decoded, spelt
from openkbd.search.query import Need, Query


class WordScorer:
    """Scores one word in the codes of a text."""

    def __init__(self, vocabulary: Vocabulary, need: Need) -> None:
        self.need, self._vocabulary, word = need, vocabulary, need.word
        self.entries = vocabulary.entries({*need.waived, *(t for p in word.phrases for t in p)})
        self._phrases = [b"".join(map(self._code, phrase)) for phrase in word.phrases]
        self._waivers = list(map(self._code, need.waived))
        self._wider_entries = vocabulary.entries(word.loose) if word.loose else {}
        for prefix in word.prefixes:
            self._wider_entries |= vocabulary.starting(prefix)
        self.wider_worth = 1.0 if word.prefixes else LOOSE_WORTH if word.loose else 0.0
        codes = [decoded(entry.code) for entry in self._wider_entries.values()]
        starts = [decoded(spelt(prefix)[:-1]) for prefix in word.prefixes]
        patterns = [re.escape(code) for code in (*codes, *starts) if len(code) > 1]
        if characters := "".join(code for code in codes if len(code) == 1):
            patterns.append(f"[{characters}]")
        self._wider = re.compile("|".join(patterns)) if patterns else None

    def rarity(self) -> float:
        """Its inverse document frequency."""
        return math.log((self._vocabulary.size + 1) / (self.holders() + 0.5))

    def holders(self) -> int:
        """Count the texts that hold it, roughly."""
        word = self.need.word
        listed = [p for p in word.phrases if len(p) == 1 and p[0] in self.entries]
        held = sum(self.entries[phrase[0]].texts for phrase in listed)
        others = [quoted(phrase) for phrase in word.phrases if phrase not in listed]
        if word.prefixes or not word.phrases:
            others += word.wider()
        if others:
            count = "SELECT count(*) FROM words WHERE words MATCH ?"
            held += self._vocabulary.db.execute(count, (any_of(others),)).fetchone()[0]
        return min(held, self._vocabulary.size)

    def score(self, codes: bytes, usual: float) -> float | None:
        """Return from 0 up to 1, or None if the text lacks a word that it needs."""
        count = max(map(codes.count, self._phrases), default=0)
        score = count / (count + usual)
        if self._wider and score < self.wider_worth:
            count = len(self._wider.findall(decoded(codes)))
            score = max(score, self.wider_worth * count / (count + usual))
        return score if score or any(map(codes.endswith, self._waivers)) else None

    def _code(self, term: str) -> bytes:
        return self.entries[term].code if term in self.entries else spelt(term)


class Scorer:
    def __init__(self, vocabulary: Vocabulary, query: Query) -> None:
        self._db: sqlite3.Connection = vocabulary.db
        self.words = [WordScorer(vocabulary, need) for need in query.needs]
        is_alone = sum(need.is_scored for need in query.needs) == 1
        self.weights = [
            (1.0 if is_alone else word.rarity()) if word.need.is_scored else 0.0
            for word in self.words
        ]

    def scores(self, pages: Collection[int]) -> Iterator[tuple[float, int]]:
        """Yield the score of each of these pages that matches, and the id of its text."""
        weighted = list(zip(self.words, self.weights, strict=True))
        select = "SELECT value, length, codes FROM json_each(?) LEFT JOIN texts ON texts.id = value"
        for page, length, codes in self._db.execute(select, (json.dumps(sorted(pages)),)):
            if codes is None:
                yield from self._long_page(page)
                continue
            total, usual = 0.0, norm(length)
            for word, weight in weighted:
                if (score := word.score(codes, usual)) is None:
                    break
                total += weight * score
            else:
                yield total, page

    def _long_page(self, page: int) -> Iterator[tuple[float, int]]:
        """Each word is scored in its best piece. The first piece with the most words is shown."""
        select = "SELECT id, length, codes FROM texts WHERE id >= ? AND id < ?"
        best: dict[int, float] = {}
        shown, most = 0, -1
        span = page << PIECE_BITS, page + 1 << PIECE_BITS
        for piece, length, codes in self._db.execute(select, span):
            scores = [word.score(codes, norm(length)) for word in self.words]
            best |= {n: max(s, best.get(n, 0)) for n, s in enumerate(scores) if s is not None}
            if (held := sum(map(bool, scores))) > most:
                shown, most = piece, held
        if len(best) == len(self.words):
            yield sum(weight * best[n] for n, weight in enumerate(self.weights)), shown
