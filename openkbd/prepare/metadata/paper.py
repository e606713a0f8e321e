"""A paper's first page: its title, its authors, its date and its identifiers."""

import itertools
import re
from typing import NamedTuple

from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.bylines import MARK, Bylines, letters
from openkbd.prepare.metadata.opening import Kind, Line
from openkbd.text.dates import find_date

_BODY = re.compile(
    r"[\W\dI]{0,6}(?:abstract|introduction|key ?words|zusammenfassung|résumé|resumen)\b", re.I
)
_SCHOLARLY = re.compile(
    r"^[#*\d. ]{0,10}(?:abstract|references|bibliography|literatur\w*)\b", re.I | re.M
)
_CITATION, _LEAST_CITATIONS = re.compile(r"\[\d{1,3}\\?\]"), 8
_ACADEMY = re.compile(r"\bUniversit|\bInstitut")
_SECTION = re.compile(r"^[#*\d. ]{0,10}(?:introduction|einleitung)\b", re.I | re.M)
_JOURNAL = re.compile(r"(?:\w+ ){0,2}(?:journal|proceedings|transactions) o[fn] ", re.IGNORECASE)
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
    if not (_ARXIV.search(page) or _is_scholarly(markdown, front)):
        return None
    bylines = Bylines(markdown, printed)
    at = _title_line(front, bylines)
    title = "" if at is None else " ".join(MARK.sub("", front[at].text).split())
    below = front[(at or 0) + 1 :]
    authors = bylines.names(itertools.takewhile(lambda line: line.kind is not Kind.PROSE, below))
    if at is not None and not (authors and front[at].level):
        title, joined = bylines.split_off(title)
        authors = joined + authors
    if at is not None and not authors:  # layout may have put them elsewhere
        authors = bylines.names(front[:at][-1:]) or bylines.printed_below(title)
    if stated and letters(stated).startswith(letters(title)):  # with better capitals, or whole
        title = stated
    return Paper(title, authors, _date(front, page), _identifiers(page))


def _is_scholarly(markdown: str, front: list[Line]) -> bool:
    citations = itertools.islice(_CITATION.finditer(markdown), _LEAST_CITATIONS - 1, None)
    has_affiliation = any(_ACADEMY.search(line.text) for line in front if len(line.text) < 200)
    is_sectioned = bool(_SECTION.search(markdown, 0, 20_000))
    return bool(_SCHOLARLY.search(markdown) or any(citations) or (has_affiliation and is_sectioned))


def _title_line(front: list[Line], bylines: Bylines) -> int | None:
    """It is the main heading, unless that is the journal's; or else it stands above the names."""
    headings = [number for number, line in enumerate(front) if line.level]
    if (main := next((n for n in headings if front[n].level == 1), None)) is not None:
        later = [n for n in headings if n > main and len(front[n].text.split()) > 3]
        return later[0] if later and _JOURNAL.match(front[main].text) else main
    for number, (line, below) in enumerate(itertools.pairwise(front[:15])):
        if line.kind is Kind.TEXT and len(line.text.split()) > 3 and bylines.names([below]):
            return number
    return None


def _date(front: list[Line], page: str) -> str | None:
    """Only a month in words counts, since a report's number may look like a date."""
    for line in front:
        is_apt = line.kind is not Kind.PROSE and line.level != 1 and not _HISTORY.search(line.text)
        found = find_date(line.text) if is_apt else None
        if found and letters(line.text[found.start : found.end]):
            return found.date
    return notice[1] if (notice := _COPYRIGHT.search(page)) else None


def _identifiers(page: str) -> Fields:
    own = _REFERENCES.split(page, 1)[0]
    dois = {doi.replace("\\", "") for doi in _DOI.findall(own)}
    found: Fields = {"doi": dois.pop()} if len(dois) == 1 else {}
    return found | ({"arxiv": stamp[1]} if (stamp := _ARXIV.search(own)) else {})
