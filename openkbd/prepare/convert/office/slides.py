"""The order in which a slide is read. A file keeps its shapes in the order that they are drawn."""

import re
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
Box = tuple[float, float, float, float]  # left, top, width and height

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_MARGIN = 0.1  # of a box, which its neighbour may overlap
_THIN = 0.001  # a line, which is beside nothing that starts where it does
_MAX_CUTS = 12  # within one another


class Placed(NamedTuple, Generic[T]):
    shape: T
    box: Box | None
    is_title: bool
    text: str


class _Item(NamedTuple):
    place: int  # in the file
    starts: tuple[float, float]  # down, and across
    ends: tuple[float, float]


def in_reading_order(shapes: list[Placed[T]]) -> list[T]:
    """The title comes first, and shapes that have no position come next."""
    text = "".join(shape.text for shape in shapes)
    is_mirrored = not text.isascii() and 3 * len(_RIGHT_TO_LEFT.findall(text)) > len(text)
    opening, items = [], []
    for place, shape in enumerate(shapes):
        if shape.is_title or shape.box is None:
            opening.append(shape)
            continue
        left, top, width, height = shape.box
        left = -left - width if is_mirrored else left
        ends = (top + (height or _THIN) * (1 - _MARGIN), left + (width or _THIN) * (1 - _MARGIN))
        items.append(_Item(place, (top, left), ends))
    opening.sort(key=lambda shape: not shape.is_title)
    rest = (shapes[item.place] for item in _cut(items, _MAX_CUTS))
    return [shape.shape for shape in (*opening, *rest)]


def _cut(items: list[_Item], cuts: int) -> list[_Item]:
    """Cut into rows or columns: where the file's own order agrees, or else at the widest gaps."""
    choices = []
    for axis in (0, 1) if cuts and len(items) > 1 else ():
        row = sorted(items, key=lambda item: item.starts[axis])
        reach = list(accumulate((item.ends[axis] for item in row), max))
        gaps = {n: row[n].starts[axis] - reach[n - 1] for n in range(1, len(row))}
        gaps = {n: gap for n, gap in gaps.items() if gap >= 0}
        latest = list(accumulate((item.place for item in row), max))
        places = sorted(item.place for item in row)
        if gaps:
            widest = max(gaps.values())
            agreed = [n for n in gaps if latest[n - 1] == places[n - 1]]
            edges = agreed or [n for n, gap in gaps.items() if 2 * gap >= widest]
            choices.append((bool(agreed), widest, edges, row))
    if not choices:
        return sorted(items, key=lambda item: item.starts)
    *_, edges, row = max(choices, key=lambda choice: choice[:2])
    return [item for a, b in pairwise([0, *edges, len(row)]) for item in _cut(row[a:b], cuts - 1)]
