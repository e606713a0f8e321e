"""Which elements of a web page have a style, once its rules are weighed against one another."""

import contextlib
import re
from collections.abc import Callable, Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from openkbd.prepare.convert import css
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_CSS_RULES

# From declarations to the effects that they have a say in. An empty value turns one off.
Reader = Callable[[dict[str, css.Value]], dict[str, css.Value]]

_INLINE = (1 << 30, 0, 0)

# Whether it is important, how specific it is, its place in the sheets, and its value.
_Claim = tuple[bool, css.Specificity, int, str]


def effects(
    tree: LexborHTMLParser, read: Reader, clue: re.Pattern[str], linked: list[css.Sheet]
) -> list[tuple[LexborNode, str]]:
    """Return each element with each effect that is on for it. Only styles with `clue` count.

    `linked` holds the style sheets from other files.
    """
    nodes: dict[int, LexborNode] = {}
    best: dict[tuple[int, str], _Claim] = {}

    def claim(
        node: LexborNode, said: dict[str, css.Value], weight: css.Specificity, at: int
    ) -> None:
        for name, (text, is_important) in said.items():
            made, key = (is_important, weight, at, text), (node.mem_id, name)
            nodes[node.mem_id], best[key] = node, max(made, best.get(key, made))

    def apply(rules: Iterable[tuple[int, css.Rule]]) -> None:
        for place, rule in rules:
            with contextlib.suppress(SelectolaxError):  # a browser skips such a selector too
                for node in tree.css(rule.selector):
                    claim(node, rule.values, rule.specificity, place)

    rules = list(enumerate(_rules(tree, read, clue, linked)))
    apply((place, rule) for place, rule in rules if _turns_on(rule))
    if best:
        apply((place, rule) for place, rule in rules if not _turns_on(rule))
    for node in tree.css("[style]"):
        style = node.attributes.get("style") or ""
        if node.mem_id in nodes or clue.search(style):
            claim(node, read(css.inline(style)), _INLINE, 0)
    return [(nodes[key], made[-1]) for (key, _), made in best.items() if made[-1]]


def _turns_on(rule: css.Rule) -> bool:
    return any(value.text for value in rule.values.values())


def _rules(
    tree: LexborHTMLParser, read: Reader, clue: re.Pattern[str], linked: list[css.Sheet]
) -> list[css.Rule]:
    """What is on only on some screens, or off on some, counts as off."""
    unused = {node.mem_id for node in tree.css("noscript style")}
    sheets = [(sheet, media) for sheet, media in linked if clue.search(sheet)] + [
        (sheet, node.attributes.get("media") or "")
        for node in tree.css("style")
        if node.mem_id not in unused and clue.search(sheet := node.text())
    ]
    rules = []
    for sheet, media in sheets:
        for rule in css.rules(sheet, media):
            said = read(rule.values).items()
            if values := {name: v for name, v in said if not (rule.is_conditional and v.text)}:
                rules.append(rule._replace(values=values))
    if not any(map(_turns_on, rules)):
        return []
    written = (node.attributes for node in tree.css("[class], [id]"))
    names = {name for a in written for name in f"{a.get('class')} {a.get('id')}".lower().split()}
    rules = [rule for rule in rules if rule.names <= names]
    if len(rules) > MAX_CSS_RULES:
        cause = f"over {MAX_CSS_RULES:,} rules that show, hide or mark its text"
        raise ConversionError(f"the page has {cause}; save a simpler copy")
    return rules
