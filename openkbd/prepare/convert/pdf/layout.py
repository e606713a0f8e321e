"""The blocks of one page, in reading order. Each line goes into exactly one, so none is lost."""

import heapq
from collections.abc import Iterable
from itertools import chain, pairwise

from openkbd.prepare.convert.pdf import grids, inline, paragraphs, tables
from openkbd.prepare.convert.pdf.breaks import is_finished
from openkbd.prepare.convert.pdf.figures import Figure, strokes
from openkbd.prepare.convert.pdf.graphics import Graphics
from openkbd.prepare.convert.pdf.lines import columns_of
from openkbd.prepare.convert.pdf.model import (
    BOLD,
    CAPTION,
    UNSPACED,
    Block,
    Box,
    Line,
    bounds,
    usual_size,
)
from openkbd.prepare.convert.syntax import escape_line_starts
from openkbd.prepare.convert.syntax import paragraphs as as_paragraphs

_MAX_ORDERED = 400  # blocks; a page with more keeps the order in which it is drawn


def take_ruled_tables(lines: list[Line], graphics: Graphics) -> list[Block]:
    """Take their lines out of `lines`. Rules that frame text are no figure, so take those too."""
    blocks: list[Block] = []
    for grid in grids.grids(graphics):
        inside = [line for line in lines if grid.holds(line)]
        if len(inside) < 4:
            continue
        drawn = strokes(
            part
            for part in (*graphics.shapes, *graphics.across, *graphics.down)
            if grid.is_near(part, 4)
        )
        is_text = len(inside) > 8 and sum(line.area for line in inside) > 0.2 * grid.area
        may_be_table = (is_text or drawn <= len(inside) / 10) and not any(map(grid.holds, blocks))
        if block := may_be_table and grids.ruled(grid, inside):
            blocks.append(block)
            lines[:] = _without(lines, inside)
        if block or is_text:
            graphics.framing.update(grid.across, grid.down)
            graphics.framing.update(
                s for s in graphics.shapes if grid.holds(s) and (block or s.is_rectangle)
            )
    return blocks


def figure_block(figure: Figure, picture: str, lines: list[Line]) -> Block:
    """Take its labels out of `lines`. They follow the picture, so that a search finds them."""
    labels = sorted(figure.labels, key=lambda line: line.index)
    lines[:] = _without(lines, labels)
    text = " · ".join(inline.markdown(line.words, emphasis=0) for line in labels)
    below = (line for line in lines if line.y > figure.top and line.shared_width(figure) > 0)
    following = min(below, key=lambda line: line.top, default=None)
    index = following.index - 0.5 if following else max((line.index for line in lines), default=0)
    markdown = as_paragraphs([picture, escape_line_starts(text)])
    return Block(*bounds([figure]), "figure", markdown, index, text)


def lay_out(lines: list[Line], rules: list[Box], placed: Iterable[Block] = ()) -> list[Block]:
    """`placed` are the figures and ruled tables, whose lines have been taken."""
    blocks, size = [block for block in placed if block.markdown], usual_size(lines)
    for column in columns_of(lines):
        found = dict(tables.unruled(column, rules))
        blocks += [*found, *paragraphs.blocks_of(_without(column, chain(*found.values())), size)]
    return _with_sentences_whole(_ordered(blocks), size)


def _without(lines: list[Line], taken: Iterable[Line]) -> list[Line]:
    gone = set(taken)
    return [line for line in lines if line not in gone]


def _ordered(blocks: list[Block]) -> list[Block]:
    """The order of drawing, except that nothing comes before what stands above it."""
    blocks.sort(key=lambda block: block.index)
    if len(blocks) > _MAX_ORDERED:
        return blocks
    places: list[Box] = list(blocks)
    for number, (block, following) in enumerate(pairwise(blocks)):  # a heading spans its text
        if (
            block.lines
            and 0 < following.top - block.bottom < 2 * block.size
            and block.shared_width(following) > 0
        ):
            left, _, right, _ = bounds((block, following))
            places[number] = Box(left, block.top, right, block.bottom)
    below = [
        [
            n
            for n, other in enumerate(blocks)
            if other.top > place.bottom - 2
            and other.y > place.y
            and place.shared_width(places[n]) > 2
        ]
        for place in places
    ]
    # A caption or a title that is drawn late comes forward; the text below it does not wait.
    turns = [
        (min([number, *(n for n in numbers if blocks[n].lines > 3)]), number)
        for number, numbers in enumerate(below)
    ]
    waiting = [0] * len(blocks)
    for numbers in below:
        for number in numbers:
            waiting[number] += 1
    ready = sorted(turn for turn, count in zip(turns, waiting, strict=True) if not count)
    ordered = []
    while ready:
        ordered.append(blocks[number := heapq.heappop(ready)[1]])
        for other in below[number]:
            waiting[other] -= 1
            if not waiting[other]:
                heapq.heappush(ready, turns[other])
    return ordered


def _with_sentences_whole(blocks: list[Block], size: float) -> list[Block]:
    """Join a paragraph that goes on in the next column, or past a figure or a footnote."""
    result: list[Block] = []
    unfinished: Block | None = None
    for block in blocks:
        is_text = block.kind in ("paragraph", "item")
        if unfinished and block.kind == "paragraph" and _goes_on(unfinished, block, result[-1]):
            is_broken = unfinished.markdown.endswith("-") and not unfinished.text.endswith(" -")
            gap = inline.BREAK if is_broken else "" if UNSPACED.match(block.text) else " "
            unfinished.markdown = (
                unfinished.markdown.removesuffix("-" * is_broken) + gap + block.markdown
            )
            unfinished.text += " " + block.text
            unfinished.lines += block.lines
            unfinished.as_heading = ""
            block = unfinished
        else:
            result.append(block)
            if (
                not is_text
                or CAPTION.match(block.text)
                or (unfinished and block.size < 0.95 * unfinished.size)
            ):
                continue
        is_heading = block.size > 1.15 * size or (block.style & BOLD and block.lines < 3)
        is_open = len(block.text) > 40 and not (is_heading or is_finished(block.text))
        unfinished = block if is_open else None
    return result


def _goes_on(paragraph: Block, block: Block, previous: Block) -> bool:
    if abs(paragraph.size - block.size) > 0.1 * block.size or previous.kind == "code":
        return False
    is_next_column = block.top < paragraph.bottom - block.size and block.shared_width(paragraph) < 0
    if block.text[0].islower():
        return is_next_column or previous is not paragraph or block.lines > 1 < paragraph.lines
    is_alike = block.lines > 1 < paragraph.lines and block.style == paragraph.style
    return is_next_column and is_alike and previous is paragraph and not block.text.startswith("[")
