"""Stated fields count first, then what the opening shows, then the properties of the file."""

import re
from itertools import islice

from msgspec.structs import replace

from openkbd.kb.digest import Converted
from openkbd.prepare.metadata import Stated, fields, files
from openkbd.prepare.metadata.header import read_header
from openkbd.prepare.metadata.letter import read_letter
from openkbd.prepare.metadata.opening import read_opening
from openkbd.prepare.metadata.titles import choose_title, is_untitled, with_number
from openkbd.text.dates import is_day_first
from openkbd.text.markdown import find_outside_code

_WITHOUT_OPENING = ("csv", "json", "mail", "msg", "subtitles")
# As in Obsidian, but for a colour such as #00ff7f, a link's address, and indented code.
_TAG = re.compile(
    r"""\# (?<!\S\#) (?<!\]:\ \#) (?<!\ {4}\#) (?<!\t\#) (?!(?=[a-fA-F]*\d)[\da-fA-F]{6}\b)
        (\d{0,20}+[^\W\d][\w/-]{0,80}+)""",
    re.VERBOSE,
)
_MOST_TAGS = 10_000  # that are looked at


def describe(converted: Converted, format: str, stated: Stated) -> Converted:
    """Return it with its metadata, and with its header block as a list."""
    text, title, is_note = converted.markdown, converted.title, format == "markdown"
    lines = [] if format in _WITHOUT_OPENING else read_opening(text)
    header = read_header(lines)
    rest = [line for line in lines if line not in header.lines] if header.lines else lines
    day_first = is_day_first(text[: lines[-1].end]) if lines else None
    said = fields.interpret(stated.fields, header.fields, day_first=day_first)
    letter = read_letter(rest, text, day_first)
    of_file = files.believed(stated.file, format, title=title, text=text)
    date, authors = said.date or of_file.date or letter.date, said.authors
    properties, created = said.properties, of_file.created
    if format == "pdf" and not (letter.has_salutation or fields.own_number(properties)):
        from openkbd.prepare.metadata.paper import read_paper

        if paper := read_paper(lines, text, stated.printed, title):
            title, date, authors = (
                paper.title or title,
                date or paper.date,
                authors or paper.authors,
            )
            properties, created = properties | paper.identifiers, None  # its file is often younger
    properties |= {key: value for key, value in of_file.properties.items() if key not in properties}
    if said.title:
        title = title if "title" in stated.fields and title else said.title  # without its markup
        title = with_number(title, properties, is_stated=True) or title
    else:
        title = choose_title(title, rest, properties, letter, date, is_note=is_note)
    tags = [*(said.tags or of_file.tags), *(_inline_tags(text) if is_note else ())]
    return replace(
        converted,
        markdown=header.as_list(text),
        title=title,
        is_untitled=not title and is_untitled(lines, rest, text, is_note=is_note),
        date=date,
        created=created,
        authors=fields.bounded(authors or letter.authors or of_file.authors),
        tags=fields.bounded(tags),
        properties=properties,
    )


def _inline_tags(text: str) -> list[str]:
    if not _TAG.search(text):
        return []
    return [tag[1].rstrip("/-") for tag in islice(find_outside_code(_TAG, text), _MOST_TAGS)]
