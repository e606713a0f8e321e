"""Lists of a web page that do not count 1, 2, 3. The text may refer to item "b" or "iv"."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import cascade, css, notation, standins

_KINDS = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
    "decimal": "1",
}
_CLUE = re.compile("list-style", re.IGNORECASE)


def label(tree: LexborHTMLParser, linked: list[css.Sheet]) -> None:
    """Markdown counts only upwards and in digits, so their items get labels of their own."""
    lists = tree.css("ol")
    styled = cascade.effects(tree, _read, _CLUE, linked) if lists else []
    kinds = {node.mem_id: kind for node, kind in styled}
    for items in lists:
        if items.mem_id in kinds or items.attributes or items.css_first("li[value]"):
            _label(items, kinds.get(items.mem_id) or items.attributes.get("type") or "1")


def _read(values: dict[str, css.Value]) -> dict[str, css.Value]:
    if not (style := values.get("list-style-type") or values.get("list-style")):
        return {}
    return {"kind": style._replace(text="".join(_KINDS.get(w, "") for w in style.text.split()))}


def _label(items: LexborNode, kind: str) -> None:
    said = items.attributes
    children = [child for child in items.iter() if child.tag == "li"]
    step = -1 if "reversed" in said else 1
    first = number = _number(said.get("start"), 1 if step > 0 else len(children))
    labels = []
    for child in children:
        number = _number(child.attributes.get("value"), number)
        labels.append(notation.counted(number, kind))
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
