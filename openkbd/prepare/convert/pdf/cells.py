"""From a table's lines to its rows and cells."""

import re
from bisect import bisect
from itertools import accumulate, pairwise
from statistics import median

from openkbd.prepare.convert.pdf import inline
from openkbd.prepare.convert.pdf.lines import joined, rows_of
from openkbd.prepare.convert.pdf.model import BOLD, ITALIC, TICKS, Block, Box, Line, bounds
from openkbd.prepare.convert.tables import grid

# Digits with a hyphen are the start of a range or a date, though "12.50-" is a debit.
AMOUNT = re.compile(
    r"(?!\d+[-–]$)\W*+(?:[A-Z]{3}\W*+)?\d[\d\W]*+(?:[^\W\d]{1,3}|(?<= )[^\W\d]{4})?\W*"
)
_TIGHT = 1.45  # ems from a line of a cell to its next
Row = list[Line]
Record = dict[int, Row]  # the lines of each cell, by column


class Table(Block):
    cells: list[list[str]] = []
    spans: dict[int, Box] = {}  # of each column that holds something
    has_bold_top: bool = False

    def write(self) -> None:
        self.markdown = grid(self.cells)


def share_of_amounts(lines: Row) -> float:
    return sum(bool(AMOUNT.fullmatch(line.text)) for line in lines) / len(lines)


def drawn_together(rows: list[Row]) -> list[bool]:
    """Whether the drawing goes to and fro across each gap between rows, as in tall cells."""
    latest = accumulate((max(line.index for line in row) for row in rows), max)
    earliest = list(accumulate((min(line.index for line in row) for row in rows[::-1]), min))[::-1]
    return [below < above for above, below in zip(latest, earliest[1:], strict=False)]


def records(
    rows: list[Row], column_of: dict[Line, int], floors: list[float], *, is_by_line: bool
) -> list[Record]:
    """Gather the lines of cells that wrap. `floors` are the heights of rules across the table."""
    groups = [rows[:1]]
    for row, is_together in zip(rows[1:], drawn_together(rows), strict=True):
        groups[-1:] = (
            [[*groups[-1], row]] if is_together and not is_by_line else [groups[-1], [row]]
        )
    within_cells = {row[0] for group in groups if not _is_many(group) for row in group[1:]}
    found: list[Record] = []
    for above, row in pairwise([[], *rows]):
        cells = {column_of[line]: line for line in reversed(row)}
        is_apart = (
            not above
            or bisect(floors, row[0].y) != bisect(floors, above[0].y)
            or _is_next(found[-1], cells)
        )
        if is_apart or not (row[0] in within_cells or _wraps(found, cells, above[0])):
            found.append({})
        for line in row:
            found[-1].setdefault(column_of[line], []).append(line)
    return found


def _is_many(rows: list[Row]) -> bool:
    """Whether rows that are drawn together are so because whole columns are drawn in turn."""
    return (
        sum(len(row) > 1 and not any(line.text[0].islower() for line in row[:2]) for row in rows)
        > 3
    )


def _is_next(record: Record, cells: dict[int, Line]) -> bool:
    """Whether the cells are another row's: no amount or tick wraps, and nothing over a gap."""
    stacked = [(record[column], line) for column, line in cells.items() if column in record]
    gaps = [(line.base - cell[-1].base) / line.size for cell, line in stacked]
    is_far = len(gaps) > 1 and min(gaps) > 1.8
    is_ticked = any(line.text.startswith(TICKS) for _, line in stacked)
    return (
        is_far or is_ticked or any(share_of_amounts([*cell, line]) == 1 for cell, line in stacked)
    )


def _wraps(found: list[Record], cells: dict[int, Line], above: Line) -> bool:
    record, first = found[-1], cells[min(cells)]
    step = (first.base - above.base) / above.size
    if step < 0.8 or (len(found) == 1 and 0 not in record and 0 not in cells):
        return True
    goes_on = first.text[0].islower() and min(cells) in record and above.text[-1] != ":"
    is_rest = len(cells) < len(record) and (
        goes_on or (len(cells) == 1 and min(cells) > min(record))
    )
    return step < _TIGHT and (is_rest or (goes_on and len(record) == 1))


def table_block(records: list[Record], lines: list[Line]) -> Block:
    width = max(column for record in records for column in record) + 1
    is_backwards = sum(line.is_right_to_left for line in lines) > len(lines) / 3
    order = range(width)[:: -1 if is_backwards else 1]
    text = " ".join(line.text for line in lines)
    index = min(line.index for line in lines)
    block = Table(*bounds(lines), "table", "", index, text)
    block.has_bold_top = all(line.style & BOLD for cell in records[0].values() for line in cell)
    for place, column in enumerate(order):
        if held := [line for record in records for line in record.get(column, ())]:
            left, right = median(line.left for line in held), median(line.right for line in held)
            block.spans[place] = Box(left, 0, right, 0)
    block.cells = [
        [_cell(record.get(column, []), is_header=not number) for column in order]
        for number, record in enumerate(records)
    ]
    block.write()
    return block


def _cell(lines: Row, *, is_header: bool) -> str:
    words = inline.run_on(map(joined, rows_of(lines)))
    return inline.markdown(words, emphasis=0 if is_header else BOLD | ITALIC)
