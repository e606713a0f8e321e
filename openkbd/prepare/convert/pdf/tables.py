"""Tables whose columns are divided by white space."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from statistics import median

from msgspec.structs import replace

from openkbd.prepare.convert.pdf.cells import (
    AMOUNT,
    Row,
    drawn_together,
    records,
    share_of_amounts,
    table_block,
)
from openkbd.prepare.convert.pdf.lines import MARKER, line_of, rows_of
from openkbd.prepare.convert.pdf.model import (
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
            if block := _spaced(rows[start:end], rules):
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


def _end_of_table(rows: list[Row], start: int) -> int:
    end, full = start + 1, rows[start]
    for number in range(start + 1, len(rows)):
        row, above = rows[number], rows[number - 1]
        size = max(row[0].size, above[0].size)
        step = (row[0].base - above[0].base) / size
        crossed = sum(
            any(line.left < before.right and line.right > after.left for line in row)
            for before, after in pairwise(full)
        )
        is_larger = row[0].size > (1.4 if row[0].style & RECOGNISED else 1.15) * max(
            o.size for o in full
        )
        is_title = is_larger and not any(AMOUNT.fullmatch(line.text) for line in row[1:])
        if step > 3.6 or number - end > 8 or is_title or _is_caption(row):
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


def _spaced(rows: list[Row], rules: list[Box]) -> Block | None:
    box = Box(*bounds([line for row in rows for line in row]))
    floors = sorted(
        rule.y
        for rule in rules
        if box.top - 12 < rule.y < box.bottom + 12 and rule.shared_width(box) > 0.8 * box.width
    )
    if _order_as_columns(rows) or not _is_table(rows, len(floors)):
        return None
    spans, starts = _spans(rows), Counter(round(line.left) for row in rows for line in row)
    rows = [[piece for line in row for piece in _cut(line, spans, starts)] for row in rows]
    found = records(rows, _columns(rows), floors, is_by_line=_is_drawn_by_column(rows))
    return table_block(found, [line for row in rows for line in row]) if len(found) > 1 else None


def _cut(line: Line, spans: list[Box], starts: Counter[int]) -> Iterator[Line]:
    """Cells that nearly touch look like one line, until other rows show the columns."""
    start = 0
    for end, (last, word) in enumerate(pairwise(line.words), 1):
        if word.left - last.right > 0.45 * line.size:
            before, after = (
                [span for span in spans if span.shared_width(w) > 0] for w in (last, word)
            )
            is_between = before and after and before[-1] is not after[0] and not line.is_prose
            if is_between or starts[round(word.left)] > (2 if line.is_prose else 0):
                yield replace(line_of(line.words[start:end]), index=line.index)
                start = end
    yield replace(line_of(line.words[start:]), index=line.index) if start else line


def _spans(rows: list[Row]) -> list[Box]:
    """The fullest rows set the columns."""
    spans: list[Box] = []
    for row in sorted(rows, key=len, reverse=True):
        for line in row:
            met = [span for span in spans if span.shared_width(line) > 0]
            if not met:
                spans.append(Box(line.left, 0, line.right, 0))
            elif len(met) == 1 and not any(
                met[0].shared_width(o) > 0 for o in row if o is not line
            ):
                met[0].left, met[0].right = (
                    min(met[0].left, line.left),
                    max(met[0].right, line.right),
                )
    return sorted(spans, key=lambda span: span.left)


def _columns(rows: list[Row]) -> dict[Line, int]:
    """What spans several goes in the first."""
    spans = _spans(rows)
    # A heading that is set to the left of its amounts may not reach them.
    used = [
        {n for n, row in enumerate(rows) for line in row if span.shared_width(line) > 0}
        for span in spans
    ]
    apart = (bool(a & b) or {0} not in (a, b) for a, b in pairwise(used))
    numbers = list(accumulate(apart, initial=0))
    return {
        line: next(
            (n for n, span in zip(numbers, spans, strict=True) if span.shared_width(line) > 0), 0
        )
        for row in rows
        for line in row
    }


def _is_table(rows: list[Row], rules: int) -> bool:
    """`rules` is how many run across it."""
    lines = [line for row in rows for line in row]
    columns = _by_column(rows)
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
    if has_amounts or rules > 2 or any(line.style & FIELD for line in lines):
        return True
    # Words alone need more proof: justified prose ends level too, and authors are centred.
    if not any(
        _alignment(other) == "left" and len(other) > 0.7 * len(full) for other in columns[1:]
    ):
        return len(full) > 4 and all(
            _alignment(other) == "x" for other in columns if len(other) > 1
        )
    is_code = sum(bool(line.style & FIXED_WIDTH) for line in lines) > 0.7 * len(lines)
    is_numbered = len(columns) == 2 and share_of_amounts(columns[0]) > 0.9
    if is_code or is_numbered:
        return False
    if _is_drawn_by_column(rows):
        is_brief = median(len(line.text) for line in lines) < 25 and len(rows) <= 25
        return is_brief and len(full) > 0.8 * len(rows)
    gap = min(max(b.left - a.right for a, b in pairwise(row)) for row in full)
    return len(full) > 2 or gap > 2 * lines[0].size


def _by_column(rows: list[Row]) -> list[Row]:
    columns: defaultdict[int, Row] = defaultdict(list)
    for line, number in _columns(rows).items():
        columns[number].append(line)
    return [columns[number] for number in sorted(columns)]


def _order_as_columns(rows: list[Row]) -> bool:
    """Some programs draw columns of text across the page. If these are such, mend their order."""
    columns = _by_column(rows) if len(rows) > 5 else []
    if not (1 < len(columns) < 4 and all(map(_is_running_text, columns))):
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
