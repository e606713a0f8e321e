"""What each page can be found by.

Generated pages mostly quote the sources. A sentence is indexed once, in its source, so that one
document does not fill the results with its echoes.
"""

import posixpath
import re

from openkbd.kb.shelf import Shelf
from openkbd.search.index.tables import Content
from openkbd.search.words import terms
from openkbd.wiki.index import INDEX
from openkbd.wiki.markup import heading, link_targets, plain, without_front_matter
from openkbd.wiki.pages import EVIDENCE_HEADING

_BLOCK = re.compile(r"(<!-- openkbd:begin[^>]*>)(.*)(<!-- openkbd:end -->)", re.DOTALL)
_SUMMARY_FRAME = re.compile(r"\n## .*|\nFull text: \[\[.*| \*\(page \d+\)\*")
_TITLE_LINE = re.compile(r"\A\s*(?:<!--[^>]*>\s*)?# .*")


def is_indexed(page: str) -> bool:
    return page not in ("log", "AGENTS") and page.partition("/")[0] != INDEX


def unit_of(page: str) -> str:
    """A source and its summary are read together, since each depends on the other."""
    return f"sources/{page.removeprefix('summaries/')}" if page.startswith("summaries/") else page


def read_unit(shelf: Shelf, unit: str) -> dict[str, Content | None]:
    if not unit.startswith("sources/"):
        return {unit: _read(shelf, unit)}
    summary_page = f"summaries/{unit.removeprefix('sources/')}"
    summary = _read(shelf, summary_page)
    source = _read(shelf, unit, summary.title if summary else None)
    if source and summary:
        said = set(terms(f"{source.title} {source.text}"))
        if said.issuperset(terms(summary.text or "")):
            summary = summary._replace(text=None)
    return {unit: source, summary_page: summary}


def _read(shelf: Shelf, page: str, title: str | None = None) -> Content | None:
    stamp = shelf.stamp(page)  # first, so that an edit during the reading is noticed later
    if stamp is None or (markdown := shelf.read(page)) is None:
        return None
    markdown = without_front_matter(markdown)
    title = title or heading(markdown) or posixpath.basename(page)
    links = link_targets(markdown)
    if page.startswith("summaries/"):
        markdown = _BLOCK.sub(lambda block: _SUMMARY_FRAME.sub("", block[2]), markdown, count=1)
    elif page.startswith(("concepts/", "entities/")):
        markdown = _BLOCK.sub(lambda block: _own_words(block[2]), markdown, count=1)
    if (opening := _TITLE_LINE.match(markdown)) and heading(opening[0]) == title:
        markdown = markdown[opening.end() :]
    return Content(title, plain(markdown), links, stamp)


def _own_words(block: str) -> str:
    """Return a concept's definition and overview, or else the first sentence of its evidence."""
    own, _, evidence = block.partition(f"\n{EVIDENCE_HEADING}\n")
    if own.strip().count("\n"):
        return re.sub(r"\n> — .*|\n## Overview", "", own) + "\n"
    return own + evidence.partition("\n- ")[2].partition("\n")[0] + "\n"
