"""A page as the browser shows it: one part, with its links and its headings."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.commands.read import Page, Unreadable
from openkbd.kb.layout import Layout
from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.resolve import bare
from openkbd.search import browse
from openkbd.search.index.access import consult
from openkbd.search.linking import Resolver
from openkbd.text import markdown
from openkbd.text.anchors import BLOCK_ID, FOOTNOTE, anchors, heading_anchor
from openkbd.text.locate import letters, locate
from openkbd.text.markdown import Link

MOST_HEADINGS = 300
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)[^\[\]\n]{1,200}\]: *\S+(?: +[\"'(].*)?$", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^\|.{0,5000}\n\|[-:| ]+\n", re.MULTILINE)
_NO_HEAD = re.compile(r"\A(?:\| )+\|\n(?:\|-)+\|\n")


class Heading(NamedTuple):
    level: int
    text: str
    part: int
    anchor: str


class PageView(Page, frozen=True):
    title: str
    linked: dict[str, str]  # the title of each page that this part links to, in its order
    leads: dict[Link, str]  # the page that each of its links leads to, by the bare link
    headings: list[Heading]  # of all parts, as are the next
    footnotes: set[str]  # their labels


class _Reading(NamedTuple):
    part: int
    parts: int
    text: str
    headings: list[Heading]
    footnotes: set[str]


def view_page(
    layout: Layout,
    page: str,
    part: int,
    *,
    size: int,
    most_backlinks: int,
    anchor: str = "",
    quote: str = "",
) -> PageView | None:
    """Return the part with that anchor or quote, or else that number, or else the last."""
    if (read := _read(layout, page, size, part, anchor, quote)) is None:
        return None
    links = [(bare(link), page) for link in markdown.links(read.text)]

    def view(db: sqlite3.Connection) -> PageView:
        resolver = Resolver(layout, db)
        leads = {link: to for (link, _), to in resolver.pages(dict.fromkeys(links)).items()}
        titles = browse.titles(db, [page, *leads.values()])
        title = titles.pop(page, "") or markdown.title(markdown.blocks(read.text)) or page
        linking = resolver.backlinks(page, most_backlinks, None)
        return PageView(f"{page}.md", *read[:3], linking, title, titles, leads, *read[3:])

    return consult(layout, view)


def headings_of(layout: Layout, page: str, size: int) -> list[Heading]:
    return read.headings if (read := _read(layout, page, size, 1, "", "")) else []


def _read(
    layout: Layout, page: str, size: int, number: int, anchor: str, quote: str
) -> _Reading | None:
    if (found := WikiFiles(layout).stream(page)) is None:
        return None
    headings: list[Heading] = []
    definitions: list[str] = []
    footnotes: set[str] = set()
    best, wanted, total = (-1.0, 0), "", 0
    try:
        for total, part in enumerate(_parts(markdown.body_of(found.chunks), size), 1):
            if len(headings) < MOST_HEADINGS:
                headings += _headings(part, total)
            definitions += _DEFINITION.findall(part)
            footnotes.update(FOOTNOTE.findall(part))
            fit = float(bool(anchor) and anchor in anchors(part))
            if quote and best[0] < 1:
                text = " ".join(block.text_with_struck("") for block in markdown.blocks(part))
                fit = match.share if (match := locate(letters(quote), letters(text))) else fit
            if fit > best[0] or (not fit and not best[0] and total <= number):
                best, wanted = (fit, total), part
    except OSError as error:
        raise Unreadable(f"{page}.md", error) from error
    if total > 1 and definitions:  # at the start, since the part may end inside code
        wanted = "\n".join(definitions) + "\n\n" + wanted
    return _Reading(best[1], total, wanted, headings[:MOST_HEADINGS], footnotes)


def _parts(chunks: Iterator[str], size: int) -> Iterator[str]:
    """A table that goes on gets its head again."""
    head = ""
    for _, part in markdown.pieces(chunks, size):
        if (blank := _NO_HEAD.match(part)) and head:
            part = head + part[blank.end() :]
        head = (_TABLE_HEAD.findall(part) or [head])[-1]
        yield part


def _headings(part: str, number: int) -> Iterator[Heading]:
    seen: Counter[str] = Counter()
    for block in markdown.blocks(part):
        if block.level:
            name = heading_anchor(text := BLOCK_ID.sub("", block.text))
            yield Heading(block.level, text, number, f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
