"""What the chapters of a book hide. They are web pages, but must stay XML."""

from xml.etree import ElementTree

from selectolax.lexbor import LexborNode

from openkbd.prepare.convert import nesting
from openkbd.prepare.convert.hidden import web
from openkbd.prepare.convert.hidden.parts import Parts, resolve


def strip(parts: Parts, warnings: list[str]) -> None:
    for name in parts.package.names:
        if name.lower().endswith((".xhtml", ".html", ".htm")):
            tree = nesting.parse(parts.package.text(name))
            urls = (e.attributes.get("href") or "" for e in tree.css("link[rel=stylesheet i]"))
            sheets = [parts.package.text(resolve(name, url)) for url in urls]
            if web.strip(tree, ["nav"], warnings, sheets) and tree.root:
                builder = ElementTree.TreeBuilder()
                _build(tree.root, builder)
                parts.put(name, builder.close())


def _build(node: LexborNode, builder: ElementTree.TreeBuilder) -> None:
    if node.is_text_node:
        builder.data(node.text_content or "")
    elif node.is_element_node and node.tag:
        builder.start(node.tag, {key: value or "" for key, value in node.attributes.items()})
        for child in node.iter(include_text=True):
            _build(child, builder)
        builder.end(node.tag)
