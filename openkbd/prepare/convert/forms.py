"""What is ticked, typed or chosen on a web page."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import cascade, css
from openkbd.prepare.convert.notation import tick
from openkbd.prepare.convert.symbol_fonts import TICKS

_BOXES = "input[type=checkbox i], input[type=radio i], [role=checkbox], [role=radio], [role=switch]"
_OPENS_A_MENU = re.compile(r"menu|nav|drawer|sidebar|toggle|collaps", re.IGNORECASE)
_NO_ANSWER = {
    *("button", "checkbox", "file", "hidden", "image", "password", "radio", "reset", "search"),
    "submit",
}
_ICONS = "td svg, td i:empty, td span:empty"
_ICON_CLASS = re.compile(r"(?<![a-z])(?:(?P<yes>check(?:mark)?|tick)|times|xmark|cross)(?![a-z])")
_SIGNS = TICKS | set("$€£¥%")
_ADDS_A_SIGN = re.compile(r"""(?<!-)(?:content|list-style(?:-type)?)\s*:\s*["']""", re.IGNORECASE)
_PLACES = {
    "::before": "<",
    "::marker": "<",
    "::after": ">",
    "list-style": "*",
    "list-style-type": "*",
}
_UNFOLDING = "button:is([aria-expanded], [aria-controls], [data-toggle], [class*=accordion])"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "th")


def show_ticks(tree: LexborHTMLParser) -> None:
    for box in tree.css(_BOXES):
        said = box.attributes
        is_control = said.get("role") == "button" or "aria-haspopup" in said
        is_control |= bool(_OPENS_A_MENU.search(f"{said.get('id')} {said.get('class')}"))
        if not is_control and (box.tag == "input" or not box.css_first("input")):
            box.insert_before(f" {tick('checked' in said or said.get('aria-checked') == 'true')} ")


def show_questions(tree: LexborHTMLParser) -> None:
    """A button that unfolds a section is that section's heading."""
    for button in tree.css(_UNFOLDING):
        is_heading = button.parent and button.parent.tag in _HEADINGS and _is_alone(button)
        if is_heading or "accordion" in (button.attributes.get("class") or ""):
            button.unwrap()


def show_signs(tree: LexborHTMLParser, linked: list[css.Sheet]) -> None:
    """Write the ticks and units that a style adds. A label's tick only repeats its box."""
    for node, effect in cascade.effects(tree, _added_signs, _ADDS_A_SIGN, linked):
        place, sign = effect[0], effect[1:]
        is_list = place == "*" and node.tag != "li"
        for own in [item for item in node.iter() if item.tag == "li"] if is_list else [node]:
            if own.tag in ("label", "input", "code", "pre"):
                continue
            gap = " " * (sign in TICKS)
            if place == ">" or own.child is None:
                own.insert_child(gap + sign)
            else:
                own.child.insert_before(sign + gap)


def _added_signs(values: dict[str, css.Value]) -> dict[str, css.Value]:
    found = ((_PLACES[n], v, v.text.strip("\"' \xa0")) for n, v in values.items() if n in _PLACES)
    return {place: v._replace(text=(place + sign) * (sign in _SIGNS)) for place, v, sign in found}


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
        if not _is_alone(node):
            return False
        node = above
    return True


def _is_alone(node: LexborNode) -> bool:
    siblings = node.parent.iter(include_text=True, skip_empty=True) if node.parent else ()
    return len(list(islice(siblings, 2))) < 2
