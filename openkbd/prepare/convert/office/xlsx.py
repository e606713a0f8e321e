"""What anydoc passes over in an `xlsx`, and in the XML parts of an `xlsb`."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from openkbd.prepare.convert import symbol_fonts
from openkbd.prepare.convert.office import marks, xlsb
from openkbd.prepare.convert.office.drawingml import Drawings
from openkbd.prepare.convert.office.elements import (
    MALFORMED,
    attribute,
    children,
    count,
    every,
    find,
    first,
    is_set,
    measure,
    name_of,
    parse,
    relationship_id,
    switch,
    text_of,
)
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.package import DAMAGED_PART, SCHEMAS, Package
from openkbd.prepare.convert.office.reading import (
    CONTROLS,
    FOOTER,
    HEADER,
    HIDDEN_SHEET,
    Reading,
)
from openkbd.prepare.convert.office.sheets import COLUMNS, ROWS, Cell, Rich, Sheet, signed

_LOOKS = (b"strike", b"vertAlign", *symbol_fonts.CLUES)
_CELL = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_HIDDEN = re.compile(rb"<(?:\w+:)?(row|col) [^<>]*hidden=[\"'][1t][^<>]*")
_PLACE = re.compile(rb" (r|min|max)=.(\d{1,7})")
# The end of a formula that no value follows, and of one that a value other than 0 follows.
_FORMULA = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)\s*+"
_NO_RESULT = re.compile(_FORMULA + rb"(?!<(?:\w+:)?v>[^<])")
_RESULT = re.compile(_FORMULA + rb"<(?:\w+:)?v>(?!0?<)")
_PIN = (
    '<shape><textbox>{}</textbox><x:ClientData ObjectType="Checkbox">'
    "<x:Anchor>{},0,{},0</x:Anchor></x:ClientData></shape>"
)
_PINS = (
    '<xml xmlns="urn:schemas-microsoft-com:vml" xmlns:x="urn:schemas-microsoft-com:office:excel">'
    "{}</xml>"
)


def prepare(package: Package, reading: Reading) -> None:
    usual = "xl/workbook.bin" if "xl/workbook.bin" in package.sizes else "xl/workbook.xml"
    main = package.part_for("", "officeDocument", usual)
    is_binary = main.endswith(".bin")
    book = xlsb.Workbook(package, main) if is_binary else _Workbook(package, main, reading)
    related, seen = package.related(main), set()
    for title, key, is_hidden in book.listed():
        if is_hidden:
            reading.warn(HIDDEN_SHEET.format(title))
        elif (name := related.get(key)) and name not in seen:
            seen.add(name)
            book.read(name, sheet := Sheet(title, reading))
            _read_drawings(package, name, sheet, reading)
            if sheet.pins:
                shapes = (_PIN.format(pin, column, row) for (row, column), pin in sheet.pins)
                package.put(pins := f"~pins{len(seen)}.vml", _PINS.format("".join(shapes)).encode())
                kind = f"{SCHEMAS}/officeDocument/2006/relationships/vmlDrawing"
                package.relate(name, {"Id": "pins", "Type": kind, "Target": f"/{pins}"})
    if any(name.startswith("xl/richData/") for name in package.sizes):
        reading.warn("pictures and linked data inside cells were left out")


def _read_drawings(package: Package, name: str, sheet: Sheet, reading: Reading) -> None:
    for part in package.related(name, "drawing").values():
        root = package.read(part)
        # Excel keeps a hidden twin of each control and embedded object here.
        root[:] = [e for e in root if first(e, "compatExt") is None and not _is_folded(e, sheet)]
        anchors = sorted(root, key=lambda anchor: _corner(anchor, "from"))
        drawings = Drawings(package, part, reading)
        sheet.drawings += (block for anchor in anchors for block in drawings.contents(anchor))
        reading.links += package.links(part)
    for part in package.related(name, "vmlDrawing").values():
        if package.mentions(part, radio := b'ObjectType="Radio"'):  # anydoc reads only tick boxes
            package.put(part, package.xml(part).replace(radio, b'ObjectType="Checkbox"'))
        if package.mentions(part, b'ObjectType="Drop"', b'ObjectType="List"'):
            reading.warn(CONTROLS)
    if package.related(name, "control"):
        reading.warn(CONTROLS)
    if package.related(name, "oleObject", "package"):
        sheet.drawings.append(reading.embedded(""))


class _Workbook:
    def __init__(self, package: Package, main: str, reading: Reading) -> None:
        self._package, self._reading, self._root = package, reading, package.read(main)
        self._looks: dict[str, Look] = {}  # of the cell styles that have one
        self._rich: dict[str, Rich] = {}  # shared strings of several runs
        styles = package.part_for(main, "styles", "styles.xml")
        if package.mentions(styles, *_LOOKS):
            root = package.read(styles)
            fonts = dict(enumerate(map(_look, children(find(root, "fonts"), "font"))))
            looks = (
                fonts.get(count(e, "fontId"), {}) for e in children(find(root, "cellXfs"), "xf")
            )
            self._looks = {str(n): look for n, look in enumerate(looks) if any(look.values())}
            if any(map(switch, every(find(root, "dxfs"), "strike"))):
                reading.warn("text that a conditional format strikes out is shown as plain text")
        if package.mentions(styles, b";[Red]", b";[RED]"):
            for e in every(package.read(styles), "numFmt"):
                e.set("formatCode", signed(e.get("formatCode", "")))
            package.put(styles, package.read(styles))
        strings = package.part_for(main, "sharedStrings", "sharedStrings.xml")
        self._has_rich = package.mentions(strings, b"rPr>") and package.mentions(strings, *_LOOKS)
        if self._has_rich or self._looks:
            items = enumerate(map(_runs, _stream(package.xml(strings), "si")))
            self._rich = {str(n): runs for n, runs in items if runs}
        people = (
            e for part in package.related(main, "person").values() for e in package.read(part)
        )
        self._people = {e.get("id", ""): e.get("displayName", "") for e in people}

    def listed(self) -> Iterator[tuple[str, str, bool]]:
        for e in children(find(self._root, "sheets"), "sheet"):
            yield e.get("name", ""), relationship_id(e), e.get("state", "visible") != "visible"

    def read(self, name: str, sheet: Sheet) -> None:
        package, xml = self._package, self._package.xml(name)
        try:
            expat.ParserCreate().Parse(xml, True)
        except MALFORMED:
            self._reading.warn(DAMAGED_PART.format(name))
            return
        for tag in _HIDDEN.finditer(xml) if b"hidden=" in xml else ():
            place = {key: int(value) - 1 for key, value in _PLACE.findall(tag[0])}
            if tag[1] == b"row":
                sheet.hide(ROWS, place.get(b"r", -1), place.get(b"r", -1))
            else:
                sheet.hide(COLUMNS, place.get(b"min", -1), place.get(b"max", -1))
        has_formulas = b"f>" in xml
        # Programs that cannot calculate store 0 for each result, and ask Excel to do it.
        is_stale = (
            has_formulas
            and is_set(find(self._root, "calcPr"), "fullCalcOnLoad")
            and not _RESULT.search(xml)
        )
        signs = [f' s="{key}"'.encode() for key in self._looks]
        if (
            is_stale
            or self._has_rich
            or (has_formulas and _NO_RESULT.search(xml))
            or len(signs) > 20
            or package.mentions(name, *signs, b"rPr>")
        ):
            self._read_cells(xml, sheet, is_stale)
        cells = re.search(rb"<((?:\w+:)?sheetData)>", xml)
        with suppress(*MALFORMED):
            root = parse(xml[: cells.end()] + xml[xml.rfind(b"</" + cells[1]) :] if cells else xml)
            self._read_rest(name, root, sheet)
        self._read_comments(name, sheet)

    def _read_cells(self, xml: bytes, sheet: Sheet, is_stale: bool) -> None:
        number = 0
        for row in _stream(xml, "row"):
            number, column = count(row, "r") or number + 1, -1
            for cell in row:
                column = place[1] if (place := _cell(cell.get("r", ""))) else column + 1
                if not len(cell):
                    continue
                parts = {name_of(child): child for child in cell}
                value, kind = text_of(parts.get("v")), cell.get("t")
                is_stored = value or "is" in parts or (kind == "str" and "v" in parts)
                if "f" in parts and (is_stale or not is_stored):
                    sheet.formula((number - 1, column), text_of(parts["f"]))
                elif is_stored:
                    runs = self._rich.get(value) if kind == "s" else _runs(parts.get("is"))
                    if (look := self._looks.get(cell.get("s", "0"), {})) or runs:
                        sheet.style((number - 1, column), look, runs)

    def _read_rest(self, name: str, root: Element, sheet: Sheet) -> None:
        links = self._package.related(name, "hyperlink")
        for link in children(find(root, "hyperlinks"), "hyperlink"):
            if (cell := _cell(link.get("ref", ""))) and (url := links.get(relationship_id(link))):
                sheet.link(cell, "#".join(filter(None, [url, link.get("location")])))
        for headers in children(root, "headerFooter"):
            used = [
                "odd",
                "even" * is_set(headers, "differentOddEven"),
                "first" * is_set(headers, "differentFirst"),
            ]
            for pages in filter(None, used):
                sheet.header(HEADER, text_of(find(headers, f"{pages}Header")))
                sheet.header(FOOTER, text_of(find(headers, f"{pages}Footer")))

    def _read_comments(self, name: str, sheet: Sheet) -> None:
        package, threaded = self._package, set()
        for e in package.read(package.part_for(name, "threadedComment")):
            if cell := _cell(e.get("ref", "")):
                threaded.add(cell)  # it has a twin among the others, for older versions
                author = self._people.get(e.get("personId", ""), "")
                sheet.comment(cell, author, text_of(find(e, "text")))
        root = package.read(package.part_for(name, "comments"))
        authors = dict(enumerate(map(text_of, every(root, "author"))))
        for e in every(root, "comment"):
            if (cell := _cell(e.get("ref", ""))) and cell not in threaded:
                runs = _runs(body := find(e, "text")) or [(text_of(find(body, "t")), None)]
                text = "".join(marks.styled(text, look or {}) for text, look in runs)
                sheet.comment(cell, authors.get(count(e, "authorId"), ""), text)


def _stream(xml: bytes, tag: str) -> Iterator[Element]:
    """Yield elements, with local names, up to any damage. Each is emptied after its turn."""
    with suppress(ElementTree.ParseError, *MALFORMED):
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            element.tag = element.tag.rpartition("}")[2]
            if element.tag == tag:
                yield element
                element.clear()


def _runs(string: Element | None) -> Rich:
    runs = children(string, "r")
    opening = children(string, "t") if runs else []
    return [(text_of(e), None) for e in opening] + [
        (text_of(find(run, "t")), next(map(_look, children(run, "rPr")), None)) for run in runs
    ]


def _look(font: Element) -> Look:
    names = (attribute(e, "val") for e in children(font, "name", "rFont"))
    shift = marks.SCRIPTS.get(attribute(find(font, "vertAlign"), "val"), 0)
    return Look(
        struck=switch(find(font, "strike")), shift=shift, font=symbol_fonts.font("".join(names))
    )


def _cell(reference: str) -> Cell | None:
    if not (cell := _CELL.match(reference)):
        return None
    column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(cell[1][::-1]))
    return int(cell[2]) - 1, column - 1


def _corner(anchor: Element, which: str) -> Cell:
    row, column = (int(measure(text_of(find(anchor, which, axis))[:9])) for axis in ("row", "col"))
    return row, column


def _is_folded(anchor: Element, sheet: Sheet) -> bool:
    follows_cells = find(anchor, "to") is not None and anchor.get("editAs", "twoCell") == "twoCell"
    return follows_cells and sheet.hides(_corner(anchor, "from"), _corner(anchor, "to"))
