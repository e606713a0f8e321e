"""Making the text and the shapes of an OpenDocument file what LibreOffice shows."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import notation, syntax
from openkbd.prepare.convert.office import drawingml, marks, odf_hidden, sheets
from openkbd.prepare.convert.office.elements import (
    attribute,
    become,
    children,
    count,
    every,
    find,
    first,
    measure,
    name_of,
    new,
    text_of,
)
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.odf_styles import Styles
from openkbd.prepare.convert.office.package import Package, resolve
from openkbd.prepare.convert.office.reading import (
    CHART_VALUES,
    CONTROLS,
    MEDIA,
    Reading,
)

CONTENT, STYLES = "content.xml", "styles.xml"
HIDING = (
    *(b'display="n', b'display="f', b'display="c', b"display='", b"visibility='", b"hidden-"),
    *(b'visibility="c', b'visibility="f', b'visibility="h', b"is-hidden", b"tracked-changes"),
)
_BLOCKS = ("p", "h", "list", "table")
_GROUPS = ("draw:g", "draw:a")
_SHAPES = {
    *("frame", "control", "custom-shape", "rect", "ellipse", "circle", "polygon", "polyline"),
    *("regular-polygon", "path", "line", "connector", "caption", "measure"),
}
_UNSIGNED = re.compile(r"[^-\u2212(1-9]*+[1-9][^-\u2212(]*+")
_MAX_COLUMNS = 16_384


class Editor:
    def __init__(
        self, package: Package, reading: Reading, styles: Styles, ids: Iterator[int]
    ) -> None:
        self.styles = styles
        self._package, self._reading, self._ids = package, reading, ids
        self._controls: dict[str, Element] = {}
        self._cells: dict[Element, Look] = {}
        self._has_cell_looks = any(
            any(styles.look(k).values()) for k in styles.elements if k[0] == "table-cell"
        )

    def edit(self, body: Element, shared: Element, part: Element) -> dict[Element, int]:
        """Return the numbers that the slides had before any was taken out."""
        stripper = odf_hidden.Stripper(shared, part, self.styles.of)
        if any(self._package.mentions(name, *HIDING) for name in (CONTENT, STYLES)):
            stripper.strip(body)
        self._reading.draft.warnings += stripper.warnings
        self._controls = {attribute(e, "id"): e for form in every(body, "form") for e in form}
        self._walk(body, {}, is_in_line=False)
        if self.styles.ticks:
            self._show_ticks(body, "", 0)
        return stripper.slides

    def note(self, role: str, blocks: list[Element]) -> Element:
        body = new("text:note-body", new("text:p", text=role), *blocks)
        return new("text:note", body, id=f"added {next(self._ids)}")

    def _walk(self, element: Element, look: Look, *, is_in_line: bool) -> None:
        name = name_of(element)
        if name in ("p", "h", "span", "a") and not element.tag.startswith("draw:"):
            look, is_in_line = look | self.styles.of(element), True
        elif name in ("note", "annotation") or element.tag.startswith("draw:"):
            look, is_in_line = {}, False
        if name in ("object", "binary-data", "forms", "enhanced-geometry"):
            return
        if is_in_line and any(look.values()):
            element.text = marks.styled(element.text or "", look)
            for child in element:
                child.tail = marks.styled(child.tail or "", look)
        if name == "table" and self._has_cell_looks:
            self._cells.update(self._cell_looks(element))
        for child in element:
            self._walk(child, self._cells.get(child, look), is_in_line=is_in_line)
        self._rewrite(element, name)

    def _show_ticks(self, parent: Element, style: str, level: int) -> None:
        """A list inside another has that one's style, unless it names its own."""
        if name_of(parent) == "list":
            style, level = attribute(parent, "style-name") or style, level + 1
        elif name_of(parent) != "list-item":
            style, level = "", 0
        elif tick := self.styles.ticks.get((style, level)):
            for paragraph in filter(text_of, children(parent, "p", "h")[:1]):
                paragraph.text = f"{tick} {paragraph.text or ''}"
        for child in filter(len, parent):
            self._show_ticks(child, style, level)

    def _rewrite(self, element: Element, name: str) -> None:
        match name:
            case "annotation":
                author = text_of(find(element, "creator"))
                become(
                    element,
                    self.note(self._reading.as_comment(author), children(element, *_BLOCKS)),
                )
            case "fieldmark":
                become(element, new("text:span", text=_field(element)))
            case "ruby-text":
                become(element, new("text:span", text=f"({text_of(element)})"))
            case "table-index" | "user-index" | "object-index" | "numbered-paragraph":
                become(element, new("text:section", *element))
            case "table-cell":
                self._rewrite_cell(element)
            case "text" | "section" | "text-box":  # anydoc reads a drawing only in a paragraph
                element[:] = [new("text:p", e) if is_shape(e) else e for e in element]
            case _ if element.tag in _GROUPS:
                element[:] = filter(is_shape, element)
            case _ if is_shape(element):
                self._rewrite_shape(element, name)

    def _rewrite_cell(self, cell: Element) -> None:
        if (formula := attribute(cell, "formula")) and not (
            attribute(cell, "value-type") or children(cell, "p")
        ):
            self._reading.warn(sheets.UNCALCULATED)
            source = syntax.code_span(re.sub(r"^\w+:", "", syntax.one_line(formula)))
            cell.append(new("text:p", text=self._reading.block(source)))
        for shown in children(cell, "p")[:1] if attribute(cell, "value").startswith("-") else ():
            if _UNSIGNED.fullmatch(text_of(shown)):  # only its colour says that it is negative
                shown.text = f"-{shown.text or ''}"
        if notes := children(cell, "note"):
            cell[:] = [child for child in cell if child not in notes]
            if not children(cell, "p"):
                cell.append(new("text:p", text=attribute(cell, "value")))
            children(cell, "p")[-1].extend(notes)

    def _rewrite_shape(self, shape: Element, name: str) -> None:
        """Make a frame of it, which is all that anydoc reads everywhere."""
        blocks = children(shape, *_BLOCKS) if name != "frame" else []
        if name == "control":
            blocks = [new("text:p", text=self._control(shape))]
        elif (embedded := find(shape, "object")) is not None or children(shape, "object-ole"):
            if (markdown := self._object(embedded)) is None:
                return
            blocks = [new("text:p", text=self._reading.block(markdown))]
        elif name == "frame":
            if children(shape, "plugin"):
                self._reading.warn(MEDIA)
            if children(shape, "table"):  # the picture beside it is only a preview
                shape[:] = children(shape, "table")
            return
        shape.tag, shape[:] = "draw:frame", [new("draw:text-box", *blocks)] * bool(blocks)

    def _control(self, shape: Element) -> str:
        control = self._controls.get(attribute(shape, "control"), Element("absent"))
        label = attribute(control, "label")
        if name_of(control) in ("checkbox", "radio"):
            states = (attribute(control, k) for k in ("current-state", "current-selected", "state"))
            return f"{notation.tick(next(filter(None, states), '') in ('checked', 'true'))} {label}"
        if name_of(control) == "listbox":
            self._reading.warn(CONTROLS)
        value = attribute(control, "current-value") or attribute(control, "value")
        return label or value * (name_of(control) != "password")

    def _object(self, element: Element | None) -> str | None:
        """Return None for an equation, which anydoc reads."""
        root = element
        if href := attribute(element, "href"):
            root = self._package.read(resolve(CONTENT, f"{href}/{CONTENT}"))
        if first(root, "math") is not None:
            return None
        if (chart := first(find(root, "body"), "chart")) is None:
            return self._reading.embedded("")
        rows = [[_cell_text(cell) for cell in row] for row in every(chart, "table-row")]
        titles = [_cell_text(e) for e in every(chart, "title", "subtitle", "footer")]
        if not rows:
            self._reading.warn(CHART_VALUES)
        return drawingml.chart(titles, rows)

    def _cell_looks(self, table: Element) -> Iterator[tuple[Element, Look]]:
        """A cell may leave its style to its row or its column."""
        usual: list[str] = []
        for column in odf_hidden.own(table, "table-column"):
            repeats = min(count(column, odf_hidden.REPEATS, 1), _MAX_COLUMNS - len(usual))
            usual += [attribute(column, "default-cell-style-name")] * repeats
        for row in odf_hidden.own(table, "table-row"):
            place = 0
            for cell in children(row, *odf_hidden.CELLS):
                name = attribute(cell, "style-name") or attribute(row, "default-cell-style-name")
                look = self.styles.look(("table-cell", name or "".join(usual[place : place + 1])))
                if any(look.values()):
                    yield cell, look
                place += count(cell, odf_hidden.REPEATS, 1)


def is_shape(element: Element) -> bool:
    return element.tag.startswith("draw:") and (
        name_of(element) in _SHAPES or element.tag in _GROUPS
    )


def _field(mark: Element) -> str:
    values = [(attribute(e, "name"), attribute(e, "value")) for e in mark]
    if attribute(mark, "type").endswith("CHECKBOX"):
        return notation.tick(("Checkbox_Checked", "true") in values)
    entries = [value for name, value in values if name == "Dropdown_ListEntry"]
    return "".join(entries[int(measure(dict(values).get("Dropdown_Selected", ""))) :][:1])


def _cell_text(element: Element) -> str:
    text = " ".join(map(text_of, children(element, "p"))) or attribute(element, "value")
    return "" if text == "NaN" else syntax.escape(syntax.one_line(text))
