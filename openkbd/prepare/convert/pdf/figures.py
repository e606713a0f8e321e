"""Figures: whatever is drawn close together, with the labels on it, is one picture."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from openkbd.prepare.convert.pdf.frame import Frame
from openkbd.prepare.convert.pdf.graphics import Graphics, Picture, Shape
from openkbd.prepare.convert.pdf.model import (
    BOLD,
    CAPTION,
    FIELD,
    RECOGNISED,
    SIDEWAYS,
    Block,
    Box,
    Line,
    bounds,
    usual_size,
)

_MIN_SIDE = 24  # points: smaller pictures are bullets and icons
_NEAR, _BESIDE = 6, 30  # points between the parts of a drawing, and between drawings of a figure
_PANEL = 1500  # square points: no paragraph fits on less
_MAX_FIGURES = 100  # on a page


class Figure(Box):
    parts: list[Box]
    labels: list[Line] = []


def find(graphics: Graphics, lines: list[Line], tables: list[Block], page: Box) -> list[Figure]:
    read = {line for line in lines if line.style & RECOGNISED}
    text = _running_text(lines) | read
    backdrops: list[Figure] = []
    parts: list[Figure] = []
    for part in (*graphics.pictures, *graphics.shapes, *graphics.across, *graphics.down):
        is_picture, alone = (
            isinstance(part, Picture),
            Figure(part.left, part.top, part.right, part.bottom, [part]),
        )
        is_backdrop = part.area > 0.8 * page.area or (
            part.area > _PANEL and _is_behind_text(part, text)
        )
        is_long_rule = (
            type(part) is Box and max(part.width / page.width, part.height / page.height) > 0.7
        )
        if is_picture and (is_backdrop or read):
            backdrops.append(alone)
        elif not (is_backdrop or is_long_rule or part in graphics.framing):
            parts.append(alone)
    groups = sorted(_gathered(parts), key=lambda group: -group.area)[:_MAX_FIGURES]
    groups = [
        group for group in groups if strokes(group.parts) >= 20 or not _is_behind_text(group, text)
    ]
    obstacles: list[Box] = [*text, *tables]
    figures = [group for group in _with_neighbours(groups, obstacles) if _is_figure(group, lines)]
    size = usual_size(text or lines)
    watermarks = {line for line in lines if line.style & SIDEWAYS and line.size > 3 * size}
    free = [line for line in lines if line not in text and line not in watermarks]
    for figure in figures:
        _take_labels(figure, free, size)
    behind = (
        group for group in _gathered(backdrops) if min(group.width, group.height) >= _MIN_SIDE
    )
    return [*behind, *_with_neighbours(figures, obstacles)]


def _running_text(lines: list[Line]) -> set[Line]:
    """Paragraphs with their short last lines, and captions."""
    text = {line for line in lines if CAPTION.match(line.text) and len(line.words) > 2}
    for above, line in pairwise(lines):
        is_next = 0 < line.base - above.base < 2 * line.size and above.shared_width(line) > 0
        is_alike = line.is_prose or abs(line.left - above.left) < 2 * line.size
        if above.is_prose and is_next and is_alike and abs(above.size - line.size) < 1:
            text |= {above, line}
    return text


def _is_behind_text(box: Box, text: set[Line]) -> bool:
    return sum(line.area for line in text if box.holds(line)) > 0.12 * box.area


def _gathered(groups: list[Figure], gap: float = _NEAR) -> list[Figure]:
    """Merge those that nearly touch, in sweeps down the page."""
    while True:
        done: list[Figure] = []
        open_: list[Figure] = []
        for group in sorted(groups, key=lambda group: group.top):
            for other in open_:
                if other.is_near(group, gap):
                    _absorb(other, group)
                    break
            else:
                done += (other for other in open_ if other.bottom + gap < group.top)
                open_ = [other for other in open_ if other.bottom + gap >= group.top] + [group]
        if len(done) + len(open_) == len(groups):
            return groups
        groups = done + open_


def _absorb(figure: Figure, other: Figure) -> None:
    figure.left, figure.top, figure.right, figure.bottom = bounds((figure, other))
    figure.parts += other.parts
    figure.labels += other.labels


def _with_neighbours(groups: list[Figure], obstacles: list[Box]) -> list[Figure]:
    merged: list[Figure] = []
    for group in groups:
        for other in merged:
            if other.is_near(group, _BESIDE) and not (
                is_one_picture(other) and is_one_picture(group)
            ):
                both = Box(*bounds((group, other)))
                between = (o for o in obstacles if both.is_near(o, -2) and not group.holds(o))
                is_part = strokes(other.parts + group.parts) >= 1
                if (
                    is_part
                    and min(group.width, group.height) > 3
                    and all(map(other.holds, between))
                ):
                    _absorb(other, group)
                    break
        else:
            merged.append(group)
    return merged if len(merged) == len(groups) else _with_neighbours(merged, obstacles)


def is_one_picture(group: Figure) -> bool:
    return len(group.parts) == 1 and isinstance(group.parts[0], Picture)


def strokes(parts: Iterable[Box]) -> float:
    """How many of them belong in a drawing, and not in a table or a frame."""
    count = 0.0
    for part in parts:
        if isinstance(part, Shape):
            count += 0 if part.is_rectangle else part.parts
        elif isinstance(part, Picture):
            count += 1
        elif 2 < max(part.width, part.height) < 8:  # a tick on an axis, or an arrow's head
            count += 0.25
    return count


def _is_figure(group: Figure, lines: list[Line]) -> bool:
    if min(group.width, group.height) < _MIN_SIDE:
        return False
    if sum(part.area for part in group.parts if isinstance(part, Picture)) > group.area / 4:
        return True
    inside = [line for line in lines if group.holds(line)]
    if any(word.style & FIELD for line in inside for word in line.words):
        return False
    covered = sum(line.area for line in inside) / group.area
    boxes = [part for part in group.parts if isinstance(part, Shape)]
    held = {box for box in boxes[:100] if any(map(box.holds, inside))}
    bare = [
        box for box in boxes[:50] if box not in held and (box.is_filled or not box.is_rectangle)
    ]
    if (drawn := strokes(group.parts)) >= 1:
        return covered < (0.4 if drawn >= 6 else 0.2) and (bool(bare) or len(group.parts) > 8)
    bars = sum(not any(_are_tiles(box, other) for other in held) for box in bare)
    return covered < 0.12 and (bars > 2 or (len(group.parts) > 10 and covered < 0.03))


def _are_tiles(one: Box, other: Box) -> bool:
    """As are the shaded cells of a row, or the shaded lines of a listing."""
    down = abs(one.top - other.top) + abs(one.bottom - other.bottom)
    return min(down, abs(one.left - other.left) + abs(one.right - other.right)) < 1


def _take_labels(figure: Figure, free: list[Line], size: float) -> None:
    """Take the lines on it out of `free`, and then the short ones around it."""
    for reach in (0, 10, 10, 10) if len(figure.parts) > 1 else (0,):
        labels = [
            line
            for line in free
            if figure.holds(line)
            or (
                reach
                and figure.is_near(line, reach)
                and (
                    line.size < 0.9 * size
                    or line.style & SIDEWAYS
                    or not (line.is_prose or line.style & BOLD or line.size > 1.1 * size)
                )
            )
        ]
        _absorb(figure, Figure(*bounds([figure, *labels]), [], labels))
        taken = set(labels)
        free[:] = [line for line in free if line not in taken]


def in_scan(frame: Frame, lines: list[Line], ink: Iterable[Box]) -> list[Figure]:
    """A scan is all picture. Its figures are the gaps above captions, and patches of `ink`."""
    text = _running_text(lines)
    found = list(_above_captions(frame, lines, text))
    for patch in _gathered([Figure(*bounds([s]), [Shape(*bounds([s]))]) for s in ink], _BESIDE / 2):
        if min(patch.width, patch.height) < 2 * _MIN_SIDE:
            continue
        is_dense = sum(spot.area for spot in patch.parts) > 0.1 * patch.area  # unlike a frame
        if is_dense and sum(line.area for line in lines if patch.holds(line)) < 0.2 * patch.area:
            near = [line for line in lines if patch.is_near(line, _BESIDE / 2) and line not in text]
            found.append(Figure(*bounds([patch, *near]), patch.parts))
    return _with_neighbours(_gathered(found), list(text))


def _above_captions(frame: Frame, lines: list[Line], text: set[Line]) -> Iterator[Figure]:
    found: list[Figure] = []
    for line in (line for line in lines if CAPTION.match(line.text)):
        column = [other for other in (line, *text) if other.shared_width(line) > 0]
        top = max(
            (other.bottom for other in column if other.y < line.top),
            default=0.08 * frame.whole.height,
        )
        if line.top - top < 7 * line.size:
            continue
        gap = Figure(
            min(o.left for o in column), top + 2, max(o.right for o in column), line.top - 2, []
        )
        beside = [other for other in text if gap.top < other.y < gap.bottom]
        gap.left = max([gap.left, *(o.right + 2 for o in beside if o.right < line.left)])
        gap.right = min([gap.right, *(o.left - 2 for o in beside if o.left > line.right)])
        gap.labels = [other for other in lines if gap.holds(other) and other not in text]
        is_new = not any(map(gap.holds, found))
        if is_new and gap.width > _MIN_SIDE and sum(o.area for o in gap.labels) < 0.2 * gap.area:
            found.append(gap)
            yield gap
