"""Clustering word vectors: a graph of nearest neighbours, and its communities by Louvain's method.

The steps are generators that yield often, so that the owner can commit in between. The same
vectors in the same order give the same clusters.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from random import Random

from openkbd.steps import Steps

Vector = dict[str, float]  # of length 1, heaviest word first
Graph = list[dict[int, float]]

MOST_CLUSTERS = 30
SMALLEST_CLUSTER = 4
MOST_NEIGHBOURS = 15
LEAST_MODULARITY = 0.3  # below it, the documents form no groups worth telling apart
ALIKE = 0.7  # the cosine of two centres
FINE_UP_TO = 400  # vectors; more get broader clusters, so that their number grows slowly
# Neighbours are sought by a vector's heaviest words, among the vectors that weigh those most.
_SOUGHT_WORDS, _HOLDERS = 25, 60
_CENTRE_WORDS = 400
_REFINEMENTS = 2
_MOST_SWEEPS = 10
_by_value = itemgetter(1)


class Weights:
    """TF-IDF. A word that only one document has, or nearly all, ties none together."""

    def __init__(self, documents: Sequence[Mapping[str, int]]) -> None:
        holders = Counter(word for counts in documents for word in counts)
        most = 0.9 * len(documents)
        self._rarity = {w: math.log(len(documents) / n) for w, n in holders.items() if 1 < n < most}

    def vector(self, counts: Mapping[str, int]) -> Vector:
        rarity = self._rarity
        return _unit((w, (1 + math.log(n)) * rarity[w]) for w, n in counts.items() if w in rarity)


class Centres:
    def __init__(self) -> None:
        self.count = 0
        self._by_word: dict[str, list[tuple[int, float]]] = {}

    def add(self, centre: Vector) -> None:
        for word, weight in centre.items():
            self._by_word.setdefault(word, []).append((self.count, weight))
        self.count += 1

    def nearest(self, vector: Vector) -> tuple[int, float] | None:
        """Return a centre's number and the cosine with it, unless none has any of the words."""
        cosines = [0.0] * self.count
        for word, weight in vector.items():
            for centre, other in self._by_word.get(word, ()):
                cosines[centre] += weight * other
        best = max(cosines, default=0)
        return (cosines.index(best), best) if best else None


def find_centres(vectors: Sequence[Vector]) -> Steps[Centres]:
    """Return none if the vectors do not fall into groups."""
    graph = yield from _neighbours(vectors)
    resolution = min(1, math.sqrt(FINE_UP_TO / max(1, len(vectors))))
    clusters = yield from _communities(graph, resolution)
    if _modularity(graph, clusters) < LEAST_MODULARITY:
        return Centres()
    centres = yield from _centres(vectors, clusters)
    for _ in range(_REFINEMENTS):
        members = defaultdict(list)
        for number, vector in enumerate(vectors):
            if found := centres.nearest(vector):
                members[found[0]].append(number)
            yield
        centres = yield from _centres(vectors, members.values())
    return centres if centres.count > 1 else Centres()


def _centres(vectors: Sequence[Vector], clusters: Iterable[list[int]]) -> Steps[Centres]:
    """A cluster that is small, or much like a larger one, gets none, and so joins the others."""
    centres = Centres()
    for cluster in sorted(clusters, key=len, reverse=True):
        if len(cluster) < SMALLEST_CLUSTER or centres.count == MOST_CLUSTERS:
            break
        total: Vector = defaultdict(float)
        for number in cluster:
            for word, weight in vectors[number].items():
                total[word] += weight
        centre = _unit(heapq.nlargest(_CENTRE_WORDS, total.items(), _by_value))
        if (found := centres.nearest(centre)) is None or found[1] < ALIKE:
            centres.add(centre)
        yield
    return centres


def _neighbours(vectors: Sequence[Vector]) -> Steps[Graph]:
    holders = defaultdict(list)
    for number, vector in enumerate(vectors):
        for word, weight in vector.items():
            holders[word].append((number, weight))
        yield
    for found in holders.values():
        found.sort(key=_by_value, reverse=True)
        del found[_HOLDERS:]
    wanted = min(MOST_NEIGHBOURS, math.isqrt(len(vectors) // 2))
    graph: Graph = [defaultdict(float) for _ in vectors]
    for number, vector in enumerate(vectors):
        cosines: dict[int, float] = defaultdict(float)
        for word, weight in list(vector.items())[:_SOUGHT_WORDS]:
            for other, its_weight in holders[word]:
                cosines[other] += weight * its_weight
        cosines.pop(number, None)
        for other in sorted(cosines, key=cosines.__getitem__, reverse=True)[:wanted]:
            graph[number][other] += cosines[other]
            graph[other][number] += cosines[other]
        yield
    return graph


def _communities(graph: Graph, resolution: float) -> Steps[list[list[int]]]:
    """Move nodes to better communities, make a node of each, and repeat until none moves."""
    members = [[node] for node in range(len(graph))]
    while True:
        homes = yield from _move_nodes(graph, resolution)
        numbers = {home: number for number, home in enumerate(dict.fromkeys(homes))}
        if len(numbers) == len(graph):
            return members
        merged: list[list[int]] = [[] for _ in numbers]
        coarse: Graph = [defaultdict(float) for _ in numbers]
        for node, edges in enumerate(graph):
            merged[community := numbers[homes[node]]] += members[node]
            for other, weight in edges.items():
                coarse[community][numbers[homes[other]]] += weight
            yield
        graph, members = coarse, merged


def _move_nodes(graph: Graph, resolution: float) -> Steps[list[int]]:
    degrees = [math.fsum(edges.values()) for edges in graph]
    homes, volumes, total = list(range(len(graph))), degrees.copy(), math.fsum(degrees) or 1
    order = Random(0).sample(homes, len(homes))
    for _ in range(_MOST_SWEEPS):
        before = homes.copy()
        for node in order:
            ties = {homes[node]: 0.0}  # first, so that it stays unless it gains
            for other, weight in graph[node].items():
                if other != node:
                    ties[homes[other]] = ties.get(homes[other], 0) + weight
            volumes[homes[node]] -= degrees[node]
            cost = resolution * degrees[node] / total
            gains = ((home, tie - cost * volumes[home]) for home, tie in ties.items())
            homes[node] = max(gains, key=_by_value)[0]
            volumes[homes[node]] += degrees[node]
            yield
        if homes == before:
            break
    return homes


def _modularity(graph: Graph, clusters: list[list[int]]) -> float:
    total = math.fsum(math.fsum(edges.values()) for edges in graph) or 1
    modularity = 0.0
    for cluster in map(set, clusters):
        edges = [edge for node in cluster for edge in graph[node].items()]
        inside = math.fsum(weight for other, weight in edges if other in cluster)
        modularity += inside / total - (math.fsum(map(_by_value, edges)) / total) ** 2
    return modularity


def _unit(weights: Iterable[tuple[str, float]]) -> Vector:
    ranked = sorted(weights, key=_by_value, reverse=True)
    length = math.hypot(*map(_by_value, ranked))
    return {word: weight / length for word, weight in ranked}
