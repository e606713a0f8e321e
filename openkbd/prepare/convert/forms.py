"""What is ticked, typed or chosen on a web page."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert.notation import tick

_BOXES = "input[type=checkbox i], input[type=radio i], [role=checkbox], [role=radio], [role=switch]"
_OPENS_A_MENU = re.compile(r"menu|nav|drawer|sidebar|toggle|collaps", re.IGNORECASE)
_NO_ANSWER = {
    *("button", "checkbox", "file", "hidden", "image", "password", "radio", "reset", "search"),
    "submit",
}
_ICONS = "td svg, td i:empty, td span:empty"
_ICON_CLASS = re.compile(r"(?<![a-z])(?:(?P<yes>check(?:mark)?|tick)|times|xmark|cross)(?![a-z])")


def show_ticks(tree: LexborHTMLParser) -> None:
    for box in tree.css(_BOXES):
        said = box.attributes
        is_control = said.get("role") == "button" or "aria-haspopup" in said
        is_control |= bool(_OPENS_A_MENU.search(f"{said.get('id')} {said.get('class')}"))
        if not is_control and (box.tag == "input" or not box.css_first("input")):
            box.insert_before(f" {tick('checked' in said or said.get('aria-checked') == 'true')} ")


def show_values(tree: LexborHTMLParser) -> None:
    for field in tree.css("input[value], select, progress[value], meter[value]"):
        if value := _value(field):
            field.insert_before(f" {value} ")
    for icon in tree.css(_ICONS):  # a table of features has nothing else to say yes or no
        if (meaning := _meaning(icon)) and _fills_cell(icon):
            icon.insert_before(meaning)


def _value(field: LexborNode) -> str:
    said = field.attributes
    if field.tag == "select":
        return ", ".join(option.text().strip() for option in field.css("option[selected]"))
    if field.tag == "input":
        return "" if (said.get("type") or "").lower() in _NO_ANSWER else said["value"] or ""
    return "" if field.text().strip() else f"{said['value']} of {said.get('max') or 1}"


def _meaning(icon: LexborNode) -> str:
    said, title = icon.attributes, icon.css_first("title")
    if label := said.get("aria-label") or said.get("title") or (title and title.text()):
        return label
    named = _ICON_CLASS.search(said.get("class") or "")
    return ("✓" if named["yes"] else "✗") if named else ""


def _fills_cell(icon: LexborNode) -> bool:
    node = icon
    while node.tag != "td" and (above := node.parent) is not None:
        if len(list(islice(above.iter(include_text=True, skip_empty=True), 2))) > 1:
            return False
        node = above
    return True
