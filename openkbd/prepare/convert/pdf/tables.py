"""Tables whose columns are divided by white space."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from statistics import median

from openkbd.prepare.convert.pdf.cells import (
    AMOUNT,
    Row,
    drawn_together,
    records,
    share_of_amounts,
    table_block,
)
from openkbd.prepare.convert.pdf.columns import Columns, by_column
from openkbd.prepare.convert.pdf.lines import MARKER, rows_of
from openkbd.prepare.convert.pdf.model import (
    BOLD,
    CAPTION,
    FIELD,
    FIXED_WIDTH,
    RECOGNISED,
    SIDEWAYS,
    Block,
    Box,
    Line,
    bounds,
)
from openkbd.prepare.convert.symbol_fonts import TICKS

_RELATION = re.compile("[=≡∑∀∃∈⊂⊆⊑⊢⇒∧∨]|[^\\W\\d] ?[≤≥]")


def unruled(lines: list[Line], rules: list[Box]) -> Iterator[tuple[Block, list[Line]]]:
    """The tables in one column of a page, each with its lines."""
    rows = rows_of(line for line in lines if not line.style & SIDEWAYS)
    start = taken = 0
    while start < len(rows):
        opens = len(rows[start]) > 1 and not (_is_caption(rows[start]) or _is_header(rows, start))
        end = _end_of_table(rows, start) if opens else start + 1
        if end > start + 1:
            while start > taken and _is_wrapped_above(rows[start - 1], rows[start]):
                start -= 1
            found = rows[start:end]
            if start > taken and _is_close_header(rows[start - 1], found):
                start -= 1
            if block := _spaced(rows[start:end], rules, found):
                yield block, [line for row in rows[start:end] for line in row]
                taken = end
        start = end


def _is_header(rows: list[Row], number: int) -> bool:
    """Whether it is the page's first row, with a title and a page number."""
    row = rows[number]
    is_set_off = len(rows) > 1 and rows[1][0].base - row[0].base > 1.8 * row[0].size
    is_numbered = len(row) == 2 and any(line.text.isdigit() for line in row)
    return not number and is_set_off and is_numbered and max(len(line.text) for line in row) > 25


def _is_caption(row: Row) -> bool:
    return len(row) == 2 and bool(CAPTION.fullmatch(row[0].text))


def _is_wrapped_above(above: Row, row: Row) -> bool:
    """Whether it is the top of a tall cell, which is drawn after the cells to its left."""
    return (
        len(above) == 1
        and above[0].index > row[0].index
        and row[0].top - above[0].bottom < above[0].size
        and above[0].left > row[0].right
    )


def _is_close_header(above: Row, rows: list[Row]) -> bool:
    """Whether it is one line only because its cells nearly touch."""
    line = above[0]
    if len(above) > 1 or line.is_prose or rows[0][0].base - line.base > 2.5 * line.size:
        return False
    columns = Columns(Columns(rows).cut(rows))
    return len(columns.cut([above])[0]) == len(columns.spans)


def _is_next_header(rows: list[Row], number: int, full: Row) -> bool:
    """Whether a row that stands apart opens another table. `full` is the last full one."""
    above, row, *below = rows[number - 1 : number + 2]
    if len(row) < 2 or not below or len(below[0]) < 2 or share_of_amounts(row):
        return False
    if below[0][0].base - row[0].base > row[0].base - above[0].base:
        return False
    is_bolder = all(line.style & BOLD for line in row) and not above[-1].style & BOLD
    return is_bolder or (len(row) >= len(full) and share_of_amounts(above) > 0)


def _crossed(row: Row, full: Row) -> int:
    """How many of the gaps in `full` its lines reach across."""
    starts = [line.left for line in row]
    reaches = [-math.inf, *accumulate((line.right for line in row), max)]
    return sum(
        reaches[bisect_left(starts, before.right)] > after.left for before, after in pairwise(full)
    )


def _end_of_table(rows: list[Row], start: int) -> int:
    end, full, widest = start + 1, rows[start], 0.0
    for number in range(start + 1, len(rows)):
        row, above = rows[number], rows[number - 1]
        size = max(row[0].size, above[0].size)
        step = (row[0].base - above[0].base) / size
        crossed = _crossed(row, full)
        is_apart, widest = step > 1.25 * widest, max(widest, step)
        if is_apart and (step > 3.6 or (end > start + 1 and _is_next_header(rows, number, full))):
            break
        is_larger = row[0].size > (1.4 if row[0].style & RECOGNISED else 1.15) * max(
            o.size for o in full
        )
        is_title = is_larger and not any(AMOUNT.fullmatch(line.text) for line in row[1:])
        if number - end > 8 or is_title or _is_caption(row):
            break
        if len(row) > 1:
            if crossed == len(full) - 1 and number > start + 1:
                break
            end, full = number + 1, (row if len(row) >= len(full) or number == start + 1 else full)
        elif crossed and (row[0].is_prose or number > end):
            break
        elif not crossed and number == end and step < 1.5:
            is_drawn_within = row[0].index < max(line.index for line in full)
            if is_drawn_within or row[0].left > full[0].right:
                end = number + 1
    return end


def _spaced(rows: list[Row], rules: list[Box], body: list[Row]) -> Block | None:
    """`body` are those of the rows that show by their gaps whether it is a table."""
    box = Box(*bounds([line for row in rows for line in row]))
    floors = sorted(
        rule.y
        for rule in rules
        if box.top - 12 < rule.y < box.bottom + 12 and rule.shared_width(box) > 0.8 * box.width
    )
    stacks = by_column(body)
    if _order_as_columns(body, stacks) or not _is_table(body, stacks, len(floors)):
        return None
    body = Columns(body).cut(body)
    rows = Columns(body).cut(rows[: -len(body)]) + body
    found = records(rows, Columns(rows).numbers(), floors, is_by_line=_is_drawn_by_column(rows))
    return table_block(found, [line for row in rows for line in row]) if len(found) > 1 else None


def _is_table(rows: list[Row], columns: list[Row], rules: int) -> bool:
    """`rules` is how many run across it."""
    lines = [line for row in rows for line in row]
    full = [row for row in rows if len(row) > 1]
    if len(columns) < 2 or len(full) < 2 or all(MARKER.fullmatch(row[0].text) for row in full):
        return False
    aligned = sum(len(column) for column in columns if _alignment(column)) / len(lines)
    has_amounts = any(share_of_amounts(column) > 0.6 for column in columns[1:] if len(column) > 1)
    equations = sum(any(_RELATION.search(line.text) for line in row) for row in rows)
    if (rules < 2 and aligned < (0.33 if has_amounts else 0.75)) or (
        rules < 3 and equations > 0.4 * len(full)
    ):
        return False
    words = [word.text for line in lines for word in line.words]
    if (
        len(words) > 3 * len(lines)
        and sum(len(w) == 1 and w.islower() for w in words) > len(words) / 2
    ):
        return False  # code with wide letter spacing
    has_marks = any(line.style & FIELD or line.text in TICKS for line in lines)
    if has_amounts or has_marks or rules > 2:
        return True
    # Words alone need more proof: justified prose ends level too, and authors are centred.
    if not any(
        _alignment(other) == "left" and len(other) > 0.7 * len(full) for other in columns[1:]
    ):
        first, *others = map(_alignment, columns)
        is_centred = all(_alignment(other) == "x" for other in columns if len(other) > 1)
        is_labelled = first == "left" and len(others) > 1 and all(others)
        return len(full) > (2 if is_labelled else 4) and (is_labelled or is_centred)
    is_code = sum(bool(line.style & FIXED_WIDTH) for line in lines) > 0.7 * len(lines)
    is_numbered = len(columns) == 2 and share_of_amounts(columns[0]) > 0.9
    if is_code or is_numbered:
        return False
    if _is_drawn_by_column(rows):
        is_brief = median(len(line.text) for line in lines) < 25 and len(rows) <= 25
        return is_brief and len(full) > max(2, 0.8 * len(rows))
    gap = min(max(b.left - a.right for a, b in pairwise(row)) for row in full)
    return len(full) > 2 or gap > 2 * lines[0].size


def _order_as_columns(rows: list[Row], columns: list[Row]) -> bool:
    """Some programs draw columns of text across the page. If these are such, mend their order."""
    if not (len(rows) > 5 and 1 < len(columns) < 4 and all(map(_is_running_text, columns))):
        return False
    lines = list(chain(*columns[:: -1 if rows[0][0].is_right_to_left else 1]))
    for line, index in zip(lines, sorted(line.index for line in lines), strict=True):
        line.index = index
    return True


def _is_running_text(column: Row) -> bool:
    goes_on = sum(not line.text[0].isupper() and line.text[0].isalpha() for line in column)
    return sum(line.is_prose for line in column) > 0.7 * len(column) and goes_on > len(column) / 2


def _alignment(column: Row) -> str:
    """The side on which most of its lines agree, if any."""
    for side in ("left", "right", "x"):
        places = [getattr(line, side) for line in column]
        middle = sorted(places)[len(places) // 2]
        agreeing = sum(abs(place - middle) < 0.3 * column[0].size for place in places)
        if agreeing > max(1, 0.55 * len(places)):
            return side
    return ""


def _is_drawn_by_column(rows: list[Row]) -> bool:
    full = [row for row in rows if len(row) > 1]
    return all(drawn_together(full if len(full) < 4 else full[1:]))
