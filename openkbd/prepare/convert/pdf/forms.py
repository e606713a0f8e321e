"""Putting among the words what a page shows by other means: fields, ticked boxes and bullets."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from openkbd.prepare.convert import notation
from openkbd.prepare.convert.pdf.fonts import UNKNOWN
from openkbd.prepare.convert.pdf.frame import Frame
from openkbd.prepare.convert.pdf.graphics import Graphics, Shape
from openkbd.prepare.convert.pdf.marks import WordIndex
from openkbd.prepare.convert.pdf.model import RIGHT_TO_LEFT, TICKS, Box, Word

_TICK_BOX = (6, 18)  # points
_MAX_SHAPES = 500  # small ones; a page with more is a drawing
_MAX_LETTERS = 2000  # likewise
_ABOVE = 40  # points: how far a label may be above its field


class _Candidate(NamedTuple):
    """What may be a box to tick."""

    box: Shape
    label: Word
    inside: list[Shape]
    is_empty: bool
    is_far: bool  # from its label


def with_fields(words: list[Word], fields: list[Word], index: WordIndex) -> list[Word]:
    """A tick goes before its label, and a value after."""
    if not fields:
        return words
    line_ends = {
        word for word, then in pairwise(words) if abs(then.base - word.base) > word.size / 2
    }
    before: defaultdict[Word, list[Word]] = defaultdict(list)
    after: defaultdict[Word | None, list[Word]] = defaultdict(list)
    for field in sorted(fields, key=lambda field: (round(field.base / 4), field.left)):
        level = index.between(field.base - 0.6 * field.size, field.base + 0.6 * field.size)
        left = max((w for w in level if w.left < field.left), key=lambda w: w.left, default=None)
        right = min((w for w in level if w.left >= field.left), key=lambda w: w.left, default=None)
        is_mark = field.text in (*TICKS, "•")
        if right and (not left or (is_mark and right.left - field.right < 3 * right.size)):
            before[right].append(_level_with(field, right))
            right.is_spaced = True
        elif left:
            after[left].append(_level_with(field, left))
        else:
            above = (w for w in index.between(field.base - _ABOVE, field.base) if w in line_ends)
            label = min(
                above,
                key=lambda w: field.base - w.base - min(w.shared_width(field), 0),
                default=None,
            )
            after[label].append(field)
    placed = (
        each for word in words for each in (*before.get(word, ()), word, *after.get(word, ()))
    )
    return [*placed, *after[None]]


def _level_with(field: Word, word: Word) -> Word:
    field.top, field.bottom, field.base, field.size = word.top, word.bottom, word.base, word.size
    return field


def drawn_marks(frame: Frame, index: WordIndex, graphics: Graphics) -> Iterator[Word]:
    """Small squares and circles beside words. They are taken out of the graphics."""
    smallest, largest = _TICK_BOX
    small = [shape for shape in graphics.shapes if max(shape.width, shape.height) <= largest]
    if len(small) > _MAX_SHAPES:
        return
    taken: set[Shape] = set()
    boxes: list[_Candidate] = []
    for box in sorted(small, key=lambda shape: -shape.area):
        if box in taken or abs(box.width - box.height) > 1:
            continue
        row = index.between(box.y, box.bottom + 4)
        if any(word.shared_width(box) > 0 for word in row):
            continue
        reach = 3 if box.width >= smallest else 1.5
        beside = (word for word in row if 0 < _gap(box, word) < reach * word.size)
        label = min(beside, key=lambda word: _gap(box, word), default=None)
        last = max((word for word in row if word.x < box.x), key=lambda word: word.x, default=None)
        room = (box.left - last.right) / last.size if last else math.inf
        if box.width < smallest:
            if label and room > 2:
                yield _mark(box, label, "•")
        elif box.is_bitmap and not _is_framed(frame, box):
            continue  # a letter
        elif word := label or (last if _is_alone(box, small) else None):
            inside = [shape for shape in small if box.holds(shape)]
            is_far = not (label or (room < 3 and box.is_rectangle and not box.is_filled))
            is_bare = len(inside) == 1 and not box.is_filled
            is_watermarked = is_bare and any(other.holds(box) for other in index.sideways)
            is_empty = is_watermarked or _is_empty(frame, box)
            boxes.append(_Candidate(box, word, inside, is_empty, is_far))
            taken.update(inside)
    for candidate in boxes:
        if _is_tick_box(candidate, boxes):
            yield _mark(candidate.box, candidate.label, notation.tick(not candidate.is_empty))
        else:
            taken.difference_update(candidate.inside)
    graphics.shapes = [shape for shape in graphics.shapes if shape not in taken]


def _is_tick_box(candidate: _Candidate, candidates: list[_Candidate]) -> bool:
    """An icon or a chart's key is none: it has no empty twin, and no stroke in it."""
    box, _, inside, _, is_far = candidate
    twins = [other for other in candidates if abs(other.box.width - box.width) < 1.5]
    if is_far:  # as in a table of answers
        in_line = [o for o in twins if min(abs(o.box.x - box.x), abs(o.box.y - box.y)) < 0.5]
        return len(in_line) > 1 and any(other.is_empty for other in twins)
    has_stroke = len(inside) > 1 and not all(shape.is_rectangle for shape in inside)
    is_box = box.is_rectangle or not inside[-1].is_filled
    return any(other.is_empty for other in twins) or (is_box and has_stroke)


def _is_alone(box: Shape, small: list[Shape]) -> bool:
    """Whether no other shape touches it, as in a diagram."""
    return all(box.holds(other) for other in small if box.is_near(other, 2))


def _gap(box: Box, label: Word) -> float:
    return box.left - label.right if RIGHT_TO_LEFT.match(label.text) else label.left - box.right


def drawn_letters(words: list[Word], index: WordIndex, graphics: Graphics) -> Iterator[Word]:
    """Some PDFs set symbols as tiny pictures between the words. Say that something is there."""
    bitmaps = [shape for shape in graphics.shapes if shape.is_bitmap][:_MAX_LETTERS]
    following = dict(pairwise(words)) if bitmaps else {}
    taken = set()
    for shape in bitmaps:
        row = index.between(shape.y - 3, shape.bottom + 5)
        near = [word for word in row if word.shared_width(shape) > -8 * word.size]
        if len(near) < 3 or any(word.shared_width(shape) > 1 for word in near):
            continue
        taken.add(shape)
        left = max(
            (word for word in near if word.x < shape.x), key=lambda word: word.x, default=None
        )
        if left and (right := following.get(left)) and right in row and right.x > shape.x:
            yield _mark(shape, left, UNKNOWN)
    graphics.shapes = [shape for shape in graphics.shapes if shape not in taken]


def _is_framed(frame: Frame, box: Box) -> bool:
    """Whether ink runs along the whole of each side."""
    ink = frame.render(box, 3, is_grey=True).point(lambda shade: shade < 200)
    width, height = ink.size
    across = (ink.crop((0, y, width, y + 4)).getprojection()[0] for y in (0, height - 4))
    down = (ink.crop((x, 0, x + 4, height)).getprojection()[1] for x in (0, width - 4))
    return all(sum(side) > 0.8 * len(side) for side in (*across, *down))


def _is_empty(frame: Frame, box: Box) -> bool:
    reach = 0.27 * box.width
    middle = Box(box.x - reach, box.y - reach, box.x + reach, box.y + reach)
    return not any(frame.render(middle, 3, is_grey=True).histogram()[:200])


def _mark(box: Box, label: Word, text: str) -> Word:
    return Word(box.left, label.top, box.right, label.bottom, text, label.base, label.size)
