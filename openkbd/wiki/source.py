"""A document's text, with its links leading to the other source pages."""

from collections.abc import Mapping
from urllib.parse import quote

from openkbd.kb.layout import SOURCE
from openkbd.kb.stored import Published, Span


def linked_text(published: Published, targets: Mapping[str, str]) -> str:
    """`targets` has the name that each reference leads to, if any."""
    text, done = published.content.text(), 0
    pieces: list[str] = []
    for span in published.content.spans():
        target, written = targets.get(span.reference), text[span.start : span.end]
        if target is None and span.style == "relative":
            new = f"[{span.label}]({_quoted(span.address)})"
        elif target is None:
            new = span.label if span.style in ("link", "embed") else written
        elif target == published.name and span.style in ("mention", "web"):
            new = written
        else:
            new = _link(span, target, written)
        is_after_mark = new[:1] == "[" and text[span.start - 1 : span.start] == "!"
        pieces += text[done : span.start - is_after_mark], "\\!" * is_after_mark, new
        done = span.end
    return "".join([*pieces, text[done:]])


def _link(span: Span, target: str, written: str) -> str:
    """Obsidian, the browser view and other viewers all read a path that starts with a dot."""
    fragment = span.fragment and f"#{span.fragment}"
    if span.style == "embed":
        return f"![[{SOURCE.page(target)}{fragment}]]"
    address = f"./{target}.md{quote(fragment, safe='#^')}"
    if span.address:  # the one that it had stays on the page
        address += f' "{_quoted(span.address)}"'
    return f"[{written if span.style == 'mention' else span.label}]({address})"


def _quoted(address: str) -> str:
    return quote(address, safe="/:?#@!$&+,;=%")
