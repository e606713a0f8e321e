"""Where in a Markdown text its links are, and what else is no running prose."""

import enum
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from openkbd.text.markdown import (
    OTHER_CURRENCY,
    PIECE,
    WIKILINK,
    parser,
    pieces,
    without_lone_dollars,
)

_VERBATIM = frozenset(("Code", "InlineMath", "DisplayMath", "InlineHtml"))
# [[1]](a.html) is a link with the label "[1]", but the parser would see a wikilink in it.
BRACKETED_LINK = re.compile(r"\[\[([^\[\]\n]*+)\](?=\]\([^\s()./#]*+[./#][^\s()]*+[ ()])")
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # stand in for such a label's brackets
_UNMASKED = str.maketrans({_OPEN: "\\[", _CLOSE: "\\]", OTHER_CURRENCY: "$"})
_NO_NAME = re.compile(r"\[\[(?: .* |[-\d. ]*,[-\d., ]*)\]\]")  # a shell's test, or a matrix
_SIZE = re.compile(r"\d+(?:x\d+)?")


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
    label: str = ""  # a link's is Markdown, and a wikilink's is plain text
    title: str = ""


def ranges(markdown: str) -> Iterator[Range]:
    """Only a heading holds other ranges, which follow it."""
    for last, piece in pieces([markdown], PIECE):
        piece = BRACKETED_LINK.sub(rf"[{_OPEN}\1{_CLOSE}", without_lone_dollars(piece))
        data, position, done = piece.encode(), last - len(piece), 0
        for kind, start, end, *texts in _in_bytes(data, piece):
            position, done = position + len(data[done:start].decode()), start
            unmasked = (str(text).translate(_UNMASKED) for text in texts)
            yield Range(kind, position, position + len(data[start:end].decode()), *unmasked)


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
    if type(style) is dict:
        return _wikilink(data[start:end].decode(), start, end)
    if tag == "Image" or style in ("Autolink", "Email"):
        return Range(Kind.VERBATIM, start, end)
    if style == "Collapsed" and data[end : end + 2] == b"[]":  # the parser's range leaves it out
        end += 2
    return Range(
        Kind.LINK, start, end, target, data[start + 1 : label_end].decode(), about["title"]
    )


def _wikilink(written: str, start: int, end: int) -> Range:
    kind = Kind.EMBED if written.startswith("!") else Kind.WIKILINK
    if not (found := WIKILINK.fullmatch(written.removeprefix("!"))) or _NO_NAME.fullmatch(written):
        return Range(Kind.VERBATIM, start, end)
    target, label = found["target"].strip(), (found["label"] or "").strip().replace("\\|", "|")
    if not label or (kind is Kind.EMBED and _SIZE.fullmatch(label)):
        label = target.strip("#").replace("#", " > ")
    return Range(kind, start, end, target, label)
