"""The minutes of a meeting."""

import re

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.business.amounts import MONEY
from openkbd.prepare.embedded.business.rows import Row, label_of, read_rows, words_of
from openkbd.prepare.embedded.business.wording import composed, wording
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.evidence import as_description
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.text.shorten import shorten

_NAME_CHARS = 80
_TOPIC_CHARS = 60
_DECISION_CHARS = 100
_AGENDA_CHARS = 5000
_ATTENDANCE = DOCUMENTS["attendance"]
_OTHER_MEETINGS = frozenset(("next", "previous", "last", "nächste", "letzte", "letzten"))
_AGENDA = re.compile(r"(?im)^[#* ]*(?:agenda|tagesordnung\w*|ordre du jour)[*: ]*$")
_LISTED = re.compile(r"^(?:\d{1,2}[.)]|[-*+]) .*", re.MULTILINE)
_ROUTINE = tuple(DOCUMENTS["routine"] | DOCUMENTS["minutes"] | _ATTENDANCE)
_ITEM = re.compile(r"(?:(?:TOP|Item) ?\d+[.:)]?|\d+(?:\.\d+)*[.)]|[IVX]+\.) +")
_NUMBERED = re.compile(r"^\d{1,2}[.)] .*", re.MULTILINE)
_DECIDES = re.compile(
    r"(?i)\b(?:agreed|resolved|decided|approved|voted|beschl[oi]|genehmigt|bewilligt)"
)
_MINUTES_OF = re.compile(
    r"(?<!\d )(?:minutes of|meeting minutes|protokoll (?:der|zur|vom))|niederschr"
)


def describe_minutes(converted: Converted, document: Document, opening: list[Row]) -> str:
    """It takes two signs: a name such as "Board meeting", an agenda, or who was there."""
    lines = [document.title, *(row.text for row in opening[:4])]
    lines = [line for line in dict.fromkeys(lines) if line and not _is_remark(line)]
    name = next((line for line in lines if _holds(line, "minutes") or _holds(line, "meetings")), "")
    labels = [*(label_of(row.cells[0]) for row in opening), *converted.properties]
    signs = (
        name,
        _MINUTES_OF.search(name.lower()),
        not _ATTENDANCE.isdisjoint(labels),
        _AGENDA.search(converted.markdown, 0, _AGENDA_CHARS),
    )
    if not lines or sum(map(bool, signs)) < 2:
        return ""
    titles, words = lines[: lines.index(name or lines[0]) + 1], wording(document.language.code)
    if len(name.split()) < 4 and name != lines[0]:  # the line above says whose they are
        name = f"{lines[0]}, {name or words.meeting}"
    head = shorten(name, _NAME_CHARS)
    if converted.date and converted.date[:4] not in head:
        head += f", {converted.date}"
    own = [s.text for s in document.sentences if s.is_whole and not s.leans]
    decisions = [text for text in own if _DECIDES.search(text) and not _holds(text, "minutes")]
    costly = [text for text in decisions if MONEY.search(text) and len(text) <= _DECISION_CHARS]
    if topics := _topics(converted.markdown, titles):
        return composed(head, "; ".join(topics), next(iter(costly), ""))
    return composed(head, next(iter(costly + decisions + own), ""))


def _is_remark(line: str) -> bool:
    is_sentence = line.endswith(".") and len(line.split()) > 5
    return is_sentence or not _OTHER_MEETINGS.isdisjoint(words_of(line))


def _holds(text: str, section: str) -> bool:
    words = f" {' '.join(words_of(text))} "
    return any(f" {name.replace('-', ' ')} " in words for name in DOCUMENTS[section])


def _topics(markdown: str, titles: list[str]) -> list[str]:
    """Return the agenda, or else the headings, or the numbered items if those tell more."""
    if agenda := _AGENDA.search(markdown, 0, _AGENDA_CHARS):
        section = markdown[agenda.end() :].partition("\n#")[0]
        if len(listed := _unusual(read_rows("\n".join(_LISTED.findall(section))))) > 1:
            return listed
    rows = [row for row in read_rows(markdown) if row.text not in titles]
    headings = _unusual([row for row in rows if row.kind == "Heading" or _ITEM.match(row.text)])
    items = _unusual(read_rows("\n".join(_NUMBERED.findall(markdown))))
    return items if len(headings) < min(3, len(items)) else headings


def _unusual(rows: list[Row]) -> list[str]:
    """Leave out the items that any meeting has."""
    return [
        as_description(text.rstrip(".: "), _TOPIC_CHARS)
        for text in dict.fromkeys(_ITEM.sub("", row.text, count=1) for row in rows)
        if (words := " ".join(words_of(text))) and not words.startswith(_ROUTINE)
    ]
