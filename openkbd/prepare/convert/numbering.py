"""Lists of a web page that do not count 1, 2, 3. The text may refer to item "b" or "iv"."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import css, standins

_KINDS = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
    "decimal": "1",
}
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def label(tree: LexborHTMLParser) -> None:
    """Markdown counts only upwards and in digits, so their items get labels of their own."""
    for items in tree.css("ol"):
        if items.attributes or items.css_first("li[value]"):
            _label(items)


def _label(items: LexborNode) -> None:
    said = items.attributes
    style = css.inline(said.get("style") or "").get("list-style-type")
    kind = _KINDS.get(style.text if style else "") or said.get("type") or "1"
    children = [child for child in items.iter() if child.tag == "li"]
    step = -1 if "reversed" in said else 1
    first = number = _number(said.get("start"), 1 if step > 0 else len(children))
    labels = []
    for child in children:
        number = _number(child.attributes.get("value"), number)
        labels.append(_counted(number, kind))
        number += step
    if labels != [str(first + at) for at in range(len(labels))]:
        for child, label in zip(children, labels, strict=True):
            inner = child
            while (below := _first_child(inner)) is not None and below.tag in ("p", "div"):
                inner = below
            if below is not None:
                dot = standins.BACKSLASH * label.isdigit() + "."
                below.insert_before(f"{standins.LABEL}{label}{dot} ")


def _first_child(node: LexborNode) -> LexborNode | None:
    return next((n for n in node.iter(include_text=True) if not n.is_empty_text_node), None)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,9}", text) else default


def _counted(number: int, kind: str) -> str:
    if kind in ("a", "A") and 0 < number <= 26:
        return chr(ord(kind) + number - 1)
    if kind in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
        return roman if kind == "i" else roman.upper()
    return str(number)
