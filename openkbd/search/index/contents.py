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

_BEGIN, _END = "<!-- openkbd:begin", "<!-- openkbd:end -->"
_SUMMARY_FRAME = re.compile(r"\n(?:## |Full text: \[\[).*")
_PLACE = re.compile(r" \*\([^*\n]*\)\*$", re.MULTILINE)
_TOPIC_FRAME = re.compile(r"\n(?:> — .*|## Overview)")
_CODE = re.compile(r"(?<!\\)(?:```.*?```|`[^`\n]+`)", re.DOTALL)
_AS_REFERENCES = {ord(sign): f"&#{ord(sign)};" for sign in "<[&*|_\\"}
_EMPHASIS = re.compile(r"_(?<![\w\\]_)([^_]{1,200})_(?!\w)")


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
        summary = _beyond(source, summary)
    return {unit: source, summary_page: summary}


def _beyond(source: Content, summary: Content) -> Content:
    """Keep the summary's paragraphs that have a word that its source lacks."""
    if not (own := set(summary.terms).difference(source.terms, terms(source.title))):
        return summary._replace(text=None, terms=[])
    text = "\n\n".join(p for p in (summary.text or "").split("\n\n") if own.intersection(terms(p)))
    return summary._replace(text=text, terms=terms(text))


def _read(shelf: Shelf, page: str, title: str | None = None) -> Content | None:
    if (found := shelf.read_stamped(page)) is None:
        return None
    markdown = without_front_matter(found.text)
    links = link_targets(markdown)
    before, _, rest = markdown.partition(_BEGIN)
    block, _, after = rest.partition("\n")[2].partition(_END)
    if page.startswith("summaries/"):
        block = _PLACE.sub("", _SUMMARY_FRAME.sub("", block))
    elif page.startswith(("concepts/", "entities/")):
        block = _PLACE.sub("", _own_words(block))
    markdown = f"{before}{block}\n{after}".lstrip()
    if "`" in markdown:  # in code, `Vec<String>` holds no tag
        markdown = _CODE.sub(lambda code: code[0].translate(_AS_REFERENCES), markdown)
    markdown = _EMPHASIS.sub(r"\1", markdown)
    title = title or heading(markdown) or posixpath.basename(page)
    text = plain(markdown)
    if markdown.startswith("# "):
        text = text.removeprefix(f"{title}\n").lstrip()
    return Content(title, text, terms(text), links, found.stamp)


def _own_words(block: str) -> str:
    """Return a concept's definition and overview, or else the first sentence of its evidence."""
    own, _, evidence = block.partition(f"\n{EVIDENCE_HEADING}\n")
    if "\n" in own.strip():
        return _TOPIC_FRAME.sub("", own)
    return own + evidence.partition("\n- ")[2].partition("\n")[0]
