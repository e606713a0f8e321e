"""Choosing among a document's stated title, its subject and its headings."""

import re
from itertools import islice

from openkbd.prepare.metadata import Fields, fields
from openkbd.prepare.metadata.letter import Letter
from openkbd.prepare.metadata.opening import Kind, Line
from openkbd.text.genres import is_recurring, names_genre
from openkbd.text.markdown import find_outside_code

_SECTION_WORDS = 3  # a longer heading that opens a note is taken for its title
_CLOSING = "(?i:summary|conclusions?|references|see also|notes)$"


def choose_title(
    title: str,
    lines: list[Line],
    properties: Fields,
    letter: Letter,
    date: str | None,
    *,
    is_note: bool,
) -> str:
    """For a document with no field for its title. An empty result leaves it to the compiler.

    `title` is the converter's, and `lines` are those of the opening that are no fields.
    """
    heading, subject = _heading(lines), fields.subject(properties)
    is_letter = letter.has_salutation or fields.is_addressed(properties)
    if subject and (is_letter or not (title or is_note or heading.level)):
        title = subject
    title = title or letter.subject
    if numbered := with_number(title or heading.text, properties, is_stated=False):
        return numbered
    shown = title or (heading.text if heading.level or not is_note else "")
    is_bare = shown and not (names_genre(shown) or re.search(r"\d", shown))
    if is_bare and date and fields.is_attended(properties):  # minutes under their body's name
        return f"{shown} ({date})"
    if title or is_note:
        return title
    if names_genre(heading.text):
        return heading.text
    is_letterhead = letter.has_salutation and heading.text and not re.search(r"\d{4}", heading.text)
    return f"{heading.text} ({date})" if is_letterhead and date else ""


def with_number(title: str, properties: Fields, *, is_stated: bool) -> str | None:
    """Return the title with the document's own number, if it needs that."""
    genre, number = fields.own_number(properties) or ("", "")
    if not number or number in title:
        return None
    if is_recurring(title):
        return f"{title} {number}"
    if is_stated or not genre:
        return None
    return f"{genre.capitalize()} {number}: {title}".removesuffix(": ")


def is_untitled(lines: list[Line], rest: list[Line], markdown: str, *, is_note: bool) -> bool:
    """A note's first line is no title, nor is a field, nor the first of several sections.

    `rest` has the lines that are no fields.
    """
    if not lines or any(line.level == 1 or line.raw.startswith("<") for line in rest):
        return False
    if not (rest and (rest[0].level or rest[0].is_bold)):
        return is_note or lines[0] not in rest
    if not (is_note and rest[0].level) or len(rest[0].text.split()) > _SECTION_WORDS:
        return False
    peers = re.compile(rf"^#{{{rest[0].level}}} (?!{_CLOSING})", re.MULTILINE)
    return any(islice(find_outside_code(peers, markdown), 1, None))


def _heading(lines: list[Line]) -> Line:
    """An invoice's or a meeting's own heading may stand below a letterhead."""
    short = [line for line in lines[:30] if line.kind is Kind.TEXT and len(line.text) < 100]
    headings = [line for line in short if line.level]
    above = short[: short.index(headings[0])] if headings else short
    named = (line for line in above if ":" not in line.text and is_recurring(line.text))
    return next(named, None) or next(iter(headings + short), Line(Kind.TEXT, 0, 0, "", ""))
