"""A document's text, with its links leading to the other source pages."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from openkbd.kb.layout import SOURCE
from openkbd.kb.stored import Published, Span

_LINE_START = re.compile(r"(?:\A|\n)(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+\Z")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=-]|\*\s|~~~)")
_CONTEXT = 60  # characters around a link that decide how its label reads
_IN_TITLE = re.compile(r'[\\"|]')


def linked_text(published: Published, targets: Mapping[str, str]) -> str:
    """`targets` has the name that each reference leads to, if any."""
    text, done = published.content.text(), 0
    pieces = [""]
    for span in published.content.spans():
        target = targets.get(span.reference)
        stays = span.style in ("mention", "web") and target in (None, published.name)
        if stays or span.start < done:
            continue
        if span.start > done:
            pieces.append(text[done : span.start])
        if target is not None:
            new = _link(span, target, text[span.start : span.end])
        elif span.style == "relative":
            new = f"[{span.label}]({_quoted(span.address)})"
        else:
            new = _words(span, text)
        if new.startswith("["):
            pieces[-1] = _closed(pieces[-1], "!^")
        pieces.append(new)
        done = span.end
    return "".join([*pieces, text[done:]])


def _words(span: Span, text: str) -> str:
    """Without its brackets, a label such as "1. Intro" must not start a list."""
    label = _closed(span.label, "<")
    if not _LINE_START.search(text[max(0, span.start - _CONTEXT) : span.start]):
        return label
    label = label.lstrip()
    found = _BLOCK_START.match(label + text[span.end : span.end + 2])
    at = found.end() if found and label else None
    return label if at is None or at > len(label) else f"{label[:at]}\\{label[at:]}"


def _closed(markdown: str, signs: str) -> str:
    """Escape a last sign that would join what follows, as "!" makes a picture of a link."""
    head = markdown[:-1]
    if not markdown.endswith(tuple(signs)) or (len(head) - len(head.rstrip("\\"))) % 2:
        return markdown
    return f"{head}\\{markdown[-1]}"


def _link(span: Span, target: str, written: str) -> str:
    """Obsidian, the browser view and other viewers all read a path that starts with a dot."""
    fragment = span.fragment and f"#{span.fragment}"
    if span.style == "embed":
        return f"![[{SOURCE.page(target)}{fragment}]]"
    address = f"./{target}.md{quote(fragment, safe='#^')}"
    if span.address:  # the one that it had stays on the page
        title = _IN_TITLE.sub(r"\\\g<0>", " ".join(span.address.split()))
        address += f' "{title}"'
    return f"[{written if span.style == 'mention' else span.label}]({address})"


def _quoted(address: str) -> str:
    return quote(address, safe="/:?#@!$&+,;=%")
