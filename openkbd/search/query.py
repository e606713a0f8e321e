"""What a person typed, as phrases that a page must all hold. Any text is a valid query."""

import re
from typing import NamedTuple

from openkbd.search.words import HAN, KATAKANA, STOP_TERMS, tokens

Phrase = tuple[str, ...]  # terms that follow one another

MOST_TERMS = 64
_PIECE = re.compile(r'["“„]([^"“”„]*)["”“]|([^\s"“”„、。，；：？！]+)')
_HAN_OR_KATAKANA = re.compile(rf"[{HAN}]+|[{KATAKANA}]+|[^\W\u3041-\u3096{HAN}{KATAKANA}]+")
_SENTENCE = re.compile(rf"[{HAN}{KATAKANA}\u3041-\u3096]{{4}}")
_PARTICLES = frozenset(("的", "了", "是", "在", "和", "与", "吗", "呢", "什么", "怎么", "如何"))


class Query(NamedTuple):
    phrases: list[Phrase]
    as_title: Phrase  # all that was typed


def parse(text: str) -> Query:
    """Words such as "the" and "how" count only in quotes, or if there are no others."""
    wanted: list[Phrase] = []
    slight: list[Phrase] = []
    room = MOST_TERMS
    for quoted, bare in _PIECE.findall(text):
        if phrase := tuple(tokens(quoted or bare)[:room]):
            is_slight = len(phrase) == 1 and phrase[0] in STOP_TERMS and not _is_acronym(bare)
            (slight if bare and is_slight else wanted).append(phrase)
            room -= len(phrase)
    return Query(list(dict.fromkeys(wanted or slight)), tuple(tokens(text)[:MOST_TERMS]))


def with_spaces(text: str) -> str:
    """Split unquoted Chinese and Japanese into words, less the particles between them."""

    def split(piece: re.Match[str]) -> str:
        if not (piece[2] and _SENTENCE.search(piece[2])):
            return piece[0]
        import rjieba  # it loads a dictionary

        runs = _HAN_OR_KATAKANA.findall(piece[2])
        words = (
            w for run in runs for w in (rjieba.cut(run) if re.match(f"[{HAN}]", run) else [run])
        )
        return " ".join(word for word in words if word not in _PARTICLES)

    return _PIECE.sub(split, text)


def _is_acronym(word: str) -> bool:
    """WHO and IT are meant, but AND and OR are a habit from other search boxes."""
    return word.isupper() and word not in ("AND", "OR", "I", "A")
