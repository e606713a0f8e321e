"""The parts of an `odt`, `ods` or `odp`.

Headers, comments and a sheet's drawings become footnotes, since anydoc reads those.
"""

import re
from collections.abc import Iterator
from itertools import count as counter
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.office import odf_hidden, odp, sheets
from openkbd.prepare.convert.office.elements import (
    attribute,
    children,
    every,
    find,
    first,
    name_of,
    new,
    prune,
    text_of,
)
from openkbd.prepare.convert.office.odf_styles import Styles
from openkbd.prepare.convert.office.odf_text import CONTENT, HIDING, STYLES, Editor, is_shape
from openkbd.prepare.convert.office.package import Package
from openkbd.prepare.convert.office.reading import (
    FOOTER,
    HEADER,
    MASTER,
    Reading,
)

_SIGNS = (b"<draw:", b"annotation", b"fieldmark", b":ruby", b"-index", b"numbered-paragraph")
_SPACES = {"text": "text", "table": "table", "draw": "drawing", "presentation": "presentation"}
_CHANGING = ("sheet-name", "date", "time", "title", "file-name")  # fields of a sheet's header
_NO_RESULT = re.compile(rb":formula=(?![^<>]*:value-type=)")
_UNSIGNED = re.compile(rb':value="-[^<>]*+><text:p>[^-(<]*+<')


def prepare(package: Package, reading: Reading) -> None:
    if package.mentions("META-INF/manifest.xml", b"encryption-data"):
        return
    shared, xml = package.read(STYLES, *HIDING), package.xml(CONTENT)
    # The styles come before the body, and tell whether that needs to be parsed at all.
    head = re.search(rb"<(\w+:)?body\b", xml)
    styles = Styles(shared, package.opening(CONTENT, head.start() if head else 0))
    names = [
        name.encode()
        for key in styles.elements
        if any(styles.look(key).values())
        for name in key[1:]
    ] + [name.encode() for name, _ in styles.ticks]
    is_deck = package.mentions(CONTENT, b":presentation>", b":presentation ")
    headers = [] if is_deck else list(_headers(shared, styles, xml))
    signs = [*HIDING, *_SIGNS, *(b'"%b"' % name for name in names)]
    if not (
        is_deck
        or headers
        or len(signs) > 50
        or package.mentions(CONTENT, *signs)
        or _NO_RESULT.search(xml)
        or _UNSIGNED.search(xml)
    ):
        return
    hides = (key[1].encode() for key in styles.elements if styles.look(key).get("hidden"))
    content = package.read(CONTENT, *HIDING, *hides)
    if len(body := content if (found := find(content, "body")) is None else found) == 0:
        return
    spaces = {
        f"xmlns:{k}": f"urn:oasis:names:tc:opendocument:xmlns:{v}:1.0" for k, v in _SPACES.items()
    }
    content.attrib = spaces | {k: v for k, v in shared.items() if "xmlns" in k} | content.attrib
    ids = counter()
    editor = Editor(package, reading, styles, ids)
    masters = Editor(package, reading, Styles(shared, shared), ids)
    numbers = editor.edit(body, shared, content)
    reading.links += (attribute(link, "href") for link in every(body, "a"))
    opening = new("text:p")  # for the marks of the notes that are added
    for label, header in headers:
        masters.edit(header, shared, shared)
        regions = children(header, "region-left", "region-center", "region-right") or [header]
        opening.append(editor.note(reading.as_repeated(label), [e for r in regions for e in r]))
    if (deck := find(body, "presentation")) is not None:
        for master in odp.masters(deck, shared, editor.styles):
            masters.edit(master, shared, shared)
            opening.append(editor.note(reading.as_repeated(MASTER), [new("text:p", *master)]))
        odp.arrange(deck, numbers, opening, editor.styles, reading)
    elif (book := find(body, "spreadsheet")) is not None:
        for table in children(book, "table"):
            _place_drawings(table, opening, editor, reading)
            opening = new("text:p")
    else:
        body[0].insert(0, opening)
    package.put(CONTENT, content)


def _headers(shared: Element, styles: Styles, xml: bytes) -> Iterator[tuple[str, Element]]:
    """Yield the headers and footers of the page styles that are in use."""
    pages = {
        attribute(e, "name"): e for e in children(find(shared, "master-styles"), "master-page")
    }
    waiting = ["Standard", "Default"]
    for (_, name), style in styles.elements.items():
        if (
            page := attribute(style, "master-page-name")
        ) and f'style-name="{name}"'.encode() in xml:
            waiting.append(page)
    for name in waiting:
        page_style = pages.pop(name, Element("used"))
        waiting += filter(None, [attribute(page_style, "next-style-name")])
        for part in page_style:
            label = {"header": HEADER, "footer": FOOTER}.get(name_of(part)[:6])
            if label and attribute(part, "display") != "false":
                if b":spreadsheet" in xml:
                    prune(part, lambda e: name_of(e) in _CHANGING)
                if text_of(part).strip() not in ("", "Page 1") or first(part, "frame") is not None:
                    yield label, part


def _place_drawings(table: Element, opening: Element, editor: Editor, reading: Reading) -> None:
    """They go below the table. Their notes need a cell, in a row that is then left empty."""
    drawings = sheets.Sheet(attribute(table, "name"), reading).drawings
    shapes: list[Element] = []
    for parent in list(every(table, "shapes", *odf_hidden.CELLS)):
        for shape in filter(is_shape, parent):
            is_in_cell = name_of(parent) != "shapes" and attribute(shape, "control")
            (parent if is_in_cell else shapes).append(new("text:p", shape))

    def keep(markdown: str) -> str:
        drawings.append(markdown)
        return ""

    if shapes:
        opening.append(editor.note(reading.role(keep), shapes))
    if len(opening):
        table.insert(0, new("table:table-row", new("table:table-cell", opening)))
