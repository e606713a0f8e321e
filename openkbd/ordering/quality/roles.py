"""What part a document plays in a story, by the English words of its name, title and headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from openkbd.ordering.model import OrderInput
from openkbd.ordering.quality.series import DATES, DIVISION, Position

_STAGE_WORDS = {
    "background": "readme overview intro introduction background preface foreword motivation "
    "primer basics fundamentals prerequisites requirements proposal",
    "design": "design architecture specification spec method methods methodology approach "
    "implementation",
    "results": "results evaluation experiments benchmark benchmarks findings measurements",
    "closing": "conclusion conclusions epilogue afterword retrospective postmortem appendix "
    "changelog glossary bibliography",
}
_STAGES = {word: stage for stage, words in _STAGE_WORDS.items() for word in words.split()}
_OPENERS = ("readme", "overview", "introduction", "intro")  # best first
_NUMBERING = re.compile(rf"^{DIVISION}[-_. ]*\d")
_WORD = re.compile(r"[^\W\d_]+")


def stages(
    documents: Sequence[OrderInput], positions: Sequence[Position | None]
) -> list[str | None]:
    """Chapter numbers overrule words, so chapters have a stage only if their whole series has."""
    found = list(map(_stage, documents))
    in_series = defaultdict(set)
    for stage, position in zip(found, positions, strict=True):
        if position and position.series != DATES:
            in_series[position.series].add(stage)
    return [
        None if position and len(in_series[position.series]) > 1 else stage
        for stage, position in zip(found, positions, strict=True)
    ]


def opener(documents: Sequence[OrderInput]) -> int | None:
    """Return the one document to read first: the README or overview nearest the top folder."""
    top = min((_depth(document) for document in documents), default=0)
    candidates = []
    for index, document in enumerate(documents):
        name, title = _words(document.doc_name_candidate), _words(document.title)
        kinds = [kind for kind, word in enumerate(_OPENERS) if _is_called(word, name, title)]
        if name == ["index"] and _depth(document) == top:
            kinds.append(len(_OPENERS))
        if kinds:
            # README.md comes before README.fr.md, and before a file that is only titled so.
            is_qualified = name != list(_OPENERS[kinds[0] : kinds[0] + 1])
            candidates.append((_depth(document), kinds[0], is_qualified, index))
    return min(candidates)[-1] if candidates else None


def _stage(document: OrderInput) -> str | None:
    """Go by the name, else by the title, else by what at least half of the headings say."""
    if stage := _stage_of(document.doc_name_candidate) or _stage_of(document.title):
        return stage
    headings = document.headings or ()
    if _STAGES.keys().isdisjoint(_words(" ".join(headings))):
        return None
    votes = Counter(filter(None, map(_stage_of, headings)))
    return next((stage for stage, count in votes.items() if 2 * count >= len(headings)), None)


def _stage_of(text: str | None) -> str | None:
    named = {_STAGES[word] for word in _words(text) if word in _STAGES}
    return named.pop() if len(named) == 1 else None


def _is_called(word: str, name: list[str], title: list[str]) -> bool:
    if word in ("readme", "overview"):
        return word in name or word in title
    # "Introduction to sorting" introduces one subject, not the collection.
    return [word] in (name, title)


def _depth(document: OrderInput) -> int:
    return document.source_path.count(b"/")


def _words(text: str | None) -> list[str]:
    return _WORD.findall(_NUMBERING.sub("", text.casefold())) if text else []
