"""XML trees whose names keep their prefixes, which some values refer to."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MALFORMED = (expat.ExpatError, LookupError, ValueError)


def parse(xml: bytes) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(xml, True)
    return builder.close()


def new(tag: str, *children: Element, text: str = "", **attributes: str) -> Element:
    """The attributes get the prefix of the tag."""
    prefix = tag.partition(":")[0]
    element = Element(tag, {f"{prefix}:{key}": value for key, value in attributes.items()})
    element[:], element.text = children, text
    return element


def become(element: Element, other: Element) -> None:
    element.tag, element.attrib, element.text = other.tag, other.attrib, other.text
    element[:] = other


def name_of(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def attribute(element: Element | None, name: str) -> str:
    suffix = ":" + name
    for key, value in () if element is None else element.items():
        if key == name or key.endswith(suffix):
            return value
    return ""


def is_set(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("1", "true")


def switch(element: Element | None) -> bool:
    """Say whether an element such as `<strike/>` is there, and not turned off."""
    return element is not None and attribute(element, "val") not in ("0", "false", "off")


def count(element: Element | None, name: str, usual: int = 0) -> int:
    text = attribute(element, name)
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else usual


def measure(text: str) -> float:
    """Return the number before a unit."""
    return float(number[0]) if (number := re.match(r"-?\d*\.?\d+", text)) else 0


def relationship_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith(":id")), "")


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def find(element: Element | None, *path: str) -> Element | None:
    if not path or element is None:
        return element
    for child in element:
        if name_of(child) == path[0] and (found := find(child, *path[1:])) is not None:
            return found
    return None


def children(element: Element | None, *names: str) -> list[Element]:
    return [] if element is None else [child for child in element if name_of(child) in names]


def every(root: Element | None, *names: str) -> Iterator[Element]:
    return (e for e in (() if root is None else root.iter()) if e.tag.rpartition(":")[2] in names)


def first(root: Element | None, *names: str) -> Element | None:
    return next(every(root, *names), None)


def prune(root: Element, is_unwanted: Callable[[Element], bool]) -> list[Element]:
    """Remove elements, but not the text that follows them. Return those that went."""
    removed = []
    for parent in filter(len, root.iter()):
        if not (unwanted := dict.fromkeys(filter(is_unwanted, parent))):
            continue
        removed += list(unwanted)
        kept: list[Element] = []
        texts = [[parent.text or ""]]
        for child in parent:
            if child not in unwanted:
                kept.append(child)
                texts.append([])
            texts[-1].append(child.tail or "")
        parent[:], parent.text = kept, "".join(texts[0])
        for child, pieces in zip(kept, texts[1:], strict=True):
            child.tail = "".join(pieces)
    return removed
