"""How the styles of an OpenDocument file make its text look."""

from xml.etree.ElementTree import Element

from openkbd.prepare.convert import symbol_fonts
from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.elements import (
    attribute,
    children,
    count,
    find,
    measure,
    name_of,
)
from openkbd.prepare.convert.office.marks import Look

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
_FAMILIES |= {"table": "table", "page": "drawing-page"}
_HEIGHTS = {"super": 33, "sub": -33}  # percent


class Styles(marks.Styles):
    """Those for one part, which has automatic styles of its own beside the shared ones."""

    def __init__(self, shared: Element, part: Element) -> None:
        super().__init__()
        faces = (
            e
            for root in (shared, part)
            for e in children(find(root, "font-face-decls"), "font-face")
        )
        self._fonts = {attribute(e, "name"): attribute(e, "font-family") for e in faces}
        self.ticks: dict[tuple[str, int], str] = {}  # bullets, by their list's style and level
        self.elements: dict[tuple[str, str], Element] = {}
        for group in (find(shared, "styles"), find(part, "automatic-styles")):
            for style in children(group, "style"):
                family, parent = attribute(style, "family"), attribute(style, "parent-style-name")
                self.elements[key := (family, attribute(style, "name"))] = style
                self.define(key, self._own_look(style, family), (family, parent))
            for style in children(group, "list-style"):
                for level in children(style, "list-level-style-bullet"):
                    font = self._own_look(level, "text").get("font", "")
                    if tick := symbol_fonts.tick(attribute(level, "bullet-char"), font):
                        self.ticks[attribute(style, "name"), count(level, "level")] = tick

    def of(self, element: Element) -> Look:
        family = _FAMILIES.get(name_of(element))
        return self.look((family, attribute(element, "style-name"))) if family else {}

    def _own_look(self, style: Element, family: str) -> Look:
        look, properties = Look(), children(style, "text-properties")
        text = {key.partition(":")[2]: value for e in properties for key, value in e.items()}
        if family == "table":
            display = attribute(find(style, "table-properties"), "display")
        elif family == "drawing-page":
            display = attribute(find(style, "drawing-page-properties"), "visibility")
        else:
            display = text.get("display", "") * (family != "table-cell")
        if display:
            look["hidden"] = display in ("false", "hidden", "none", "condition")
        if height := text.get("text-position", "").partition(" ")[0]:
            look["shift"] = marks.shift(_HEIGHTS.get(height) or measure(height), least=5)
        lines = {text.get(f"text-line-through-{what}", "") for what in ("style", "type")}
        if any(lines):
            look["struck"] = "none" not in lines
        if name := text.get("font-name", "") or text.get("font-family", ""):
            look["font"] = symbol_fonts.font(self._fonts.get(name) or name)
        return look
