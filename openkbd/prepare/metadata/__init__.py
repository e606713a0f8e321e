"""What a document says about itself: its title, date, authors, tags and properties.

Stated fields count first, then what its opening shows, then the properties of its file.
"""

import re

from msgspec.structs import replace

from openkbd.kb.digest import Converted
from openkbd.prepare.metadata import fields, files, header, letter, paper
from openkbd.prepare.metadata.fields import Fields
from openkbd.prepare.metadata.opening import Kind, Line, read_opening
from openkbd.text.dates import is_day_first
from openkbd.text.genres import is_recurring, names_genre
from openkbd.text.markdown import find_outside_code

__all__ = ["Fields", "Stated", "describe"]

_WITHOUT_OPENING = ("csv", "json", "mail", "msg", "subtitles")
# As in Obsidian, but for a colour such as #00ff7f.
_TAG = re.compile(r"#(?<!\S#)(?!(?=[a-fA-F]*\d)[\da-fA-F]{6}\b)(\d*+[^\W\d][\w/-]{0,80}+)")


class Stated:
    """What a converter finds beside the text, as it is written there."""

    def __init__(self) -> None:
        self.fields: Fields = {}  # of front matter, or of a message
        self.file: Fields = {}  # the file's properties, which a template or a program may have set
        self.printed = ""  # a PDF's first page, with its line breaks


def describe(converted: Converted, format: str, stated: Stated) -> Converted:
    """Return it with its metadata, and with its header block as a list."""
    text = converted.markdown
    lines = [] if format in _WITHOUT_OPENING else read_opening(text)
    block = header.read_header(lines)
    day_first = is_day_first(text[: lines[-1].end]) if lines else None
    said = fields.interpret(stated.fields, block.fields, day_first=day_first)
    rest = [line for line in lines if line not in block.lines]
    title, properties = converted.title, said.properties
    as_letter = letter.read_letter(rest, text, day_first)
    as_paper = None
    if format == "pdf" and not as_letter.has_salutation and not fields.own_number(properties):
        as_paper = paper.read_paper(lines, text, stated.printed, title)
    if as_paper:
        title, properties = as_paper.title or title, as_paper.identifiers | properties
    of_file = files.believed(stated.file, format, title=converted.title)
    properties |= {key: value for key, value in of_file.properties.items() if key not in properties}
    date = said.date or of_file.date or as_letter.date or (as_paper.date if as_paper else None)

    heading = _heading(rest)
    subject = fields.subject(properties)
    is_letter = as_letter.has_salutation or fields.is_addressed(properties)
    if said.title:
        title = title if fields.has_title(stated.fields) else said.title
    elif subject and (is_letter or not (title or format == "markdown" or heading.level)):
        title = subject
    elif as_letter.subject and not title:
        title = as_letter.subject
    shown = title or heading.text
    if numbered := _numbered(shown, properties, is_stated=bool(said.title)):
        title = numbered
    elif not title and heading.text and (names_genre(shown) and format != "markdown"):
        title = shown
    elif not title and as_letter.has_salutation and date and format != "markdown":
        title = f"{shown} ({date})" if shown and not re.search(r"\d{4}", shown) else ""

    tags = [*(said.tags or of_file.tags), *(_inline_tags(text) if format == "markdown" else ())]
    authors = said.authors or (as_paper.authors if as_paper else as_letter.authors)
    return replace(
        converted,
        markdown=block.as_list(text),
        title=title,
        is_untitled=not title and _is_untitled(lines, rest, format),
        date=date,
        created=None if as_paper else of_file.created,
        authors=fields.bounded(authors or of_file.authors),
        tags=fields.bounded(tags),
        properties=properties,
    )


def _heading(lines: list[Line]) -> Line:
    """An invoice's or a meeting's own heading may stand below a letterhead."""
    short = [line for line in lines if line.kind is Kind.TEXT and len(line.text) < 100]
    headings = [line for line in short if line.level]
    if headings and headings[0].level == 1 and names_genre(headings[0].text):
        return headings[0]
    named = [line for line in short[:15] if is_recurring(line.text) and ":" not in line.text]
    named = [line for line in named if not headings or line.start <= headings[0].start]
    return next(iter(named + headings + short[:1]), Line(Kind.TEXT, 0, 0, "", ""))


def _numbered(title: str, properties: Fields, *, is_stated: bool) -> str | None:
    """Return the title with the document's own number, if it needs that."""
    genre, number = fields.own_number(properties) or ("", "")
    if not number or number in title:
        return None
    if is_recurring(title):
        return f"{title} {number}"
    if is_stated or not genre:
        return None
    return f"{genre.capitalize()} {number}: {title}".removesuffix(": ")


def _is_untitled(lines: list[Line], rest: list[Line], format: str) -> bool:
    """A note's first line is no title, and neither is a field or a later section's heading."""
    if not lines or any(line.level == 1 or line.raw.startswith("<") for line in rest):
        return False
    is_headed = bool(rest) and bool(rest[0].level or rest[0].is_bold)
    return not is_headed and (format == "markdown" or lines[0] not in rest)


def _inline_tags(text: str) -> list[str]:
    if not _TAG.search(text):
        return []
    found = zip(range(10_000), find_outside_code(_TAG, text), strict=False)
    return [tag[1].rstrip("/-") for _, tag in found if not _is_indented_code(text, tag.start())]


def _is_indented_code(text: str, position: int) -> bool:
    return text.endswith(("\n    ", "\n\t", "        "), 0, position)
