"""The best passages for a question, from start to end."""

from collections import Counter

from openkbd.search.answers.documents import Documents
from openkbd.search.answers.feedback import lift_similar
from openkbd.search.answers.hops import lift_linked, lift_named
from openkbd.search.answers.meaning import Likeness, lift_alike
from openkbd.search.answers.question import Question
from openkbd.search.answers.scoring import Candidate, Pool
from openkbd.search.answers.shortlist import shortlist

SHORTLIST = 30  # texts, or as many as there are passages to find
MOST_READ = 1000  # passages, past which only the first few texts of the shortlist are read
_ALWAYS_READ = 10
REPEAT_WEIGHT = 0.85  # for each passage of its document that comes before


def best_passages(
    documents: Documents, question: Question, limit: int, likeness: Likeness | None = None
) -> list[Candidate]:
    pool, read = Pool(documents, question), 0
    for at, (text, score) in enumerate(shortlist(documents, question.words, max(SHORTLIST, limit))):
        if read > max(MOST_READ, limit) and at >= _ALWAYS_READ:
            break
        read += len(pool.of(text, score))
    lift_named(pool)
    if likeness:
        lift_alike(pool, likeness, max(SHORTLIST, limit))
    if not (ranked := pool.ranked()):
        return []
    lift_similar(ranked)
    lift_linked(pool, ranked)
    # The others were lifted on the strength of the first, so none may pass it.
    first, others = ranked[0], [each for each in pool.ranked() if each is not ranked[0]]
    first.score = max([first.score, *(each.score for each in others[:1])])
    return _varied([first, *others])[:limit]


def _varied(ranked: list[Candidate]) -> list[Candidate]:
    """Keep one long document from filling the list, and say nothing twice."""
    seen, unique = Counter[str](), {}
    for candidate in ranked:
        if candidate.terms not in unique:
            unique[candidate.terms] = candidate
            candidate.score *= REPEAT_WEIGHT ** seen[candidate.text.page]
            seen[candidate.text.page] += 1
    return sorted(unique.values(), key=lambda candidate: -candidate.score)
