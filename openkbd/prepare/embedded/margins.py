"""What stands around a document's own prose: fields, labels, comments, headers and footers."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.title import Passage, section_name
from openkbd.prepare.embedded.words import DOCUMENTS

_HEADER_PASSAGES = 30
# Of what follows the converters' labels, only a speaker's notes and a callout are the text.
_LABEL = re.compile(
    r"(?P<own>Speaker's notes:|\[![\w-]{1,30}\][+-]?)"
    r"|(?P<running>Page (?:head|foot)er:|Slide master:)"
    r"|(?P<comment>Comment(?: by [^:]{1,100})?:)|Note by [^:]{1,100}:|\(embedded object[^()]*\)"
)
_FIELD = re.compile(r"([^\W\d][\w -]{0,40}?) ?:(?: |$)")
_RUN_IN = re.compile(r"([\w;]{2,20}(?: [Ss]ummary)?)(?: ?[.:：—–] ?| ?-+ ?| )(?=[^\W\da-z])")
_LINE_CHARS, _ENTRY_CHARS = 160, 500
_NO_DIGITS = str.maketrans("", "", "0123456789 ")
_PUBLICATION = re.compile(
    r"\b(?:(?i:vol\.|pp\.) ?\d|Proc(?:eedings of|\. )|PROCEEDINGS OF)"
    r"|\d \((?:19|20)\d\d\),? \d+[-–]\d"
)


def is_abstract(heading: str) -> bool:
    return len(heading) < 40 and section_name(heading) in DOCUMENTS["abstracts"]


def without_remarks(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Take off the converters' labels, and set aside what they say is not the text."""
    remark_on: str | None = None  # a remark of several paragraphs runs to the end of its page
    for passage in passages:
        if not (label := _LABEL.match(passage.text)):
            yield passage._replace(kind=Kind.ASIDE) if passage.place == remark_on else passage
            continue
        is_long = label["running"] or (label["comment"] and passage.place.startswith("page "))
        remark_on = passage.place if is_long else None
        if (passage := _after(passage, label.end())).text:
            yield passage if label["own"] else passage._replace(kind=Kind.ASIDE)


def without_imprints(passages: list[Passage]) -> list[Passage]:
    """Leave out citations that stand alone, and the repeats of a line that runs over pages."""
    pages: dict[str, set[str]] = defaultdict(set)
    kept = []
    for passage in passages:
        text = passage.text
        if passage.kind is Kind.PROSE and len(text) < _ENTRY_CHARS:
            if len(text) < _LINE_CHARS and passage.place.startswith("page "):
                seen = pages[text.translate(_NO_DIGITS)]
                seen.add(passage.place)
                if len(seen) > 1 and (text[0].isdigit() or text[-1] != "." or len(seen) > 2):
                    continue
            if any(map(str.isdigit, text[-40:])) and _PUBLICATION.search(text):
                words = [word for word in text.split() if len(word) > 3]
                if 2 * sum(word.islower() for word in words) < len(words) + 2:
                    continue
        kept.append(passage)
    return kept or passages


def with_margins(passages: Iterable[Passage], keys: Container[str]) -> Iterator[Passage]:
    """Mark fields, also those that have one of `keys`, and give a run-in abstract its heading."""
    for number, passage in enumerate(passages):
        if passage.kind is Kind.PROSE:
            is_early = number < _HEADER_PASSAGES
            if is_early and (label := _RUN_IN.match(passage.text)) and is_abstract(label[1]):
                yield Passage(Kind.HEADING, label[1], passage.place, [])
                passage = _after(passage, label.end())
            elif ":" in passage.text[:45] and (field := _FIELD.match(passage.text)):
                key = field[1].lower()
                if key in DOCUMENTS["fields"] or (is_early and key in keys):
                    passage = passage._replace(kind=Kind.MARGIN)
        yield passage


def _after(passage: Passage, start: int) -> Passage:
    start += passage.text[start : start + 1] == " "
    stressed = [(i - start, j - start) for i, j in passage.stressed if i >= start]
    return passage._replace(text=passage.text[start:], stressed=stressed)
