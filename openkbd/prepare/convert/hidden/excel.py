"""The links of a workbook's hidden cells. anydoc leaves out the cells themselves."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.hidden.parts import Parts, count, every, is_set, relationship_id

_CELL = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,9})")
_COLUMNS = 16_384


def strip_links(parts: Parts) -> None:
    main = parts.part_for("officeDocument", "xl/workbook.xml")
    related = parts.related(main)
    for sheet in every(parts.read(main), "sheet"):
        _, name = related.get(relationship_id(sheet), ("", ""))
        if sheet.get("state", "visible") != "visible":
            for part in (name, *parts.related_as(name, "drawing")):
                parts.drop_links(part)
        elif name and parts.related_as(name, "hyperlink") and parts.mentions(name, b"hidden="):
            parts.drop_links(name, set(_in_hidden_cells(parts.read(name))).__contains__)


def _in_hidden_cells(sheet: Element) -> Iterator[str]:
    rows, number = set(), 0
    for row in every(sheet, "row"):
        number = count(row, "r") or number + 1
        if is_set(row, "hidden"):
            rows.add(number)
    columns: set[int] = set()
    for span in (e for e in every(sheet, "col") if is_set(e, "hidden")):
        columns.update(range(count(span, "min"), min(count(span, "max"), _COLUMNS) + 1))
    for link in every(sheet, "hyperlink"):
        if cell := _CELL.match(link.get("ref", "")):
            column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(cell[1][::-1]))
            if column in columns or int(cell[2]) in rows:
                yield relationship_id(link)
