"""A web page's bold and italics, which go where Markdown would show their marks instead."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert.notation import can_stress
from openkbd.prepare.convert.styles import PHRASING

_BOLD, _ITALIC = ("b", "strong", "mark"), ("i", "em")
_ANY = _BOLD + _ITALIC


def thin_out(tree: LexborHTMLParser) -> None:
    for caption in tree.css("figcaption"):  # which the library sets in italics
        if caption.css_first("p, div"):
            caption.unwrap()
    for tags in map(", ".join, (_BOLD, _ITALIC)):
        for node in tree.css(f":is({tags}) :is({tags})"):
            node.unwrap()
    for node in tree.css(", ".join(_ANY)):
        before, after = _beside(node, "prev"), _beside(node, "next")
        if before[-1:].strip() or after[:1].strip():
            has_marks = node.css_first("a, code, img") is not None
            if not can_stress(before, "[]" if has_marks else node.text(), after):
                node.unwrap()


def _beside(node: LexborNode, side: str) -> str:
    """Return the Markdown that will touch it on one side, near enough."""
    own = node
    while (other := getattr(node, side)) is None:
        if (above := node.parent) is None or above.tag not in PHRASING or above.tag in _ANY:
            return ""
        node = above
    if other.tag not in PHRASING:
        return ""
    if (
        side == "prev"
        and other.tag == own.tag
        and node is own
        and len(own.css("*") + other.css("*")) == 2
    ):
        return ""  # the library joins such twins
    text: str = other.text()
    is_stressed = side == "prev" and other.is_element_node and other.css_first(", ".join(_ANY))
    return "*" if is_stressed and text[-1:].strip() else text
