"""A paper's first page: its title, its authors, its date and its identifiers."""

import itertools
import re
from typing import NamedTuple

from openkbd.prepare.metadata.bylines import MARK, Bylines, letters
from openkbd.prepare.metadata.fields import Fields
from openkbd.prepare.metadata.opening import Kind, Line
from openkbd.text.dates import find_date

_BODY = re.compile(
    r"[\W\dI]{0,6}(?:abstract|introduction|key ?words|zusammenfassung|résumé|resumen)\b", re.I
)
_SCHOLARLY = re.compile(
    r"^[#*\d. ]{0,10}(?:abstract|references|bibliography|literatur\w*)\b", re.I | re.M
)
_PAGE = re.compile(r"<!-- page \d+ -->")
_REFERENCES = re.compile(r"^[#*\d. ]{0,10}(?:references|bibliography)\b", re.I | re.M)
_DOI = re.compile(r"\bdoi(?:\.org/|[: ]{1,3})(10\.\d{4,9}/[^\s<>\]]*[^\s<>\].,;)*])", re.IGNORECASE)
# The archive's stamp in the margin. A citation has no version before its subject.
_ARXIV = re.compile(r"arXiv:(\d{4}\.\d{4,5}|[a-z.A-Z-]+/\d{7})v\d+ +\\?\[")
_COPYRIGHT = re.compile(r"(?:©|\bCopyright\b)[ (c)©]{0,6}((?:19|20)\d\d)\b")
_HISTORY = re.compile(r"received|revised|accepted|download|accessed", re.IGNORECASE)


class Paper(NamedTuple):
    title: str
    authors: list[str]
    date: str | None
    identifiers: Fields


def read_paper(lines: list[Line], markdown: str, printed: str, stated: str) -> Paper | None:
    """Return None if it is no paper. `stated` is the title in the file's properties."""
    page = "".join(_PAGE.split(markdown[:20_000], 2)[:2])
    front = list(itertools.takewhile(lambda line: not _BODY.match(line.text), lines))
    bylines = Bylines(markdown, printed)
    if not (_SCHOLARLY.search(markdown) or _ARXIV.search(page)):
        return None
    at = next((n for n, line in enumerate(front) if line.level == 1), None)
    title = "" if at is None else " ".join(MARK.sub("", front[at].text).split())
    below = front if at is None else front[at + 1 :]
    below = list(itertools.takewhile(lambda line: line.kind is not Kind.PROSE, below))
    if at is None and below:
        below = below[1:]
    authors = bylines.names(below)
    if not authors and title:
        title, authors = bylines.split_off(title)
    if not authors and at:
        authors = bylines.names(front[at - 1 : at])
    if stated and letters(stated).startswith(letters(title)):  # with better capitals, or whole
        title = stated
    return Paper(title, authors, _date(front, page), _identifiers(page))


def _date(front: list[Line], page: str) -> str | None:
    for line in front:
        is_apt = line.kind is not Kind.PROSE and line.level != 1 and not _HISTORY.search(line.text)
        if (
            is_apt
            and (found := find_date(line.text))
            and re.search("[A-Z]", line.text[found.start : found.end])
        ):
            return found.date
    return notice[1] if (notice := _COPYRIGHT.search(page)) else None


def _identifiers(page: str) -> Fields:
    own = _REFERENCES.split(page, 1)[0]
    dois = {doi.replace("\\", "") for doi in _DOI.findall(own)}
    found: Fields = {"doi": dois.pop()} if len(dois) == 1 else {}
    return found | ({"arxiv": stamp[1]} if (stamp := _ARXIV.search(own)) else {})
