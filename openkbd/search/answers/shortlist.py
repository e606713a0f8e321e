"""The texts that match any of a question's words best, at a cost that has a bound."""

import heapq
import itertools
import json
from collections import defaultdict
from collections.abc import Iterable

from openkbd.search.answers.documents import Documents, Text
from openkbd.search.answers.question import Word
from openkbd.search.index.postings import norm
from openkbd.search.query import Query
from openkbd.search.ranking import matching, page_of, ranked

MOST_LISTED = 20_000  # texts, of the rarest words together
SCORED = 300  # of those, the ones with most of these words


def shortlist(documents: Documents, words: list[Word], limit: int) -> list[tuple[Text, float]]:
    """Return them best first, with their BM25 scores."""
    words = sorted((word for word in words if word.holders), key=lambda word: word.holders)
    sizes = itertools.accumulate(word.holders for word in words)
    rare = [word for word, size in zip(words, sizes, strict=True) if size <= MOST_LISTED]
    held = _weights_held(documents, rare)
    numbers = set(heapq.nlargest(max(SCORED, 2 * limit), held, key=held.__getitem__))
    if len(numbers) < len(held) or len(rare) < len(words):
        numbers.update(_with_most_words(documents, words, limit))
    scores = _scores(documents, words, numbers)
    texts = filter(None, map(documents.text, sorted(scores, key=lambda n: (-scores[n], n))))
    return [(text, scores[text.number]) for text in itertools.islice(texts, limit)]


def _weights_held(documents: Documents, words: list[Word]) -> dict[int, float]:
    held: dict[int, float] = defaultdict(float)
    for word in words:
        for number in matching(documents.db, word.scorer.need.expression):
            held[number] += word.weight
    if documents.among is not None:
        return {n: weight for n, weight in held.items() if page_of(n) in documents.among}
    return held


def _with_most_words(documents: Documents, words: list[Word], limit: int) -> list[int]:
    """Search for all the words, or failing that for the rarer half, and so on."""
    while words:
        query = Query([word.scorer.need for word in words], [], [])
        found = filter(documents.text, ranked(documents.vocabulary, query, documents.among))
        if numbers := list(itertools.islice(found, limit)):
            return numbers
        words = words[: len(words) // 2]
    return []


def _scores(documents: Documents, words: list[Word], numbers: Iterable[int]) -> dict[int, float]:
    select = "SELECT texts.id, length, codes FROM json_each(?) CROSS JOIN texts ON texts.id = value"
    return {
        number: sum(word.weight * (word.scorer.score(codes, norm(length)) or 0) for word in words)
        for number, length, codes in documents.db.execute(select, (json.dumps(sorted(numbers)),))
    }
