"""Lifting the passages that mean what the question does, by their vectors."""

import heapq
import statistics
from collections.abc import Mapping, Sequence

from openkbd.search.answers.scoring import Pool

Likeness = Mapping[int, Sequence[float]]  # of each passage to the question, by the id of its text

WEIGHT = 0.7  # of the best score by words, which the most alike passage gains


def lift_alike(pool: Pool, likeness: Likeness, limit: int) -> None:
    """A passage that is no more alike than most gains nothing."""
    best = {number: max(cosines) for number, cosines in likeness.items() if cosines}
    nearest = heapq.nlargest(limit, best, key=best.__getitem__)
    by_words = max((candidate.score for candidate in pool.ranked()[:1]), default=1)
    for text in filter(None, map(pool.documents.text, nearest)):
        pool.of(text)
    most = max(best.values(), default=0)
    usual = min(statistics.median(best.values()), most / 2) if most > 0 else 0
    for number, candidates in pool.by_text.items():
        for candidate, cosine in zip(candidates, likeness.get(number, ()), strict=False):
            candidate.likeness = cosine
            if cosine > usual:
                candidate.score += WEIGHT * by_words * (cosine - usual) / (most - usual)
