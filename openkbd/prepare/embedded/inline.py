"""A block's runs as plain text. Code and formulas stand in backticks, and struck text goes."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from openkbd.text.runs import (
    CITATION,
    CODE,
    FOOTNOTE,
    FORMULA,
    IMAGE,
    LINK,
    MATH,
    SHORTCUT,
    STRESS,
    STRUCK,
    TAG,
    Run,
)

_INVISIBLE = re.compile(  # first a terminal's escape
    r"\x1b\[[\d;]{0,30}[A-Za-z]"
    r"|[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff]"
)
# A citation's numbers. Brackets that touch a name are an index.
CITED = re.compile(r"(?<![\w\[\]])(?:\[[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,20}\])++(?!\])")
# A transcript's stage directions, and markup that the parser took for text.
_LEFT_OVER = re.compile(
    r"""(?=[\[({*`])(?:
        (?<=\S)\[\^[\w-]{1,40}+\]
      | [\[(](?i:applause|laughter|laughs|inaudible|crosstalk)\.?[\])]
      | (?<![\w\[\]])\[([^\[\]]{2,500}+)(?<!\d)\]\[[^\[\]]{0,100}+\]
      | (?<!\d)\*\*([^*]{1,400}+)\*\*(?![a-z\d])
      | \{\#[\w-]{1,100}\} | (?<!\S)`++(?!\S) )""",
    re.VERBOSE,
)
_GAP = re.compile(r"</?(?:br|p|div|li|td|th|tr|h\d)\b", re.IGNORECASE)
_TYPE = re.compile(r"<[A-Z]\w*>")  # as in Vec<T>
_GAP_BEFORE_STOP = re.compile(r" (?=[.,](?: |$))")
STRESS_MARK = "\x01"  # brackets emphasis until the text has its final length


class Plain(NamedTuple):
    text: str
    stressed: list[tuple[int, int]]  # the spans that were in italics or bold


def lines(runs: Iterable[Run]) -> Iterator[tuple[str, int]]:
    """Yield each line or cell, and how many of its characters are in links."""
    line: list[str] = []
    linked = 0
    for text, marks in runs:
        if text == "\n" and not marks:
            yield "".join(line).strip(), linked
            line, linked = [], 0
            continue
        if marks & (IMAGE | FOOTNOTE | STRUCK) or (marks & CITATION and not CITED.match(text)):
            continue
        text = f"[{text}]" if marks & SHORTCUT and text.isdigit() else visible(text)
        if marks & TAG:
            text = " " if _GAP.match(text) else text if _TYPE.fullmatch(text) else ""
        elif marks & (CODE | MATH):
            text = text.replace("`", "").strip()
            if text and (marks & MATH or not FORMULA.fullmatch(text)):  # or it would become one
                text = f"`{text}`"
        else:
            text = _LEFT_OVER.sub(lambda found: found[1] or found[2] or "", text).replace("`", "'")
        linked += len(text) if marks & LINK else 0
        line.append(STRESS_MARK + text + STRESS_MARK if marks & STRESS else text)
    yield "".join(line).strip(), linked


def visible(text: str) -> str:
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def finish(text: str) -> Plain:
    text = text.replace(STRESS_MARK * 2, "").replace("``", "")  # spans that touch are one
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    if " ." in text or " ," in text:
        text = _GAP_BEFORE_STOP.sub("", text)
    if STRESS_MARK not in text:
        return Plain(text.strip(), [])
    parts = text.strip().split(STRESS_MARK)
    edges = list(accumulate(map(len, parts)))
    return Plain("".join(parts).rstrip(), list(zip(edges[::2], edges[1::2], strict=False)))
