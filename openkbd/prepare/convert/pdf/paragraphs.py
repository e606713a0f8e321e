"""From the lines of a column to paragraphs, items of lists, and code."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from openkbd.prepare.convert.pdf import inline
from openkbd.prepare.convert.pdf.breaks import BULLETS, Breaks
from openkbd.prepare.convert.pdf.lines import is_level, joined, rows_of
from openkbd.prepare.convert.pdf.model import (
    CAPTION,
    FIXED_WIDTH,
    SIDEWAYS,
    Block,
    Line,
    Word,
    bounds,
)
from openkbd.prepare.convert.syntax import escape_line_starts, fence

_DASHES = "·*–-"  # which are bullets only before a space
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_CODE_SIGNS = re.compile(r"[(){}\[\]=<>_;/#$|]")
_MAX_HEADING = 200  # characters


def blocks_of(lines: list[Line], size: float) -> Iterator[Block]:
    """`size` is that of the page's ordinary text."""
    lines = _whole_lines(lines)
    breaks = Breaks(lines, size)
    for stack in _stacks(lines):
        before = None
        for is_fixed, group in groupby(stack, key=lambda line: line.style & FIXED_WIDTH):
            run = list(group)
            if is_fixed and not _is_code(run, before):
                for line in run:
                    line.style &= ~FIXED_WIDTH
            before = run[-1]
        for part in breaks.split(stack):
            yield _code(part) if part[0].style & FIXED_WIDTH else _paragraph(part)


def _whole_lines(lines: list[Line]) -> list[Line]:
    """Close the gaps that made no table, and put what was filled in later beside its label."""
    runs: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.index):
        last = runs[-1][-1] if runs else None
        if last and is_level(last, line) and not (last.style | line.style) & SIDEWAYS:
            runs[-1].append(line)
        else:
            runs.append([line])
    whole = list(map(joined, runs))
    strays = {
        stack[0]
        for stack in _stacks(whole)
        if len(stack) == 1 and not stack[0].is_prose and not stack[0].style & SIDEWAYS
    }
    if not strays:
        return whole
    result: list[Line] = []
    for row in rows_of(whole):
        groups = [row[:1]]
        for before, line in pairwise(row):
            if line in strays and not (before.style & SIDEWAYS or CAPTION.match(line.text)):
                groups[-1].append(line)
            else:
                groups.append([line])
        result += map(joined, groups)
    return sorted(result, key=lambda line: line.index)


def _stacks(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines that each stand right below the one before."""
    stack = lines[:1]
    for above, line in pairwise(lines):
        is_below = 0.4 < (line.base - above.base) / max(line.size, above.size) < 2.8
        if (
            not is_below
            or above.shared_width(line) < -2 * line.size
            or (above.style | line.style) & SIDEWAYS
        ):
            yield stack
            stack = []
        stack.append(line)
    if stack:
        yield stack


def _is_code(run: list[Line], before: Line | None) -> bool:
    """A typewriter's prose is no code, and nor is an address that fills a line of a paragraph."""
    text = " ".join(line.text for line in run)
    signs = len(_CODE_SIGNS.findall(text))
    if len(run) == 1:
        return signs > 0 and not (before and before.is_prose and not before.text.endswith(":"))
    return signs > 0.02 * len(text) or sum(len(line.words) > 6 for line in run) < len(run) / 2


def _paragraph(lines: list[Line]) -> Block:
    words = inline.run_on(lines)
    main = max(lines, key=lambda line: len(line.text))
    style = main.style
    for line in lines:
        style &= line.style
    text = inline.plain(words)
    block = Block(
        *bounds(lines), "paragraph", "", lines[0].index, text, main.size, style, len(lines)
    )
    if len(words) > 1 and _is_bullet(*words[:2]):
        block.kind, block.markdown = "item", "- " + escape_line_starts(inline.markdown(words[1:]))
        return block
    if len(text) <= _MAX_HEADING:
        block.as_heading = inline.markdown(words, emphasis=0)
    if _NUMBERED.match(text) and words[1].is_spaced:
        block.kind = "item"
        block.markdown = f"{words[0].text} {escape_line_starts(inline.markdown(words[1:]))}"
    else:
        block.markdown = escape_line_starts(inline.markdown(words))
    return block


def _is_bullet(word: Word, following: Word) -> bool:
    if word.text == "o":  # as word processors draw the second level
        return following.left - word.right > 0.7 * word.size
    return word.text in set(BULLETS + _DASHES * following.is_spaced)


def _code(lines: list[Line]) -> Block:
    left = min(line.left for line in lines)
    pitch = max(median(word.width / len(word.text) for line in lines for word in line.words), 1)
    leading = min((line.base - above.base for above, line in pairwise(lines)), default=0)
    rows = []
    for above, line in pairwise([lines[0], *lines]):
        row = "\n" * (line.base - above.base > 1.7 * leading)
        for word in line.words:
            column = round((word.left - left) / pitch) - len(row.lstrip("\n"))
            row += " " * (max(column, bool(row.strip())) if word.is_spaced else 0) + word.text
        rows.append(row)
    text = "\n".join(rows)
    return Block(*bounds(lines), "code", fence(text), lines[0].index, text, lines[0].size)
