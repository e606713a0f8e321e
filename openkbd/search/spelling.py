"""A near spelling for a word that no page holds.

The vocabulary has only stems, so what is offered is always read from a page that may be shown.
"""

import difflib
import string
from collections.abc import Callable, Iterator

from openkbd.search.alternatives import Alternatives, alternatives
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.query import PIECE
from openkbd.search.words import WORD, bare, stemmed, terms_by_run, untagged

Texts = Callable[[Alternatives], Iterator[tuple[str, str]]]  # that hold a word, with their language

_SHORTEST, _LONGEST = 4, 40  # letters
_MOST_WORDS = 3  # that are corrected in one query
_MOST_TRIED = 5  # terms, for each
_SHARED = 3  # first letters, if more than one edit is needed
_LEAST_LIKENESS = 0.75


def respelt(vocabulary: Vocabulary, query: str, texts: Texts) -> str | None:
    pieces = (quoted or word for quoted, word in PIECE.findall(query) if "*" not in word)
    words = dict.fromkeys(word for piece in pieces for word in WORD.findall(piece))
    unknown = []
    for word in words:
        is_word = _SHORTEST <= len(word) <= _LONGEST and bare(word).isalpha()
        if is_word and not alternatives(vocabulary, word).is_possible:
            unknown.append(word)
            if len(unknown) > _MOST_WORDS:
                return None
    better = {word: near for word in unknown if (near := _nearest(vocabulary, word, texts))}
    return WORD.sub(lambda word: better.get(word[1], word[0]), query) if better else None


def _nearest(vocabulary: Vocabulary, typed: str, texts: Texts) -> str | None:
    word = bare(typed)
    found: list[tuple[float, int, str]] = []
    for rank, term in enumerate(_near_terms(vocabulary, word)[:_MOST_TRIED]):
        for text, language in texts(Alternatives(typed, ((term,),))):
            terms_of = terms_by_run(language)
            runs = (run for run in set(text.split()) if term in terms_of(run))
            forms = {form for run in runs for form in WORD.findall(run) if term in terms_of(form)}
            found += ((_likeness(word, bare(form)), -rank, form) for form in forms)
    likeness, _, best = max(found, default=(0, 0, ""))
    return (best.lower() if typed.islower() else best) if likeness >= _LEAST_LIKENESS else None


def _near_terms(vocabulary: Vocabulary, word: str) -> list[str]:
    """Return the commonest of those one edit away first, and then those that only look like it."""
    edits = _edits(word)
    close = vocabulary.entries({stemmed(e, code) for code in vocabulary.languages for e in edits})
    alike: dict[str, float] = {}
    for own in {stemmed(word, language) for language in vocabulary.languages}:
        root = untagged(own)
        start = own[: len(own) - len(root) + _SHARED]
        terms = {untagged(term): term for term in vocabulary.starting(start)}
        for near in difflib.get_close_matches(root, terms, _MOST_TRIED, _LEAST_LIKENESS):
            alike[terms[near]] = _likeness(root, near)
    commonest = sorted(close, key=lambda term: (-close[term].texts, term))
    return list(dict.fromkeys(commonest + sorted(alike, key=lambda term: (-alike[term], term))))


def _edits(word: str) -> set[str]:
    letters = {*string.ascii_lowercase, *word, ""}
    found = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        found.add(head + tail[1:2] + tail[:1] + tail[2:])
        found.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    return found


def _likeness(word: str, other: str) -> float:
    """All that are one edit away are equal, so that the commonest of them wins."""
    if abs(len(word) - len(other)) <= 1 and other in _edits(word):
        return 1.0
    return difflib.SequenceMatcher(None, word, other).ratio()
