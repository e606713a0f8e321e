"""Lifting the passages that resemble the best, which finds those that use other words."""

import math
from collections import Counter

from openkbd.search.answers.scoring import Candidate

_COMPARED, _MODELS = 40, 3
WEIGHT = 1.5


def lift_similar(ranked: list[Candidate]) -> None:
    """Passages of one document are alike in any case, so they do not lift one another."""
    compared = ranked[:_COMPARED]
    vectors = _vectors([Counter(candidate.terms.split()) for candidate in compared])
    models = [(c.text.page, c.score, v) for c, v in zip(compared[:_MODELS], vectors, strict=False)]
    for candidate, vector in zip(compared, vectors, strict=True):
        for page, score, model in models:
            if page != candidate.text.page:
                cosine = sum(vector[term] * model[term] for term in vector.keys() & model.keys())
                candidate.score += WEIGHT * score * cosine / _MODELS


def _vectors(counts: list[Counter[str]]) -> list[dict[str, float]]:
    """TF-IDF among these passages alone, at unit length."""
    holders = Counter(term for counted in counts for term in counted)
    rarity = {term: math.log((len(counts) + 1) / held) for term, held in holders.items()}
    vectors = []
    for counted in counts:
        vector = {term: (1 + math.log(n)) * rarity[term] for term, n in counted.items()}
        length = math.hypot(*vector.values())
        vectors.append({term: weight / length for term, weight in vector.items()})
    return vectors
