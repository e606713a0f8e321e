"""Whether a document's opening names the whole of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.words import ENGLISH
from openkbd.text.runs import RAISED

MAX_TITLE_CHARS = 150
NOTE_MARK = rf"(?:[{RAISED}][{RAISED},]{{0,9}}+|\^\([^()]{{1,9}}\))"
STOP = re.compile(rf"[.!?。！？؟।][\"'”’»)」]*{NOTE_MARK}?$")

_DIVISION = r"(?:chapter|part|page|slide|section|sheet|feuil|hoja|tabelle)"
_NUMBERING = re.compile(rf"(?:{_DIVISION} ?(?:\d+|[ivxl]+|one)?\b|[a-z]{{1,3}}\.(?= ))?[\d\W]*")
_FIRST = re.compile(rf"({_DIVISION} |)([1i]|one)(?:\.0)?(?=[.:)]? )")
_SECOND = {"1": "2", "i": "ii", "one": "two"}
_CAPTION = re.compile(r"(?:fig(?:ure|\.)|table|listing) \d", re.IGNORECASE)


class Passage(NamedTuple):
    kind: Kind
    text: str
    place: str
    stressed: list[tuple[int, int]]


def find_title(passages: Sequence[Passage]) -> str:
    """Return the heading that opens the document, or a first line that serves as one."""
    for passage in passages[:5]:
        text = passage.text
        is_only_bold = bool(passage.stressed) and (text[0].islower() or _CAPTION.match(text))
        if passage.kind is Kind.HEADING and not is_only_bold:
            return "" if is_generic(text) or _has_sequel(text, passages) else text
        if len(text) > MAX_TITLE_CHARS or STOP.search(text):
            break
    if len(passages) < 2 or passages[0].kind is not Kind.PROSE:
        return ""
    line = passages[0].text
    starts_well = line[0].isalnum() and not line.split()[0].islower()
    ends_well = line[-1] not in ",:;" and not STOP.search(line)
    is_title = starts_well and ends_well and len(line) <= MAX_TITLE_CHARS
    return line if is_title and not is_generic(line) else ""


def is_generic(heading: str) -> bool:
    """Tell "2. Background" and "Sheet1", which any document may have, from a title."""
    words = section_name(heading)
    return words in ENGLISH["sections"] or not (words or heading[0].isdigit())


def section_name(heading: str) -> str:
    return _NUMBERING.sub("", heading.lower(), count=1).rstrip(".:")


def _has_sequel(heading: str, passages: Sequence[Passage]) -> bool:
    """A document may be called "Part 1: Tides", but not if it holds "Part 2" too."""
    first = _FIRST.match(heading.lower())
    if first is None:
        return False
    second = re.compile(rf"{first[1]}{_SECOND[first[2]]}(?:\.0)?[.:)]? ", re.IGNORECASE)
    return any(p.kind is Kind.HEADING and second.match(p.text) for p in passages)
