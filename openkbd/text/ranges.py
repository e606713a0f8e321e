"""Where in a Markdown text its links are, and what else is no running prose."""

import enum
from collections.abc import Iterator
from typing import Any, NamedTuple

from openkbd.text.markdown import PIECE, parser, pieces

_VERBATIM = frozenset(("Code", "InlineMath", "DisplayMath", "InlineHtml"))


class Kind(enum.Enum):
    LINK = enum.auto()
    WIKILINK = enum.auto()
    EMBED = enum.auto()  # ![[note]]
    HEADING = enum.auto()
    VERBATIM = enum.auto()  # code, formulas, tags, pictures and addresses


class Range(NamedTuple):
    kind: Kind
    start: int
    end: int
    target: str = ""
    label: str = ""  # as Markdown
    title: str = ""


def ranges(markdown: str) -> Iterator[Range]:
    """Only a heading holds other ranges, which follow it."""
    for last, piece in pieces([markdown], PIECE):
        data, position, done = piece.encode(), last - len(piece), 0
        for kind, start, end, *rest in _in_bytes(data, piece):
            position, done = position + len(data[done:start].decode()), start
            yield Range(kind, position, position + len(data[start:end].decode()), *rest)


def _in_bytes(data: bytes, text: str) -> Iterator[Range]:
    events = iter(parser("MATH").events_with_range(text))
    for event, place in events:
        if type(event) is str:
            continue
        (name, value), start, end = event.popitem(), place["start"], place["end"]
        if name in _VERBATIM:
            yield Range(Kind.VERBATIM, start, end)
        elif name == "Start":
            tag, about = (value, None) if type(value) is str else value.popitem()
            if tag == "Heading":
                yield Range(Kind.HEADING, start, end)
            elif tag in ("CodeBlock", "HtmlBlock"):
                yield Range(Kind.VERBATIM, start, end)
            elif tag in ("Link", "Image"):
                yield _link(tag, about, data, start, end, _last_child(events, tag, start + 1))


def _last_child(events: Iterator[Any], tag: str, end: int) -> int:
    """Take the events of a link, and return where its label ends."""
    for event, place in events:
        if event == {"End": tag}:
            break
        end = max(end, place["end"])
    return end


def _link(tag: str, about: Any, data: bytes, start: int, end: int, label_end: int) -> Range:
    target, style = about["dest_url"], about["link_type"]
    if type(style) is dict and "\n" not in target:
        inner = data[start:end].decode().removeprefix("!")[2:-2]
        target = target.removesuffix("\\").strip()  # in a table, the bar has a backslash
        label = inner.partition("|")[2].strip() or target.strip("#").replace("#", " > ")
        return Range(Kind.EMBED if tag == "Image" else Kind.WIKILINK, start, end, target, label)
    if tag == "Image" or type(style) is dict or style in ("Autolink", "Email"):
        return Range(Kind.VERBATIM, start, end)
    if style == "Collapsed" and data[end : end + 2] == b"[]":  # the parser's range leaves it out
        end += 2
    return Range(
        Kind.LINK, start, end, target, data[start + 1 : label_end].decode(), about["title"]
    )
