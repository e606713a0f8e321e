"""What a web page says by the look of its text: its font, its place, or a line through it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import cascade, css, standins, symbol_fonts
from openkbd.text.runs import shifted

CODE = "pre, code, kbd, samp, tt"

_CLUE = re.compile(
    r"""line-through | vertical-align\s*:(?!\s*(?:baseline|middle))
      | position\s*:\s*relative | display\s*:\s*(?:block|flex|grid|table-cell)
      | :[\s"']*(?:symbol|wingdings|webdings|marlett)""",
    re.VERBOSE | re.IGNORECASE,
)
PHRASING = {
    *("-text", "a", "abbr", "b", "cite", "code", "em", "font", "i", "kbd", "mark", "q", "samp"),
    *("small", "span", "strong", "sub", "sup", "tt", "u", "var"),
}
_BLOCKS = "p, div, li, table, pre, h1, h2, h3, h4, h5, h6"
_DISPLAYS = {"block": "box", "table-cell": "box", "flex": "boxes", "grid": "boxes"}
_LENGTH = re.compile(r"(-?)[0.]*+[1-9]")
_LONGEST_NUDGED = 8  # characters


def mark(tree: LexborHTMLParser, linked: list[css.Sheet]) -> None:
    found = [(node, node.tag) for node in tree.css("sup, sub")]
    found += [(node, "s") for node in tree.css("s, del, strike")]
    found += [(node, _font(node.attributes["face"] or "")) for node in tree.css("font[face]")]
    nodes: defaultdict[str | None, dict[int, LexborNode]] = defaultdict(dict)  # by effect
    for node, effect in found + list(cascade.effects(tree, _read, _CLUE, linked)):
        if effect not in ("sup?", "sub?") or _is_appended(node):
            nodes[effect and effect.rstrip("?")][node.mem_id] = node
    code = {node.mem_id for node in tree.css(f":is({CODE}) *")} if nodes else set()

    for font in symbol_fonts.SYMBOL_FONTS:
        for node in nodes[font].values():
            _translate(node, partial(symbol_fonts.read, font=font))
    children = (child for node in nodes["boxes"].values() for child in node.iter())
    for node in [*nodes["box"].values(), *children]:  # a 5 above a 6 is no 56
        if node.tag in PHRASING and node.mem_id not in code:
            _surround(node, " ", " ")
    for node in nodes["s"].values():
        if not any(above.mem_id in nodes["s"] for above in _ancestors(node)):
            _strike(node)
    for key, node in (nodes["sub"] | nodes["sup"]).items():
        tag = "sup" if key in nodes["sup"] else "sub"
        if key in code:  # where no markup is read
            _translate(node, partial(shifted, tag=tag))
        elif node.tag in PHRASING:
            _surround(node, standins.RAISED if tag == "sup" else standins.LOWERED, standins.END)
    tree.unwrap_tags(["s", "del", "strike"])


def _surround(node: LexborNode, before: str, after: str) -> None:
    node.insert_before(before)
    node.insert_after(after)


def _read(values: dict[str, css.Value]) -> dict[str, css.Value]:
    """A "?" marks small text that is moved up or down, which layouts also do to other ends."""
    said = {}
    if line := values.get("text-decoration-line") or values.get("text-decoration"):
        said["line"] = line._replace(text="s" * ("line-through" in line.text))
    if font := values.get("font-family"):
        said["font"] = font._replace(text=_font(font.text))
    if display := values.get("display"):
        said["display"] = display._replace(text=_DISPLAYS.get(display.text, ""))
    if align := values.get("vertical-align"):
        said["shift"] = align._replace(text={"super": "sup", "sub": "sub"}.get(align.text, ""))
    if "font-size" in values and not (align and said["shift"].text):
        text = {name: value.text for name, value in values.items()}
        if (is_up := _is_up(text)) is not None:
            said["shift"] = css.Value("sup?" if is_up else "sub?", False)
    return said


def _font(families: str) -> str:
    return symbol_fonts.font(families.partition(",")[0])


def _translate(node: LexborNode, change: Callable[[str], str]) -> None:
    """Change its text. An element in it with attributes may have a look of its own."""
    for child in list(node.iter(include_text=True)):
        if child.is_text_node:
            child.replace_with(change(child.text_content or ""))
        elif child.tag in PHRASING and not child.attributes:
            _translate(child, change)


def _is_up(style: dict[str, str]) -> bool | None:
    if style.get("vertical-align") in ("top", "text-top"):
        return True
    is_moved = style.get("position") == "relative"
    for name in ("vertical-align", *(("top", "bottom") if is_moved else ())):
        if length := _LENGTH.match(style.get(name, "")):
            return bool(length[1]) == (name == "top")
    return None


def _is_appended(node: LexborNode) -> bool:
    """Say whether it is a few signs that touch the text before them."""
    before = node.prev
    if before is None or node.child is None or not 0 < len(node.text()) <= _LONGEST_NUDGED:
        return False
    return before.tag in PHRASING and bool(before.text()[-1:].strip())


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    above = node.parent
    while above is not None:
        yield above
        above = above.parent


def _strike(node: LexborNode) -> None:
    """Markdown's marks cannot go around blocks, so they go around each stretch of text in them."""
    if node.tag in ("code", "kbd", "samp", "tt"):
        _surround(node, standins.STRUCK, standins.END)
        return
    waiting = [node]
    while waiting:
        stretch: list[LexborNode] = []
        for child in [*waiting.pop().iter(include_text=True), None]:
            if child is not None and _is_phrase(child):
                stretch += [] if child.is_empty_text_node else [child]
                continue
            if stretch:
                stretch[0].insert_before(standins.STRUCK)
                stretch[-1].insert_after(standins.END)
                stretch = []
            waiting += [child] if child is not None and child.is_element_node else []


def _is_phrase(node: LexborNode) -> bool:
    is_inline = node.tag in PHRASING or node.tag in ("s", "del", "strike")
    return node.is_text_node or (is_inline and node.css_first(_BLOCKS) is None)
