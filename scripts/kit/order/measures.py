"""What an order is worth, judged from the finished wiki and not by the code that ordered it."""

import itertools
import math
import re
import statistics
from collections import Counter

_CONCEPT_LINK = re.compile(r"\[\[concepts/([^|\]]+)")
_WORD = re.compile(r"[^\W\d_]{3,}")


class Wiki:
    def __init__(self, folder, names):
        """`names` maps each document's path to its name."""
        self.texts, self._concepts = {}, {}
        for path, name in names.items():
            self.texts[path] = (folder / "sources" / f"{name}.md").read_text()
            summary = (folder / "summaries" / f"{name}.md").read_text()
            self._concepts[path] = set(_CONCEPT_LINK.findall(summary))
        self.pages = len(set().union(*self._concepts.values()))
        self._vectors = _tf_idf(self.texts)

    def touched(self, order):
        """Return how many concept pages the first 0, 1, 2... documents touch."""
        seen, counts = set(), [0]
        for path in order:
            seen |= self._concepts.get(path, set())
            counts.append(len(seen))
        return counts

    def greedy_order(self):
        """Choose by new concept pages alone: about the most that an order can reach."""
        left, order = dict(self._concepts), []
        while left:
            order.append(max(left, key=lambda path: len(left[path])))
            taken = left.pop(order[-1])
            left = {path: concepts - taken for path, concepts in left.items()}
        return order

    def redundancy(self, documents):
        """Return the mean cosine between a document and the most alike of those before it."""
        vectors = [self._vectors[path] for path in documents if path in self._vectors]
        nearest = [
            max(_cosine(vector, earlier) for earlier in vectors[:count])
            for count, vector in enumerate(vectors)
            if count
        ]
        return statistics.fmean(nearest or [0])


def kendall_tau(order, reference):
    """Return 1 for the same order, -1 for its reverse, and about 0 for chance."""
    place = {path: index for index, path in enumerate(reference)}
    pairs = itertools.combinations([place[path] for path in order if path in place], 2)
    return statistics.fmean([1 if a < b else -1 for a, b in pairs] or [1])


def _tf_idf(texts):
    counts = {path: Counter(_WORD.findall(text.casefold())) for path, text in texts.items()}
    holders = Counter(word for words in counts.values() for word in words)
    vectors = {}
    for path, words in counts.items():
        weights = {word: n * math.log(len(texts) / holders[word]) for word, n in words.items()}
        length = math.hypot(*weights.values()) or 1
        vectors[path] = {word: weight / length for word, weight in weights.items()}
    return vectors


def _cosine(a, b):
    return sum(a[word] * b[word] for word in a.keys() & b.keys())
