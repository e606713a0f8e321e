"""Cosines between word vectors, through an index from words to documents.

Weights are whole numbers, so that no sum depends on the order of its parts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from openkbd.ordering.model import OrderInput

_LENGTH = 1000  # of every vector
_ONE = _LENGTH**2  # the product of a vector with itself

# A word is compared for the first few placed documents that hold it; after that it says little
# about which of them another repeats. That keeps the work linear in the number of documents.
# A small collection can afford more, and up to 250 documents every cosine is exact.
_MIN_COMPARISONS = 6
_AFFORDABLE_PRODUCTS = 2_000_000


class Similarity:
    def __init__(self, documents: Sequence[OrderInput]) -> None:
        embeddings = [document.embedding or {} for document in documents]
        counts = Counter(word for embedding in embeddings for word in embedding)
        rarity = {word: math.log(1 + len(documents) / count) for word, count in counts.items()}
        self._vectors = [_normalised(embedding, rarity) for embedding in embeddings]
        self._holders: dict[str, dict[int, int]] = defaultdict(dict)
        for index, vector in enumerate(self._vectors):
            for word, weight in vector.items():
                self._holders[word][index] = weight
        comparisons = max(_MIN_COMPARISONS, _AFFORDABLE_PRODUCTS // max(1, counts.total()))
        self._comparisons_left = dict.fromkeys(counts, comparisons)
        self.centrality = self._centrality()  # 1 for the document most like all the others
        self.nearest = [0.0] * len(documents)  # the cosine with the most alike of those placed

    def place(self, placed: int) -> Iterator[int]:
        """Yield each document whose `nearest` changes."""
        products: dict[int, int] = defaultdict(int)
        for word, weight in self._vectors[placed].items():
            if self._comparisons_left[word]:
                self._comparisons_left[word] -= 1
                holders = self._holders[word]
                del holders[placed]
                for index, other in holders.items():
                    products[index] += weight * other
        for index, product in products.items():
            if product / _ONE > self.nearest[index]:
                self.nearest[index] = min(1.0, product / _ONE)
                yield index

    def _centrality(self) -> list[float]:
        totals = {word: sum(holders.values()) for word, holders in self._holders.items()}
        products = [
            sum(weight * (totals[word] - weight) for word, weight in vector.items())
            for vector in self._vectors
        ]
        best = max(products, default=0) or 1
        return [product / best for product in products]


def _normalised(embedding: dict[str, float], rarity: dict[str, float]) -> dict[str, int]:
    weights = {word: weight * rarity[word] for word, weight in embedding.items()}
    length = math.sqrt(math.fsum(weight * weight for weight in weights.values())) or 1
    return {word: round(_LENGTH * weight / length) for word, weight in weights.items()}
