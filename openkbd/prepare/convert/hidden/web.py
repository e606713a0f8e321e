"""What a web page or an e-mail hides, by an attribute or by its styles."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from openkbd.prepare.convert import css
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.limits import MAX_CSS_RULES
from openkbd.prepare.convert.syntax import letters

_HIDING = {"display": ("none",), "visibility": ("hidden", "collapse")}
_MAY_MATTER = re.compile(r"display|visibility|opacity|font-size|overflow|\\", re.IGNORECASE)
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)(?:[a-z]+|%)?")
_NO_CONTENT = ("head", "script", "style", "template")
_INLINE = (1 << 30, 0, 0)

# Whether it is important, how specific it is, its place in the sheets, and whether it hides.
_Claim = tuple[bool, css.Specificity, int, bool]


def strip(
    tree: LexborHTMLParser, unwanted: list[str], warnings: list[str], linked: Iterable[str] = ()
) -> bool:
    """Remove what is hidden, and say whether there was any.

    `unwanted` selects what nobody will miss. `linked` holds style sheets from other files.
    """
    if not (hidden := _hidden(tree, linked)):
        return False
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
    return bool(found)


def _hidden(tree: LexborHTMLParser, linked: Iterable[str]) -> dict[int, str]:
    """Return the property that hides each hidden element."""
    claims: defaultdict[tuple[int, str], list[_Claim]] = defaultdict(list)

    def claim(node: int, values: dict[str, css.Value], weight: css.Specificity, place: int) -> None:
        for name in _HIDING.keys() & values.keys():
            text, is_important = values[name]
            claims[node, name].append((is_important, weight, place, text in _HIDING[name]))

    for place, rule in enumerate(_rules(tree, linked)):
        with contextlib.suppress(SelectolaxError):  # a browser skips such a selector too
            for node in tree.css(rule.selector):
                claim(node.mem_id, rule.values, rule.specificity, place)
    hidden = {node.mem_id: "display" for node in tree.css("[hidden]")}
    has_scripts = tree.css_first("script") is not None
    for node in tree.css("[style]"):
        if _MAY_MATTER.search(style := node.attributes.get("style") or ""):
            claim(node.mem_id, values := css.declarations(style), _INLINE, 0)
            if _is_invisible(node, {k: value.text for k, value in values.items()}, has_scripts):
                hidden.setdefault(node.mem_id, "visibility")
    for (key, name), made in claims.items():
        if max(made)[-1] and hidden.get(key) != "display":
            hidden[key] = name
    if tree.body:  # a page that hides all of itself does so only until it has loaded
        hidden.pop(tree.body.mem_id, None)
    return hidden


def _rules(tree: LexborHTMLParser, linked: Iterable[str]) -> list[css.Rule]:
    """What is hidden only on some screens, or shown on some, counts as shown."""
    unused = {node.mem_id for node in tree.css("noscript style")}
    sheets = [(sheet, "") for sheet in linked] + [
        (sheet, node.attributes.get("media") or "")
        for node in tree.css("style")
        if node.mem_id not in unused and _MAY_MATTER.search(sheet := node.text())
    ]
    rules = []
    for sheet, media in sheets:
        for rule in css.rules(sheet, media):
            values = {name: rule.values[name] for name in _HIDING.keys() & rule.values.keys()}
            if rule.is_conditional:
                values = {name: v for name, v in values.items() if v.text not in _HIDING[name]}
            if values:
                rules.append(rule._replace(values=values))
    if not any(v.text in _HIDING[name] for rule in rules for name, v in rule.values.items()):
        return []
    written = (node.attributes for node in tree.css("[class], [id]"))
    names = {name for a in written for name in f"{a.get('class')} {a.get('id')}".lower().split()}
    rules = [rule for rule in rules if rule.names <= names]
    if len(rules) > MAX_CSS_RULES:
        cause = f"over {MAX_CSS_RULES:,} rules that show or hide its parts"
        raise ConversionError(f"the page has {cause}; save a simpler copy")
    return rules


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
