"""What lies on top of a page: links, the fields of a form, and what readers have added."""

import ctypes
from collections.abc import Iterator
from typing import Any

from openkbd.kb.urls import LONGEST
from openkbd.prepare.convert import notation
from openkbd.prepare.convert.pdf.frame import Frame, raw
from openkbd.prepare.convert.pdf.model import FIELD, Block, Box, Word
from openkbd.prepare.convert.syntax import escape, one_line

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13
_DRAWINGS = {
    getattr(raw, f"FPDF_ANNOT_{kind}")
    for kind in ("INK", "STAMP", "LINE", "SQUARE", "CIRCLE", "POLYGON", "POLYLINE")
}
_FIELD_SIZE = 10  # points


class Annotations:
    def __init__(self, frame: Frame) -> None:
        self.links: list[tuple[Box, str]] = []
        self.fields: list[Word] = []
        self.struck: list[Box] = []
        self.notes: list[Block] = []
        self.has_drawings = False
        self._frame = frame
        for index in range(raw.FPDFPage_GetAnnotCount(frame.page)):
            annotation = raw.FPDFPage_GetAnnot(frame.page, index)
            if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                self._read(annotation)
            raw.FPDFPage_CloseAnnot(annotation)

    def _read(self, annotation: Any) -> None:
        kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rect)
        box = self._frame.box(rect.left, rect.bottom, rect.right, rect.top)
        edges = box.left, box.top, box.right, box.bottom
        if kind == raw.FPDF_ANNOT_LINK:
            if url := self._url(annotation):
                self.links += ((part, url) for part in list(self._quads(annotation)) or [box])
        elif kind == raw.FPDF_ANNOT_WIDGET:
            if value := self._value(annotation):
                size = min(_FIELD_SIZE, max(box.height, 4))
                base = min(box.y, box.top + size) + 0.3 * size
                place = box.left, base - 0.75 * size, box.right, base + 0.2 * size
                self.fields.append(Word(*place, value, base, size, FIELD))
        elif kind != raw.FPDF_ANNOT_POPUP:  # which repeats its parent
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                self.struck += list(self._quads(annotation)) or [box]
            if text := _entry(annotation, b"Contents"):
                author = _entry(annotation, b"T")
                note = f"> Note{f' by {escape(author)}' if author else ''}: {escape(text)}"
                self.notes.append(Block(*edges, "note", note, text=text))
            else:
                self.has_drawings |= kind in _DRAWINGS or kind == raw.FPDF_ANNOT_FREETEXT

    def _url(self, annotation: Any) -> str:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        url, document = ctypes.create_string_buffer(LONGEST), self._frame.page.pdf
        fits = action and raw.FPDFAction_GetURIPath(document, action, url, LONGEST) <= LONGEST
        return url.value.decode(errors="replace") if fits else ""

    def _quads(self, annotation: Any) -> Iterator[Box]:
        quad = raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield self._frame.box(min(xs), min(ys), max(xs), max(ys))

    def _value(self, widget: Any) -> str:
        form = self._frame.page.pdf.formenv
        kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
        state = _entry(widget, b"AS")
        if kind < 0:  # merging PDFs often leaves fields without their form
            return notation.tick(state != "Off") if state else _entry(widget, b"V")
        if kind in _TICKS:
            is_ticked = state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)
            return notation.tick(is_ticked)
        if kind in _CHOICES:
            options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if chosen := [i for i in options if raw.FPDFAnnot_IsOptionSelected(form, widget, i)]:
                return ", ".join(
                    _text(raw.FPDFAnnot_GetOptionLabel, form, widget, i) for i in chosen
                )
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD
        has_text = kind in (*_CHOICES, raw.FPDF_FORMFIELD_TEXTFIELD) and not is_secret
        return _text(raw.FPDFAnnot_GetFormFieldValue, form, widget) if has_text else ""


def _entry(annotation: Any, key: bytes) -> str:
    return _text(raw.FPDFAnnot_GetStringValue, annotation, key)


def _text(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    units = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, units, size)
    return one_line(bytes(units).decode("utf-16-le", "replace").rstrip("\0"))
