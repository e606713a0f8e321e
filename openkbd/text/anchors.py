"""The places that a link may name: a heading, an id, a footnote, or an original's page."""

import re
from collections.abc import Iterator

from openkbd.text.markdown import blocks

BLOCK_ID = re.compile(r"(?:^|\s)(\^[A-Za-z0-9-]+)$")
PAGE_MARK = re.compile(r"<!-- page (\d+) -->")
FOOTNOTE = re.compile(r"^ {0,3}\[\^([^\]\s]+)\]:", re.MULTILINE)  # its definition
_HTML_ID = re.compile(r"""<[a-zA-Z][^<>]{0,200}?\s(?:id|name)=["']([^"'<>]+)""")
_NAMED = re.compile(r"\^[a-z0-9-]+$|page=\d+")


def anchor(fragment: str) -> str:
    """Obsidian's `#Setup#First steps` and a website's `#first-steps` give the same."""
    last = fragment.rpartition("#")[2].strip().lower()
    return found[0] if (found := _NAMED.match(last)) else heading_anchor(last)


def heading_anchor(heading: str) -> str:
    return "-".join(re.findall(r"\w+", re.sub(r"[^\w\s-]", "", heading.lower())))


def footnote_anchor(label: str) -> str:
    return heading_anchor(f"fn {label}")


def anchors(markdown: str) -> Iterator[str]:
    yield from (f"page={number}" for number in PAGE_MARK.findall(markdown))
    yield from map(footnote_anchor, FOOTNOTE.findall(markdown))
    yield from map(anchor, _HTML_ID.findall(markdown))
    for block in blocks(markdown):
        text = block.text if block.kind != "CodeBlock" else ""
        if found := BLOCK_ID.search(text):
            yield found[1].lower()
        if block.level:
            yield heading_anchor(BLOCK_ID.sub("", text))
