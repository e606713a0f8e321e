"""What a web page or an e-mail hides, by an attribute or by its styles."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import cascade, css
from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.syntax import letters

_HIDING = {"display": ("none",), "visibility": ("hidden", "collapse")}
_MAY_HIDE = re.compile(r"display|visibility|\\", re.IGNORECASE)
_MAY_SHRINK = re.compile(r"opacity|font-size|overflow|\\", re.IGNORECASE)
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)(?:[a-z]+|%)?")
_NO_CONTENT = ("head", "script", "style", "template")


def strip(
    tree: LexborHTMLParser, unwanted: list[str], warnings: list[str], linked: list[css.Sheet]
) -> None:
    """Remove what is hidden. `unwanted` selects what nobody will miss."""
    if not (hidden := _hidden(tree, linked)):
        return
    ignored = {node.mem_id for node in tree.css(", ".join([*unwanted, *_NO_CONTENT]))}
    found: list[LexborNode] = []
    has_words = False
    waiting = [(tree.body, False, True)] if tree.body else []
    while waiting:
        node, is_hidden, is_wanted = waiting.pop()
        # Where a line break is hidden, a style breaks the line instead.
        if not is_hidden and (is_hidden := node.mem_id in hidden and node.tag != "br"):
            found.append(node)
        is_wanted &= node.mem_id not in ignored
        has_words |= is_wanted and node.is_text_node and bool(letters(node.text_content or ""))
        waiting += ((child, is_hidden, is_wanted) for child in node.iter(include_text=is_hidden))
    if has_words:
        warnings.append(HIDDEN_TEXT)
    for node in found:
        if node.tag in ("td", "th") and hidden[node.mem_id] != "display":  # it keeps its place
            node.insert_before(tree.create_node(node.tag))
        node.decompose()


def _hidden(tree: LexborHTMLParser, linked: list[css.Sheet]) -> dict[int, str]:
    """Return the property that hides each hidden element."""
    hidden = {node.mem_id: "display" for node in tree.css("[hidden]")}
    has_scripts = tree.css_first("script") is not None
    for node in tree.css("[style]"):
        if _MAY_SHRINK.search(style := node.attributes.get("style") or ""):
            values = {name: value.text for name, value in css.inline(style).items()}
            if _is_invisible(node, values, has_scripts):
                hidden.setdefault(node.mem_id, "visibility")
    # A site's own sheet often hides what its scripts then show, such as all of a deck's slides.
    for node, name in cascade.effects(tree, _read, _MAY_HIDE, [] if has_scripts else linked):
        if hidden.get(node.mem_id) != "display":
            hidden[node.mem_id] = name
    if tree.body:  # a page that hides all of itself does so only until it has loaded
        hidden.pop(tree.body.mem_id, None)
    return hidden


def _read(values: dict[str, css.Value]) -> dict[str, css.Value]:
    found = ((name, values[name]) for name in _HIDING if name in values)
    return {name: v._replace(text=name * (v.text in _HIDING[name])) for name, v in found}


def _is_invisible(node: LexborNode, style: dict[str, str], has_scripts: bool) -> bool:
    """Each of these is also a trick of layout, so it counts only where it can be nothing else."""

    def is_zero(*names: str) -> bool:
        return any(_ZERO.fullmatch(style.get(name, "")) for name in names)

    if is_zero("opacity") and not (has_scripts or "animation" in style):  # else it may fade in
        return True
    if is_zero("font-size") and len(node.css("[style*=font i], img")) == 1:  # which is itself
        return True
    is_padded = any(name.startswith("padding") and not is_zero(name) for name in style)
    is_flat = is_zero("height", "max-height", "width", "max-width") and not is_padded
    return is_flat and style.get("overflow") == "hidden"
