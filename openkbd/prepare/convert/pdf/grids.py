"""Tables whose cells are divided by rules."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator

from openkbd.prepare.convert.pdf.cells import (
    AMOUNT,
    Record,
    Row,
    drawn_together,
    records,
    table_block,
)
from openkbd.prepare.convert.pdf.graphics import Graphics
from openkbd.prepare.convert.pdf.lines import rows_of
from openkbd.prepare.convert.pdf.model import Block, Box, Line, bounds

_TOUCH = 3  # points between rules that meet
_MAX_PAIRS = 500_000  # of rules; more are a drawing


class Grid(Box):
    across: list[Box]
    down: list[Box]


def grids(graphics: Graphics) -> Iterator[Grid]:
    """Each set of rules that cross one another, the smallest first."""
    across = [rule for rule in graphics.across if rule.width > 8]
    down = [rule for rule in graphics.down if rule.height > 6]
    if len(across) * len(down) > _MAX_PAIRS:
        return
    groups: list[tuple[set[Box], list[Box]]] = []
    for wall in down:
        if floors := {rule for rule in across if rule.is_near(wall, _TOUCH)}:
            walls = [wall]
            for group in [group for group in groups if not floors.isdisjoint(group[0])]:
                groups.remove(group)
                floors |= group[0]
                walls += group[1]
            groups.append((floors, walls))
    found = (Grid(*bounds([*floors, *walls]), list(floors), walls) for floors, walls in groups)
    yield from sorted(found, key=lambda grid: grid.area)


def ruled(grid: Grid, lines: list[Line]) -> Block | None:
    """`lines` are those inside the grid. It is no table unless the rules divide every column."""
    xs = _apart([grid.left, *(rule.x for rule in grid.down), grid.right])
    ys = _apart([grid.top, *(rule.y for rule in grid.across), grid.bottom])
    if len(xs) < 3:
        return None
    cells: defaultdict[tuple[int, int, int, int], Row] = defaultdict(list)
    walls = {y: [r.x for r in grid.down if r.top < y < r.bottom] for y in {o.y for o in lines}}
    floors = {x: [r.y for r in grid.across if r.left < x < r.right] for x in {o.x for o in lines}}
    for borders in (*walls.values(), *floors.values()):
        borders.sort()
    for line in lines:
        cells[*_span(ys, floors[line.x], line.y), *_span(xs, walls[line.y], line.x)].append(line)
    filled = sum((bottom - top) * (right - left) for top, bottom, left, right in cells)
    is_sparse = len(cells) < 3 or filled < 0.2 * (len(xs) - 1) * (len(ys) - 1)
    is_frame = len(cells) < 6 and sum(line.is_prose for line in lines) > 30
    undivided = sum(len(row) > 1 for cell in cells.values() for row in rows_of(cell))
    if is_sparse or is_frame or undivided > max(len(lines) / 12, 1):
        return None
    rows = [row for band in _bands(cells, len(xs) - 1) for row in _unstacked(band)]
    if len(rows) > 2 and _heads_groups(*rows[:2]):
        rows[:2] = [_one_header(*rows[:2])]
    return table_block(rows, lines) if len(rows) > 1 and max(map(len, rows)) > 1 else None


def _bands(cells: dict[tuple[int, int, int, int], Row], width: int) -> list[Record]:
    """A label belongs to each row and column that it spans. An amount must not count twice."""
    bands: defaultdict[int, Record] = defaultdict(dict)
    for (top, _, left, _), cell in cells.items():
        bands[top].setdefault(left, []).extend(cell)
    for (top, bottom, left, right), cell in cells.items():
        text = " ".join(line.text for line in cell)
        if len(text) < 40 and len(cell) < 3 and right - left < width and not AMOUNT.fullmatch(text):
            for row in bands.keys() & range(top, bottom):
                for column in range(left, right):
                    bands[row].setdefault(column, cell)
    return [bands[top] for top in sorted(bands)]


def _heads_groups(upper: Record, lower: Record) -> bool:
    spans = len({cell[0] for cell in upper.values()}) < len(upper)
    is_corner_tall = 0 not in upper or 0 not in lower or upper[0][0] is lower[0][0]
    return spans and (
        is_corner_tall
        or not all(AMOUNT.fullmatch(cell[0].text) for column, cell in lower.items() if column)
    )


def _one_header(upper: Record, lower: Record) -> Record:
    """Markdown has one row for it, so a heading over several columns goes before each of theirs."""
    both = {column: upper.get(column, []) + lower.get(column, []) for column in upper | lower}
    return {column: list(dict.fromkeys(lines)) for column, lines in both.items()}


def _apart(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place - kept[-1] > 4:
            kept.append(place)
    return kept


def _span(places: list[float], borders: list[float], centre: float) -> tuple[int, int]:
    """Between which of the places lie the nearest borders, or else the grid's edges."""
    number = bisect(borders, centre)
    before = borders[number - 1] if number else places[0]
    after = borders[number] if number < len(borders) else places[-1]
    first = min(bisect(places, before) - 1, len(places) - 2)
    return first, max(bisect(places, after) - 1, first + 1)


def _unstacked(band: Record) -> list[Record]:
    """Many tables have no rules between their rows, but then amounts stand under each other,
    or the rows are drawn in turn."""
    lines = list(dict.fromkeys(line for cell in band.values() for line in cell))
    amounts = max(sum(bool(AMOUNT.fullmatch(line.text)) for line in cell) for cell in band.values())
    rows = rows_of(lines)
    if sum(len(row) > 1 for row in rows) < 2 or (
        amounts < 2 and (len(rows) < 3 or any(drawn_together(rows)))
    ):
        return [band]
    column_of = {
        line: column for column, cell in sorted(band.items(), reverse=True) for line in cell
    }
    return records(rows, column_of, [], is_by_line=amounts > 1)
