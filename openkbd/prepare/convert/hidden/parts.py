"""Editing the XML parts of a package. Names keep their prefixes, which some values refer to."""

import posixpath
from collections.abc import Callable, Iterator
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.package import Package


class Parts:
    def __init__(self, package: Package) -> None:
        self.package, self.mentions = package, package.mentions
        self.changed: dict[str, bytes] = {}

    def read(self, name: str) -> Element:
        if not (part := self.changed.get(name) or self.package.part(name)):
            return Element("absent")
        builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        try:
            parser.Parse(part, True)
        except (expat.ExpatError, LookupError, ValueError):
            cause = f"the part {name} is damaged, so what it hides cannot be told"
            raise ConversionError(f"{cause}; open the document and save a new copy") from None
        return builder.close()

    def put(self, name: str, root: Element) -> None:
        self.changed[name] = ElementTree.tostring(root, encoding="utf-8")

    def write(self, name: str, root: Element) -> None:
        """Its links go with the text that had them, or they would be listed at the end."""
        self.put(name, root)
        used = {value for element in root.iter() for value in element.attrib.values()}
        self.drop_links(name, lambda key: key not in used)

    def drop_links(self, name: str, is_unwanted: Callable[[str], bool] = lambda _: True) -> None:
        links = self.read(file := _relationships_of(name))
        if prune(links, lambda e: kind_of(e) == "hyperlink" and is_unwanted(e.get("Id", ""))):
            self.put(file, links)

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that this one refers to, by id."""
        links = self.read(_relationships_of(name))
        return {e.get("Id", ""): (kind_of(e), resolve(name, e.get("Target", ""))) for e in links}

    def related_as(self, name: str, *kinds: str) -> list[str]:
        return [part for kind, part in self.related(name).values() if kind in kinds]

    def part_for(self, kind: str, usual: str, source: str = "") -> str:
        return next(iter(self.related_as(source, kind)), usual)


def resolve(name: str, url: str) -> str:
    """Return the name of the part that a URL in another part means."""
    path = posixpath.join("/", posixpath.dirname(name), unquote(url))
    return posixpath.normpath(path).lstrip("/")


def kind_of(relationship: Element) -> str:
    return relationship.get("Type", "").rpartition("/")[2]


def name_of(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def attribute(element: Element | None, name: str) -> str | None:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition(":")[2] == name), None)


def is_set(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("1", "true")


def count(element: Element, name: str, usual: int = 0) -> int:
    return int(text) if (text := attribute(element, name) or "").isdecimal() else usual


def relationship_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith(":id")), "")


def find(element: Element, *path: str) -> Element | None:
    if not path:
        return element
    found = (find(child, *path[1:]) for child in element if name_of(child) == path[0])
    return next((child for child in found if child is not None), None)


def every(root: Element, *names: str) -> Iterator[Element]:
    return (element for element in root.iter() if name_of(element) in names)


def prune(root: Element, is_unwanted: Callable[[Element], bool]) -> list[Element]:
    """Remove elements, but not the text that follows them. Return those that went."""
    removed = []
    for parent in root.iter():
        kept: list[Element] = []
        texts = [[parent.text or ""]]
        for child in parent:
            if is_unwanted(child):
                removed.append(child)
            else:
                kept.append(child)
                texts.append([])
            texts[-1].append(child.tail or "")
        if len(kept) < len(parent):
            parent[:], parent.text = kept, "".join(texts[0])
            for child, pieces in zip(kept, texts[1:], strict=True):
                child.tail = "".join(pieces)
    return removed


def _relationships_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")
