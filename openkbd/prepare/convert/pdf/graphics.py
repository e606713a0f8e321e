"""What a page draws besides text: rules, shapes and pictures."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2  # type: ignore[import-untyped]

from openkbd.prepare.convert.pdf.frame import Frame, address, by_address, raw
from openkbd.prepare.convert.pdf.model import Box, bounds

_on_page = by_address(raw.FPDFPage_GetObject, ctypes.c_void_p)
_in_form = by_address(raw.FPDFFormObj_GetObject, ctypes.c_void_p)
_count_in_form = by_address(raw.FPDFFormObj_CountObjects)
_type_of = by_address(raw.FPDFPageObj_GetType)
_bounds_of = by_address(raw.FPDFPageObj_GetBounds)
_matrix_of = by_address(raw.FPDFPageObj_GetMatrix)
_fill_of = by_address(raw.FPDFPageObj_GetFillColor)
_mode_of = by_address(raw.FPDFPath_GetDrawMode)
_count_segments = by_address(raw.FPDFPath_CountSegments)
_segment = by_address(raw.FPDFPath_GetPathSegment, ctypes.c_void_p)
_clip_of = by_address(raw.FPDFPageObj_GetClipPath, ctypes.c_void_p)
_count_clips = by_address(raw.FPDFClipPath_CountPaths)
_count_clip_segments = by_address(raw.FPDFClipPath_CountPathSegments)
_clip_segment = by_address(raw.FPDFClipPath_GetPathSegment, ctypes.c_void_p)
_point_of = by_address(raw.FPDFPathSegment_GetPoint)
_kind_of = by_address(raw.FPDFPathSegment_GetType)

_THIN = 2.5  # points: no rule is thicker
_SPECK = 5  # points: a smaller shape is not looked into
_LETTER = 14  # points: a picture that is no taller may stand for a character
_LARGE = 40  # points: only a larger one is worth holding against its clipping path
_MAX_IN_FORM = 3000  # objects: a part of a page that has more is one drawing
_MAX_COVERS = 50
_WHITE = 250
Matrix = Any  # of pypdfium2


class Shape(Box):
    is_rectangle: bool = False
    is_filled: bool = True  # with something other than white
    is_bitmap: bool = False
    parts: int = 1


class Picture(Box):
    image: Any  # of pypdfium2
    is_plain: bool  # upright and not cropped, so that its own bytes show the same


class Graphics:
    def __init__(self, frame: Frame) -> None:
        self.shapes: list[Shape] = []
        self.pictures: list[Picture] = []
        self.framing: set[Box] = set()  # the rules and shapes that belong to tables
        self._rules: list[Box] = []
        self._covers = 0
        self._frame = frame
        self._floats, self._ints = (ctypes.c_float * 6)(), (ctypes.c_int * 4)()
        self._to_floats = [ctypes.addressof(self._floats) + 4 * index for index in range(4)]
        self._to_ints = [ctypes.addressof(self._ints) + 4 * index for index in range(4)]
        page, count = address(frame.page), raw.FPDFPage_CountObjects(frame.page)
        self._walk([_on_page(page, index) for index in range(count)], None, frame.whole)
        self.across = _joined([rule for rule in self._rules if rule.width >= rule.height])
        down = _joined([_turned(rule) for rule in self._rules if rule.width < rule.height])
        self.down = list(map(_turned, down))

    def _walk(self, objects: list[int], matrix: Matrix, visible: Box) -> None:
        for drawn in objects:
            kind = _type_of(drawn)
            if kind == raw.FPDF_PAGEOBJ_TEXT or not _bounds_of(drawn, *self._to_floats):
                continue
            corners = self._floats[:4]
            whole = self._frame.box(*(matrix.on_rect(*corners) if matrix else corners))
            if not whole.is_near(visible):
                continue
            box = whole
            if max(whole.width, whole.height) > _LARGE:
                box = self._clipped(drawn, matrix, whole.within(visible))
            edges = box.left, box.top, box.right, box.bottom
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = _count_in_form(drawn)
                if count > _MAX_IN_FORM and box.area < self._frame.whole.area / 2:
                    self.shapes.append(Shape(*edges, parts=count))
                else:
                    inside = [_in_form(drawn, index) for index in range(count)]
                    self._walk(inside, self._matrix(drawn, matrix), box)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._path(drawn, matrix, box)
            elif min(box.width, box.height) <= _THIN:
                self._rules.append(box)
            elif box.height < _LETTER and box.width < 3 * box.height + _SPECK:
                self.shapes.append(Shape(*edges, is_bitmap=kind == raw.FPDF_PAGEOBJ_IMAGE))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                a, b, c, d, *_ = self._matrix(drawn, matrix).get()
                is_upright = not self._frame.turns and min(a, d) > 100 * max(abs(b), abs(c))
                handle = ctypes.cast(drawn, raw.FPDF_PAGEOBJECT)
                image = pypdfium2.PdfObject(handle, page=self._frame.page, pdf=self._frame.page.pdf)
                self.pictures.append(
                    Picture(*edges, image, is_upright and box.area > 0.97 * whole.area)
                )
            else:
                self.shapes.append(Shape(*edges))

    def _path(self, drawn: int, matrix: Matrix, box: Box) -> None:
        _mode_of(drawn, *self._to_ints[:2])
        is_filled, is_stroked = map(bool, self._ints[:2])
        if is_filled and _fill_of(drawn, *self._to_ints):
            is_filled = min(self._ints[:3]) < _WHITE and self._ints[3] > 0
            if not is_filled and self._ints[3] == 255 and min(box.width, box.height) > _LARGE:
                self._cover(drawn, matrix, box)
        if not (is_filled or is_stroked):
            return
        if min(box.width, box.height) <= _THIN:
            self._rules.append(box)
        elif max(box.width, box.height) < _SPECK or not (parts := self._upright(drawn, matrix)):
            self.shapes.append(Shape(box.left, box.top, box.right, box.bottom, False, is_filled))
        else:
            for sides in parts:
                part = Box(*bounds(sides)).within(box)
                if min(part.width, part.height) <= _THIN:
                    self._rules.append(part)
                    continue
                if is_stroked:
                    self._rules += (side.within(box) for side in sides if side.is_near(box))
                self.shapes.append(
                    Shape(part.left, part.top, part.right, part.bottom, True, is_filled)
                )

    def _cover(self, path: int, matrix: Matrix, box: Box) -> None:
        """A white rectangle crops a drawing. What is left under it would strike out later text."""
        self._covers += 1
        if self._covers <= _MAX_COVERS and len(self._upright(path, matrix)) == 1:
            inner = Box(box.left + _THIN, box.top + _THIN, box.right - _THIN, box.bottom - _THIN)
            self._rules = [
                rule
                for rule in self._rules
                if not inner.holds(rule) or rule.width > box.width or rule.height > box.height
            ]

    def _upright(self, path: int, matrix: Matrix) -> list[list[Box]]:
        """The sides of each part of a path, unless any is curved or slanted."""
        matrix = self._matrix(path, matrix)
        parts: list[list[Box]] = [[]]
        last = (0.0, 0.0)
        for index in range(_count_segments(path)):
            segment = _segment(path, index)
            kind, point = _kind_of(segment), self._point(segment, matrix)
            if kind == raw.FPDF_SEGMENT_MOVETO:
                parts.append([])
            else:
                side = self._frame.box(*last, *point)
                if kind == raw.FPDF_SEGMENT_BEZIERTO or min(side.width, side.height) > 1:
                    return []
                parts[-1].append(side)
            last = point
        return list(filter(None, parts))

    def _clipped(self, drawn: int, matrix: Matrix, box: Box) -> Box:
        clip = _clip_of(drawn)
        for path in range(_count_clips(clip) if clip else 0):
            if 0 < (count := _count_clip_segments(clip, path)) < 30:
                points = [self._point(_clip_segment(clip, path, i), matrix) for i in range(count)]
                xs, ys = zip(*points, strict=True)
                box = box.within(self._frame.box(min(xs), min(ys), max(xs), max(ys)))
        return box

    def _point(self, segment: int, matrix: Matrix) -> tuple[float, float]:
        _point_of(segment, *self._to_floats[:2])
        x, y = self._floats[:2]
        return matrix.on_point(x, y) if matrix else (x, y)

    def _matrix(self, drawn: int, outer: Matrix) -> Matrix:
        _matrix_of(drawn, self._to_floats[0])
        matrix = pypdfium2.PdfMatrix(*self._floats[:])
        return matrix.multiply(outer) if outer else matrix


def _turned(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined(rules: list[Box]) -> list[Box]:
    """Make one rule of those that continue each other, as the borders of a row's cells do."""
    joined: list[Box] = []
    for level in _levels(rules):
        start = len(joined)
        for rule in sorted(level, key=lambda rule: rule.left):
            if len(joined) > start and rule.left <= joined[-1].right + 1.5:
                joined[-1].right = max(joined[-1].right, rule.right)
            else:
                joined.append(rule)
    return joined


def _levels(rules: list[Box]) -> Iterator[list[Box]]:
    level: list[Box] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if level and rule.y > level[0].y + 0.8:
            yield level
            level = []
        level.append(rule)
    yield level
