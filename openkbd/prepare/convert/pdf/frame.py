"""A page of PDFium's, turned so that most of its text is upright."""

import ctypes
from collections import Counter
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from PIL.Image import Image

from openkbd.prepare.convert.pdf.model import Box

raw = pypdfium2.raw
_SAMPLES = 40  # characters that vote on the direction
_MAX_PIXELS = 25_000_000


def by_address(function: Any, result: Any = ctypes.c_int) -> Any:
    """The same function with pointers as plain numbers, which is several times as quick."""
    numbers = (ctypes.c_int, ctypes.c_ulong)
    arguments = [kind if kind in numbers else ctypes.c_void_p for kind in function.argtypes]
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result, *arguments))


def address(handle: Any) -> int:
    return ctypes.cast(handle.raw, ctypes.c_void_p).value or 0


def quarter_turns(x: float, y: float) -> int:
    """How often to turn a page clockwise, for text in this direction to run to the right."""
    return (0 if x >= 0 else 2) if abs(x) >= abs(y) else (1 if y > 0 else 3)


class Frame:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.page = page
        self.turns: int = page.get_rotation() // 90
        self.text = page.get_textpage()
        if (turns := self._direction()) != self.turns:
            self.turns = turns
            page.set_rotation(90 * turns)
            self.text = page.get_textpage()  # PDFium orders each line as it is displayed
        self._left, self._bottom, self._right, self._top = page.get_bbox()
        self.whole = self.box(*page.get_bbox())

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        """Take a rectangle from the PDF's own coordinates."""
        if not self.turns and left <= right and bottom <= top:  # as for nearly every word
            return Box(left - self._left, self._top - top, right - self._left, self._top - bottom)
        (x0, y0), (x1, y1) = self.point(left, bottom), self.point(right, top)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

    def point(self, x: float, y: float) -> tuple[float, float]:
        match self.turns:
            case 0:
                return x - self._left, self._top - y
            case 1:
                return y - self._bottom, x - self._left
            case 2:
                return self._right - x, y - self._bottom
        return self._top - y, self._right - x

    def render(self, box: Box, scale: float, *, is_grey: bool = False) -> Image:
        """Draw a part of the page, at `scale` pixels to the point or as near as memory allows."""
        scale = min(scale, (_MAX_PIXELS / box.area) ** 0.5)
        size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        kind = raw.FPDFBitmap_Gray if is_grey else raw.FPDFBitmap_BGRx
        bitmap = pypdfium2.PdfBitmap.new_native(*size, kind)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        place = -box.left, -box.top, self.whole.width, self.whole.height
        pixels = (round(length * scale) for length in place)
        raw.FPDF_RenderPageBitmap(bitmap, self.page, *pixels, 0, raw.FPDF_ANNOT)
        image: Image = bitmap.to_pil().convert("L" if is_grey else "RGB")
        return image

    def _direction(self) -> int:
        count, matrix = self.text.count_chars(), raw.FS_MATRIX()
        votes = Counter({self.turns: 0})
        for index in range(0, count, count // _SAMPLES + 1):
            if raw.FPDFText_GetUnicode(self.text, index) > ord(" "):
                raw.FPDFText_GetMatrix(self.text, index, matrix)
                sign = -1 if raw.FPDFText_GetFontSize(self.text, index) < 0 else 1
                votes[quarter_turns(sign * matrix.a, sign * matrix.b)] += 1
        return votes.most_common(1)[0][0]
