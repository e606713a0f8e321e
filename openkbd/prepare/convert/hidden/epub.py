"""What the chapters of a book hide. They are web pages, but must stay XML."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree import ElementTree

from selectolax.lexbor import LexborNode

from openkbd.prepare.convert import nesting
from openkbd.prepare.convert.hidden import web
from openkbd.prepare.convert.hidden.parts import Parts


def strip(parts: Parts) -> Iterator[str]:
    for name in parts.package.names:
        if name.lower().endswith((".xhtml", ".html", ".htm")):
            tree, folder = nesting.parse(parts.package.text(name)), posixpath.dirname(name)
            links = (
                unquote(link.attributes.get("href") or "")
                for link in tree.css("link[rel=stylesheet i]")
            )
            sheets = [
                parts.package.text(posixpath.normpath(posixpath.join(folder, link)))
                for link in links
            ]
            warnings: list[str] = []
            if web.strip(tree, ["nav"], warnings, sheets) and tree.root:
                builder = ElementTree.TreeBuilder()
                _build(tree.root, builder)
                parts.changed[name] = ElementTree.tostring(builder.close(), encoding="utf-8")
            yield from warnings


def _build(node: LexborNode, builder: ElementTree.TreeBuilder) -> None:
    if node.is_text_node:
        builder.data(node.text_content or "")
    elif node.is_element_node and node.tag:
        builder.start(node.tag, {key: value or "" for key, value in node.attributes.items()})
        for child in node.iter(include_text=True):
            _build(child, builder)
        builder.end(node.tag)
