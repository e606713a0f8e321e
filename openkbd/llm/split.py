"""Cutting a long text into parts that fit a call, at headings where it can."""

from collections.abc import Iterator
from typing import NamedTuple

from openkbd.text.markdown import blocks
from openkbd.text.tokens import bulk


class Part(NamedTuple):
    text: str
    place: str  # the heading that it falls under, if it has no other


def split(text: str, room: int) -> list[Part]:
    """No part has more `bulk` than `room`."""
    if bulk(text) <= room:
        return [Part(text, "")]
    parts, current = [], ""
    for chunk in _chunks(text, room):
        headings = [(at, block.text) for at, block in enumerate(blocks(chunk)) if block.level]
        is_one_section = all(at == 0 for at, _ in headings)
        current = headings[-1][1][:200] if headings else current
        parts.append(Part(chunk, current if is_one_section else ""))
    return parts


def _chunks(text: str, room: int) -> Iterator[str]:
    from semantic_text_splitter import MarkdownSplitter

    size = bulk(text)
    if size <= room:
        yield text
        return
    # The splitter counts characters, so a denser part is cut again.
    for chunk in MarkdownSplitter(room * len(text) // size).chunks(text):
        yield from _chunks(chunk, room)
