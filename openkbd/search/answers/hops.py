"""Following links from the best passages, for a question that needs a second document."""

import itertools
import math
from collections.abc import Iterator

from openkbd.search.answers.documents import Text
from openkbd.search.answers.question import spaced
from openkbd.search.answers.scoring import Candidate, Pool
from openkbd.search.answers.titles import named_in
from openkbd.search.query import is_small
from openkbd.search.words import ENGLISH, WORD

NAMED_WEIGHT = 2.0  # of the words of a title that the question names
SEEDS = 3
HOP_WEIGHT = 0.7  # of its seed's score, which a document gets that the seed names
REST_WEIGHT = 2.0  # of its match with the words that the seed lacks
SHARED_NAME = 0.9  # as against a title that is named
RARE = 12  # texts that may hold a shared name
_NAMES = 20  # looked up for each seed
_TARGETS = 12  # read for each seed


def lift_named(pool: Pool) -> None:
    """Lift the documents whose titles the question names."""
    documents, question = pool.documents, pool.question
    for page, title in dict(named_in(documents.db, question.text, any_case=True)).items():
        if (text := documents.start_of(page)) and (candidates := pool.of(text)):
            lift = NAMED_WEIGHT * question.weight_in(spaced(title, candidates[0].language))
            for candidate in candidates:
                candidate.score += lift


def lift_linked(pool: Pool, ranked: list[Candidate]) -> None:
    seeds: dict[str, tuple[Candidate, float]] = {}
    for candidate in ranked:
        if len(seeds) < SEEDS:
            seeds.setdefault(candidate.text.page, (candidate, candidate.score))
    best = ranked[0].score
    for seed, score in seeds.values():

        def rest(candidate: Candidate, seed: Candidate = seed) -> float:
            pairs = zip(candidate.matches, seed.matches, strict=True)
            return sum(match for match, in_seed in pairs if not in_seed)

        for text, strength in _targets(pool, seed):
            target = max(pool.of(text), key=lambda each: (rest(each), each.score), default=None)
            if target and (rest(target) or (strength == 1 and target.score)):
                lent = HOP_WEIGHT * strength * score * score / best
                target.score = max(target.score, lent + REST_WEIGHT * rest(target))


def _targets(pool: Pool, seed: Candidate) -> list[tuple[Text, float]]:
    """Return where a passage leads, and how strongly."""
    documents = pool.documents
    found: dict[int, tuple[Text, float]] = {}

    def note(text: Text | None, strength: float) -> None:
        if text and text.page != seed.text.page and strength > found.get(text.number, (0, 0))[1]:
            found[text.number] = text, strength

    for page, _ in named_in(documents.db, seed.passage.text, any_case=False):
        note(documents.start_of(page), 1)
    for page in documents.linked_from(seed.text)[:_NAMES]:  # from anywhere in its document
        note(documents.start_of(page), len(pool.of(seed.text)) ** -0.5)
    for name in itertools.islice(dict.fromkeys(_names(seed.passage.text)), _NAMES):
        holders = documents.holding(name, at_most=RARE)
        for text in holders:
            note(text, SHARED_NAME / math.sqrt(max(1, len(holders) - 1)))
    return sorted(found.values(), key=lambda target: (-target[1], target[0].page))[:_TARGETS]


def _names(text: str) -> Iterator[str]:
    """Yield the runs of capitalised words, but for a lone one that opens a sentence."""
    runs: list[tuple[int, int]] = []
    for word in WORD.finditer(text):
        if word[0][0].isupper() and not is_small(word[1], ENGLISH):
            is_joined = runs and text[runs[-1][1] : word.start()] in (" ", "-", " of ", " of the ")
            runs.append((runs.pop()[0] if is_joined else word.start(), word.end(1)))
    for start, end in runs:
        if " " in text[start:end] or text[max(0, start - 2) : start].strip() not in ".!?":
            yield text[start:end]
