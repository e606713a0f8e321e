"""A document as plain headings, paragraphs and table rows, each with its page."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from openkbd.prepare import pictures
from openkbd.prepare.embedded.inline import STRESS_MARK, Plain, finish, lines, visible
from openkbd.text import markdown
from openkbd.text.parts import parts

MAX_BLOCK_CHARS = 8000
# Of a longer document the compiler reads about this much, spread evenly over it.
MAX_READ_CHARS = 1_500_000
CELL_BREAK = "; "
_SHORT_LINE_CHARS = 45


class Kind(Enum):
    HEADING = "heading"
    PROSE = "prose"
    ROW = "row"
    MARGIN = "margin"  # fields, greetings and quoted replies: they hold terms, but no key point
    ASIDE = "aside"  # code, comments and citations: read only if there is nothing else


class Block(NamedTuple):
    kind: Kind
    plain: Plain
    linked_chars: int
    page: str


_PAGE = re.compile(r"<!-- (page \d{1,9}) -->")
_AS_PROSE = (  # what is prose to a reader, though not to the parser
    (re.compile(r"\n(?: {4}| {0,3}\t)[ \t]*+(?!.*[;{}()]\n)"), "\n   "),
    (re.compile(r"\n[ >]*+(?=<)(?!<!--(?: page \d+ -->\n|(?!.*-->)))"), "\\g<0>\u200b"),
    (re.compile(r"\n *+[•▪◦]\s"), "\n- "),
)
_RULE = re.compile(r"[-*_=~^+|:\s]*")
_OPENS_SENTENCE = re.compile(r"(?:The|This|These|An?|In|We|It|Our|There|For) [a-z]")
_ENDS_OPEN = re.compile(r"(?:[,;(-]|\b(?:an?|the|of|and|or|in|on|by|to|for|with|at|from))$")


def read_blocks(source: str) -> Iterator[Block]:
    """Yield every block of a document of ordinary size, and evenly spaced runs of a huge one."""
    size = MAX_READ_CHARS if len(source) <= MAX_READ_CHARS else MAX_READ_CHARS // 50
    page, read, start = "", 0, 0
    for end, piece in markdown.pieces([source], size):
        if read * len(source) > start * MAX_READ_CHARS:
            page = [page, *_PAGE.findall(piece)][-1]
            yield Block(Kind.HEADING, Plain("", []), 0, page)  # the last section may have ended
        else:
            read += end - start
            for block in markdown.blocks(_prepared(piece)):
                if block.kind == "HtmlBlock" and (marker := _PAGE.match(block.runs[0][0])):
                    page = marker[1]
                    continue
                for kind, text, linked in _texts(block):
                    for part in parts([text], MAX_BLOCK_CHARS):
                        yield Block(kind, finish(part), linked * len(part) // len(text), page)
        start = end


def _prepared(source: str) -> str:
    if f'"{pictures.TITLE}"' in source:
        source = re.sub(pictures.LINK, "", source).replace(pictures.ARROW, "")
    source = f"\n{source}\n"
    for pattern, replacement in _AS_PROSE:
        source = pattern.sub(replacement, source)
    return source


def _texts(block: markdown.Block) -> Iterator[tuple[Kind, str, int]]:
    if block.kind in ("CodeBlock", "HtmlBlock"):
        text = visible("".join(text for text, _ in block.runs)).replace("`", "'")
        text = text.replace("<!--", "").replace("-->", "") if block.kind == "HtmlBlock" else text
        yield from ((Kind.ASIDE, line, 0) for line in text.split("\n") if line)
        return
    found = list(lines(block.runs))
    if block.kind in ("TableHead", "TableRow"):
        kind, gap, groups = Kind.ROW, CELL_BREAK, [found]
    elif block.level and len(found) == 1:  # or else it is a paragraph above a rule
        kind, gap, groups = Kind.HEADING, " ", [found]
    else:
        kind, gap, groups = Kind.PROSE, " ", list(_paragraphs(found))
    for group in groups:
        if text := gap.join([text for text, _ in group if text]):
            yield kind, text, sum([linked for _, linked in group])


def _paragraphs(found: Iterable[tuple[str, int]]) -> Iterator[list[tuple[str, int]]]:
    paragraph: list[tuple[str, int]] = []
    for text, linked in found:
        is_rule = _RULE.fullmatch(text)
        if paragraph and text and (is_rule or _stands_alone(paragraph, text)):
            yield paragraph
            paragraph = []
        if not is_rule:
            paragraph.append((text, linked))
    yield paragraph


def _stands_alone(paragraph: list[tuple[str, int]], following: str) -> bool:
    """Tell a title or label in plain text from a line that was merely wrapped."""
    last, linked = paragraph[-1]
    if following.lstrip(STRESS_MARK)[:1].islower() or _ENDS_OPEN.search(last[-6:]):
        return False
    is_short = len(last) < _SHORT_LINE_CHARS and linked in (0, len(last))  # addresses take room
    if is_short and (len(paragraph) == 1 or last[-1] in ".!?"):
        return True
    return last[-1] not in ".!?:" and bool(_OPENS_SENTENCE.match(following))
