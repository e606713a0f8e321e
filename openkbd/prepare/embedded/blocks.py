"""Markdown to blocks: headings, paragraphs and table rows, each with its place."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

MAX_BLOCK_CHARS = 8000
CELL_BREAK = "; "
_SHORT_LINE_CHARS = 45


class Kind(Enum):
    HEADING = "heading"
    PROSE = "prose"
    ROW = "row"
    ASIDE = "aside"  # code, comments and citations: read only if there is nothing else


class Block(NamedTuple):
    kind: Kind
    markdown: str
    page: str = ""


# A very long line arrives in parts, cut at the end of a sentence if it has any.
_LINE = re.compile(
    rf".{{0,{MAX_BLOCK_CHARS}}}+(?:\n\s*\n|\n|\Z)"
    rf"|.{{1,{MAX_BLOCK_CHARS}}}(?:[.!?] |。)|.{{1,{MAX_BLOCK_CHARS}}} |.{{{MAX_BLOCK_CHARS}}}"
)
_STRUCTURE = re.compile(
    r"""(?P<fence>`{3,}+(?!.*`)|~{3,})
      | <!--\ (?P<page>page\ \d{1,9})\ -->
      | (?P<comment><!--(?!.*-->))
      | \#{1,6}(?:\s+|$)(?P<heading>.*)
      | (?P<underline>(?:={3,}|-{3,})$)
      | (?P<rule>[-*_=~^+|:\s]+$|\[[^\]]+\]:\s)
      | (?P<row>\|.*)
      | (?:[-*+•▪◦]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s)?(?P<item>.*)""",
    re.VERBOSE,
)
_OPENS_SENTENCE = re.compile(r"(?:The|This|These|An?|In|We|It|Our|There|For) [a-z]")
_ENDS_OPEN = re.compile(r"(?:[,;(-]|\b(?:an?|the|of|and|or|in|on|by|to|for|with|at|from))$")


def read_blocks(markdown: str) -> Iterator[Block]:
    """Yield the blocks in order. None is much longer than twice `MAX_BLOCK_CHARS`."""
    paragraph: list[str] = []
    size = 0
    page = closer = ""
    for match in _LINE.finditer(markdown):
        raw = match[0]
        line = raw.lstrip("> \t\n").rstrip()
        if closer:
            if _closes(line, closer):
                closer = ""
            elif line:
                yield Block(Kind.ASIDE, line, page)
            continue
        structure = _STRUCTURE.match(line)
        part = structure.lastgroup if structure else None
        if paragraph and (part or not line or _stands_alone(paragraph, line)):
            is_heading = part == "underline" and len(paragraph) == 1
            yield Block(Kind.HEADING if is_heading else Kind.PROSE, " ".join(paragraph), page)
            paragraph, size = [], 0
        text = structure[part] if structure and part else line
        if part == "fence":
            closer = text
        elif part == "comment":
            closer = "-->"
        elif part == "page":
            page = text
        elif part == "heading":
            yield Block(Kind.HEADING, re.sub(r" #+$", "", text), page)
        elif part == "row":
            cells = (cell.strip() for cell in re.split(r"(?<!\\)\|", text))
            yield Block(Kind.ROW, CELL_BREAK.join(filter(None, cells)), page)
        elif text and part in (None, "item"):
            is_code = not paragraph and raw.startswith(("    ", "\t")) and text[-1] in ";{}()"
            if is_code:
                yield Block(Kind.ASIDE, text, page)
                continue
            paragraph.append(text.removesuffix("\\"))
            size += len(text)
            if raw.count("\n") > 1 or size > MAX_BLOCK_CHARS / 2:
                yield Block(Kind.PROSE, " ".join(paragraph), page)
                paragraph, size = [], 0
    if paragraph:
        yield Block(Kind.PROSE, " ".join(paragraph), page)


def _closes(line: str, closer: str) -> bool:
    if closer == "-->":
        return closer in line
    return line.startswith(closer) and not line.strip(closer[0])


def _stands_alone(paragraph: list[str], following: str) -> bool:
    """Tell a title or label in plain text from a line that was merely wrapped."""
    last = paragraph[-1]
    if following[0].islower() or _ENDS_OPEN.search(last[-6:]):
        return False
    if len(last) < _SHORT_LINE_CHARS and (len(paragraph) == 1 or last[-1] in ".!?"):
        return True
    return last[-1] not in ".!?:" and bool(_OPENS_SENTENCE.match(following))
