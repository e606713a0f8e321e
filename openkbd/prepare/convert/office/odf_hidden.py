"""What an `odt`, `ods` or `odp` hides: text, sections, sheets, rows, columns, slides, shapes."""

import bisect
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.office.elements import attribute, count, every, find, name_of, prune
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.reading import (
    HIDDEN_CELLS,
    HIDDEN_SHAPES,
    HIDDEN_SHEET,
    HIDDEN_SLIDE,
    TRACKED,
)

CELLS = ("table-cell", "covered-table-cell")
REPEATS = "number-columns-repeated"


class Stripper:
    def __init__(self, shared: Element, content: Element, look: Callable[[Element], Look]) -> None:
        self.warnings: list[str] = []
        self._look = look
        self.slides = {page: number for number, page in enumerate(every(content, "page"), 1)}
        self._is_workbook = find(content, "body", "spreadsheet") is not None
        layers = (layer for root in (shared, content) for layer in every(root, "layer"))
        self._layers = {attribute(e, "name") for e in layers if attribute(e, "display") == "none"}

    def strip(self, body: Element) -> None:
        prune(body, self._goes)
        for table in every(body, "table"):
            self._empty_columns(table)
        self._strip_text(body, False)

    def _goes(self, element: Element) -> bool:
        name = name_of(element)
        if name == "table-row" and _is_collapsed(element):
            self._empty_cells(list(element))  # the row stays, as a merged cell may count on it
            return False
        if name == "page" and self._style(element):
            self.warnings.append(HIDDEN_SLIDE.format(self.slides[element]))
        elif name == "table" and self._style(element):
            sheet = HIDDEN_SHEET.format(attribute(element, "name"))
            self.warnings.append(sheet if self._is_workbook else HIDDEN_TEXT)
        elif _is_hidden_text(element):
            self.warnings.append(HIDDEN_TEXT)
        elif element.tag.startswith("draw:") and (
            attribute(element, "display") == "none" or attribute(element, "layer") in self._layers
        ):
            self.warnings.append(HIDDEN_SHAPES)
        elif name == "tracked-changes" and len(element):
            self.warnings.append(TRACKED)
        else:
            return False
        return True

    def _style(self, element: Element) -> bool | None:
        return self._look(element).get("hidden")

    def _strip_text(self, element: Element, is_hidden: bool) -> None:
        """A span can show its words again inside a hidden paragraph."""
        if (hides := self._style(element)) is not None:
            is_hidden = hides
        if is_hidden:
            pieces = [element.text, *(child.tail for child in element)]
            kept = [child for child in element if name_of(child) in ("span", "a")]
            others = (c for c in element if name_of(c) not in ("span", "a"))
            if any(piece and piece.strip() for piece in pieces) or any(map(len, others)):
                self.warnings.append(HIDDEN_TEXT)
            element[:], element.text = kept, None
            for child in kept:
                child.tail = None
        for child in element:
            had_words = name_of(child) == "a" and _has_content(child)
            self._strip_text(child, is_hidden)
            if had_words and not _has_content(child):
                child.attrib.clear()  # or its address would be listed

    def _empty_columns(self, table: Element) -> None:
        runs: list[range] = []  # of hidden columns
        position = 0
        for column in own(table, "table-column"):
            start, position = position, position + count(column, REPEATS, 1)
            if _is_collapsed(column):
                adjoins = runs and runs[-1].stop == start
                runs.append(range(runs.pop().start if adjoins else start, position))
        for row in own(table, "table-row") if runs else ():
            position, cells = 0, []
            for cell in (child for child in row if name_of(child) in CELLS):
                # A cell that repeats or spans into a column in view is seen there.
                width = max(count(cell, REPEATS, 1), count(cell, "number-columns-spanned", 1))
                run = bisect.bisect(runs, position, key=lambda run: run.start) - 1
                if run >= 0 and position + width <= runs[run].stop:
                    cells.append(cell)
                position += count(cell, REPEATS, 1)
            self._empty_cells(cells)

    def _empty_cells(self, cells: list[Element]) -> None:
        for cell in cells:
            layout = {key: value for key, value in cell.items() if ":number-" in key}
            if len(cell) or attribute(cell, "value-type"):
                self.warnings.append(HIDDEN_CELLS)
                cell.clear()
                cell.attrib.update(layout)


def _is_hidden_text(element: Element) -> bool:
    """Conditions are not worked out: what has one is hidden, unless the file says otherwise."""
    match name_of(element):
        case "section":
            display = attribute(element, "display")
            return display == "none" or (display == "condition" and _is_hidden(element))
        case "hidden-text":
            return _is_hidden(element)
        case "p" | "h":
            inside = (e for part in element for e in (part, *part))
            return any(name_of(e) == "hidden-paragraph" and _is_hidden(e) for e in inside)
        case "variable-set" | "user-field-get":
            return attribute(element, "display") == "none" and bool(element.text)
    return False


def _is_hidden(element: Element) -> bool:
    return attribute(element, "is-hidden") != "false"


def _is_collapsed(element: Element) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")


def _has_content(element: Element) -> bool:
    return any(element.itertext()) or any(name_of(e) == "frame" for e in element.iter())


def own(table: Element, name: str) -> Iterator[Element]:
    """Yield a table's rows or columns, through their groups but not from tables in its cells."""
    for child in table:
        if name_of(child) == name:
            yield child
        elif name_of(child).endswith(("-group", "-rows", "-columns")):
            yield from own(child, name)
