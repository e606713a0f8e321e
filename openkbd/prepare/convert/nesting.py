"""Bounding how deeply a web page nests, since memory and time grow with the square of that."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_HTML_DEPTH, MAX_INDENTS, MAX_UNCLOSED_STYLES

_TAG = re.compile(
    r"""<(?: !--.*?(?:-->|\Z) | (?P<raw>script|style|textarea)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)
           | (?P<end>/)?(?P<name>[a-z][^\s/<>]*+)[^<>]*+> )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_SELF_CLOSED = re.compile(r"<([a-zA-Z][^\s/<>]*+)(?:\s[^<>]*)?/>")
_VOID = {
    *("area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link"),
    *("meta", "param", "source", "track", "wbr"),
}
_STYLES = {
    *("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong"),
    *("tt", "u"),
}
# These need no end tag: the next one ends them, unless a container has opened since.
_ENDED_BY_THE_NEXT = {
    *("a", "p", "li", "dd", "dt", "tr", "td", "th", "tbody", "option"),
    *("optgroup", "rt", "rp"),
}
_CONTAINERS = ("table", "ul", "ol", "dl")
_INDENTING = "blockquote, li, dd"


def parse(page: str) -> LexborHTMLParser:
    """The parser has no limits of its own, so the tags are counted before it sees them."""
    page = _SELF_CLOSED.sub(_with_end_tag, page)
    _check_depth(page)
    return LexborHTMLParser(page)


def flatten(tree: LexborHTMLParser) -> bool:
    """Make plain blocks of what is indented too deeply. Say whether there was any."""
    indenting = tree.css(_INDENTING)
    marked = {node.mem_id for node in indenting}
    depths: dict[int, int] = {}
    for node in indenting:
        unknown, above = [node], node.parent
        while above is not None and above.mem_id not in depths:
            unknown.append(above)
            above = above.parent
        depth = 0 if above is None else depths[above.mem_id]
        for below in reversed(unknown):
            depth = depths[below.mem_id] = depth + (below.mem_id in marked)
    too_deep = [node for node in indenting if depths[node.mem_id] > MAX_INDENTS]
    for node in too_deep:
        if (parent := node.parent) and parent.tag in _CONTAINERS and parent.mem_id not in marked:
            parent.unwrap()
        as_block(node, tree)
    return bool(too_deep)


def as_block(node: LexborNode, tree: LexborHTMLParser) -> None:
    """Take an element away, and keep what it holds apart from its neighbours."""
    node.insert_before(tree.create_node("p"))
    node.insert_after(tree.create_node("p"))
    node.unwrap(delete_empty=True)


def _with_end_tag(tag: re.Match[str]) -> str:
    """As XHTML means it. In HTML, `<script/>` would swallow the rest of the page."""
    last = tag[0].rsplit(maxsplit=1)[-1]
    ends_a_value = "=" in last and last[-3] not in "\"'"  # as in <a href=/tides/>
    return tag[0] if ends_a_value or tag[1].lower() in _VOID else f"{tag[0][:-2]}></{tag[1]}>"


def _check_depth(page: str) -> None:
    opened: list[str] = []
    places: defaultdict[str, list[int]] = defaultdict(list)  # in `opened`, by name
    styles: dict[str, str] = {}  # the names of unclosed ones, by their whole tag

    def close(name: str) -> None:
        place = places[name][-1]
        while len(opened) > place:
            places[opened.pop()].pop()

    for tag in _TAG.finditer(page):
        if not (name := (tag["name"] or "").lower()) or name in _VOID:
            continue
        if name in ("td", "th"):
            styles.clear()
        if tag["end"]:
            if places[name]:
                close(name)
            if name in _STYLES:
                styles.pop(next((key for key in reversed(styles) if styles[key] == name), ""), None)
            continue
        same = places[name] if name in _ENDED_BY_THE_NEXT else None
        if same and not any(places[c] and places[c][-1] > same[-1] for c in _CONTAINERS):
            close(name)
        places[name].append(len(opened))
        opened.append(name)
        if name in _STYLES:
            styles[tag[0]] = name
        if len(opened) > MAX_HTML_DEPTH:
            raise _refusal(f"nests elements over the limit of {MAX_HTML_DEPTH:,} deep")
        if len(styles) > MAX_UNCLOSED_STYLES:
            raise _refusal(f"leaves over {MAX_UNCLOSED_STYLES} different formatting tags open")


def _refusal(cause: str) -> ConversionError:
    return ConversionError(f"the page {cause}; save a simpler copy")
