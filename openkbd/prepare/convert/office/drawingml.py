"""The drawings that `docx`, `pptx` and `xlsx` share: shapes, pictures, charts and SmartArt."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import symbol_fonts, syntax, tables
from openkbd.prepare.convert.limits import MAX_INDENTS
from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.elements import (
    attribute,
    children,
    count,
    every,
    find,
    first,
    is_set,
    measure,
    name_of,
    relationship_id,
    text_of,
)
from openkbd.prepare.convert.office.package import Package
from openkbd.prepare.convert.office.reading import (
    CHART_VALUES,
    HIDDEN_SHAPES,
    Reading,
    hanging,
    labelled,
)

_COLUMNS = {"val": "", "yVal": "", "bubbleSize": " (size)"}
_MAX_CHART_CELLS = 1_000_000


class Drawings:
    """Those of one part."""

    def __init__(self, package: Package, name: str, reading: Reading) -> None:
        self._package, self._reading = package, reading
        self._related = package.related(name)

    def contents(self, element: Element, *, pictures: bool = True) -> Iterator[str]:
        """Yield all that an element shows, as Markdown, but not Word's own text boxes."""
        name = name_of(element)
        if is_hidden(element):
            self._reading.warn(HIDDEN_SHAPES)
        elif name == "txBody":
            yield text(element)
        elif name == "textpath":  # WordArt
            yield marks.written(attribute(element, "string"))
        elif name == "chart":
            yield self._chart(self._related.get(relationship_id(element), ""))
        elif name == "relIds":
            yield _diagram(self._package.read(self._related.get(attribute(element, "dm"), "")))
        elif name in ("blip", "imagedata"):
            yield self.picture(element) if pictures else ""
        elif name == "AlternateContent":  # only the fallback has an equation as plain text
            branches = element[-1:] if first(element, "oMath") is not None else element[:1]
            yield from (c for branch in branches for c in self.contents(branch, pictures=pictures))
        elif name != "txbxContent":
            yield from (c for child in element for c in self.contents(child, pictures=pictures))

    def picture(self, element: Element) -> str:
        part = self._related.get(attribute(element, "embed") or relationship_id(element), "")
        return self._reading.images.embed(data) if (data := self._package.part(part)) else ""

    def _chart(self, part: str) -> str:
        root = self._package.read(part)
        titles = [syntax.one_line(text(t) or _name(t)) for t in every(root, "title")]
        columns: list[tuple[str, dict[int, str]]] = []
        labels = None
        for series in every(root, "ser"):
            name = _name(find(series, "tx"))
            if (own := _points(first(series, "cat", "xVal"))) != labels and (own or not columns):
                columns.append(("", labels := own))
            columns += (
                (name + _COLUMNS[name_of(e)], _points(e)) for e in children(series, *_COLUMNS)
            )
        places = sorted({place for _, points in columns for place in points})
        if not places or len(places) * len(columns) > _MAX_CHART_CELLS:
            self._reading.warn(CHART_VALUES)
            places = []
        rows = [[points.get(place, "") for _, points in columns] for place in places]
        drawn = (
            text(self._package.read(p))
            for p in self._package.related(part, "chartUserShapes").values()
        )
        return syntax.paragraphs([chart(titles, [[name for name, _ in columns], *rows]), *drawn])


def chart(titles: list[str], rows: list[list[str]]) -> str:
    """All are given as Markdown. The first row has the names of the series, or is empty."""
    if len(rows) > 1:
        rows[0] = [name or f"Series {n}" * bool(n) for n, name in enumerate(rows[0])]
        if not any(row and row[0] for row in rows):  # such a chart numbers its points
            rows[1:] = [[str(n), *row[1:]] for n, row in enumerate(rows[1:], 1)]
    title = labelled("Chart", "; ".join(filter(None, titles))) or "**Chart**"
    return syntax.paragraphs([title, tables.grid(rows)])


def is_hidden(shape: Element) -> bool:
    return (
        len(shape) > 0 and name_of(shape) != "spTree" and is_set(find(shape[0], "cNvPr"), "hidden")
    )


def styled(run: Element, *, struck: bool = False) -> str:
    properties, words = find(run, "rPr"), text_of(find(run, "t"))
    if properties is None:
        return words
    percent = count(properties, "baseline") / 1000 or measure(properties.get("baseline", ""))
    look = marks.Look(shift=marks.shift(percent, least=5))
    look["struck"] = struck and properties.get("strike", "noStrike") != "noStrike"
    if len(properties):
        look["font"] = symbol_fonts.font(attribute(find(properties, "latin"), "typeface"))
        private = symbol_fonts.font(attribute(find(properties, "sym"), "typeface"))
        if private and not look["font"]:
            words = symbol_fonts.read_private(words, private)
    return marks.styled(words, look)


def tick(paragraph: Element) -> str:
    """Return what a paragraph opens with, if its own bullet is a tick or a box."""
    font = symbol_fonts.font(attribute(find(paragraph, "pPr", "buFont"), "typeface"))
    sign = symbol_fonts.tick(attribute(find(paragraph, "pPr", "buChar"), "char"), font)
    return f"{sign} " if sign and text_of(paragraph).strip() else ""


def text(body: Element | None) -> str:
    lines = (
        tick(p)
        + "".join(
            "\n" if name_of(e) == "br" else styled(e, struck=True)
            for e in children(p, "r", "fld", "br")
        )
        for p in every(body, "p")
    )
    return marks.written("\n".join(lines))


def _name(reference: Element | None) -> str:
    return syntax.escape(syntax.one_line(" ".join(map(text_of, every(reference, "v")))))


def _points(reference: Element | None) -> dict[int, str]:
    """Empty cells have no point, and a label may have several levels."""
    code = text_of(first(reference, "formatCode")).lower()
    points: dict[int, str] = {}
    for point in every(reference, "pt"):
        value = syntax.escape(syntax.one_line(_formatted(text_of(point), code)))
        place = count(point, "idx")
        points[place] = f"{value} {points.get(place, '')}".strip()
    return points


def _formatted(value: str, code: str) -> str:
    try:
        number = float(value) if code else None
        if number is not None and ("yy" in code or "mmm" in code or "d/" in code or "/d" in code):
            day = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
            return day.isoformat(" ").removesuffix(" 00:00:00")
    except (ValueError, OverflowError):
        return value
    if number is None:
        return value
    return (
        f"{number * 100:.13g}%"
        if "%" in code.replace('"%"', "").replace("\\%", "")
        else f"{number:.15g}"
    )


def _diagram(model: Element) -> str:
    """SmartArt, as the outline from which it is drawn."""
    texts = {point.get("modelId"): text(find(point, "t")) for point in every(model, "pt")}
    below: defaultdict[str | None, list[str | None]] = defaultdict(list)
    for link in sorted(every(model, "cxn"), key=lambda link: -count(link, "srcOrd")):
        if link.get("type", "parOf") == "parOf":
            below[link.get("srcId")] += [
                link.get(k) for k in ("sibTransId", "destId", "parTransId")
            ]
    tops = (point.get("modelId") for point in every(model, "pt") if point.get("type") == "doc")
    waiting = [(key, 0) for key in [*reversed(texts), *tops]]
    items = []
    while waiting:
        key, depth = waiting.pop()
        if words := texts.pop(key, ""):
            items.append(hanging("  " * depth + "- ", words, indent=2 * depth + 2))
        waiting += ((child, min(depth + bool(words), MAX_INDENTS)) for child in below.pop(key, ()))
    return "\n".join(items)
