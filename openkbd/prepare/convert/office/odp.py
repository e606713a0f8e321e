"""The slides of an `odp`: their boundaries, their order of reading, and what their masters add."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.office import marks, slides
from openkbd.prepare.convert.office.elements import (
    attribute,
    children,
    find,
    measure,
    name_of,
    new,
    text_of,
)
from openkbd.prepare.convert.office.odf_styles import Styles
from openkbd.prepare.convert.office.reading import FOOTER, HEADER, Reading, labelled

_PER_INCH = {"cm": 2.54, "mm": 25.4, "pt": 72, "pc": 6, "px": 96}
_FURNITURE = ("footer", "date-time", "header", "page-number")


def masters(deck: Element, shared: Element, styles: Styles) -> Iterator[Element]:
    """Yield each that shows, with only the shapes that are neither prompts nor pictures."""
    pages = children(deck, "page")
    used = {
        attribute(p, "master-page-name")
        for p in pages
        if _shows(p, "background-objects-visible", styles)
    }
    for master in children(find(shared, "master-styles"), "master-page"):
        if (name := attribute(master, "name")) in used:
            own = (page for page in pages if attribute(page, "master-page-name") == name)
            kinds = (
                ("", "footer") if any(_shows(p, "display-footer", styles) for p in own) else ("",)
            )
            shapes = (
                e for e in master if e.tag.startswith("draw:") and attribute(e, "class") in kinds
            )
            yield new("draw:g", *(shape for shape in shapes if text_of(shape).strip()))


def arrange(
    deck: Element, numbers: dict[Element, int], opening: Element, styles: Styles, reading: Reading
) -> None:
    declared = {
        attribute(e, "name"): text_of(e)
        for e in children(deck, "header-decl", "footer-decl", "date-time-decl")
    }
    seen = {""}
    for page in children(deck, "page"):
        ending = new("text:p", *children(page, "note"))  # the marks of its comments
        footers = [text_of(e) for e in page if attribute(e, "class") == "footer"]
        for kind in ("footer", "date-time"):
            if _shows(page, f"display-{kind}", styles):
                footers.append(declared.get(attribute(page, f"use-{kind}-name"), ""))
        for footer in map(marks.written, footers):
            if footer not in seen:
                seen.add(footer)
                ending.append(new("text:span", text=reading.block(labelled(FOOTER, footer))))
        notes = children(page, "notes")
        for part in notes:
            for kind, label in (("header", HEADER), ("footer", FOOTER)):
                text = declared.get(attribute(part, f"use-{kind}-name"), "")
                reading.repeat(label, marks.written(text))
            part[:] = [e for e in part if attribute(e, "class") not in _FURNITURE]
        _order(page)
        # anydoc puts titles first, so the boundary is one.
        start = _frame(new("text:p", text=reading.block(reading.slide(numbers[page]))))
        start.set("presentation:class", "title")
        page[:] = [start, *page, _frame(ending), _frame(opening), *notes]
        opening = new("text:p")


def _order(group: Element) -> slides.Box | None:
    """Return the box around its shapes."""
    placed = []
    for shape in children(group, "frame", "g", "a"):
        if name_of(shape) == "frame":
            box = _box(shape)
        else:
            shape.tag, box = "draw:g", _order(shape)
        if len(shape):
            placed.append(
                slides.Placed(shape, box, attribute(shape, "class") == "title", text_of(shape))
            )
    group[:] = slides.in_reading_order(placed)
    if not (boxes := [shape.box for shape in placed if shape.box]):
        return None
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    return left, top, max(b[0] + b[2] for b in boxes) - left, max(b[1] + b[3] for b in boxes) - top


def _box(shape: Element) -> slides.Box | None:
    x, y, width, height = (attribute(shape, name) for name in ("x", "y", "width", "height"))
    if moved := attribute(shape, "transform").partition("translate")[2].strip(" ()").split():
        x, y = moved[0], moved[-1]  # it is turned
    x, y = x or attribute(shape, "x1"), y or attribute(shape, "y1")
    return (_inches(x), _inches(y), _inches(width), _inches(height)) if y else None


def _inches(length: str) -> float:
    return measure(length) / _PER_INCH.get(length[-2:], 1)


def _shows(page: Element, what: str, styles: Styles) -> bool:
    style = styles.elements.get(("drawing-page", attribute(page, "style-name")))
    return attribute(find(style, "drawing-page-properties"), what) != "false"


def _frame(paragraph: Element) -> Element:
    return new("draw:frame", new("draw:text-box", paragraph))
