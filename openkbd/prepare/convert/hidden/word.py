"""Making the text of a `docx` what Word shows."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.hidden import HIDDEN_TEXT, Styles
from openkbd.prepare.convert.hidden.parts import (
    Parts,
    attribute,
    every,
    find,
    is_set,
    name_of,
    prune,
)

_NOT_CONTENT = ("rPr", "fldChar", "instrText")  # a field must keep its structure


def strip(parts: Parts) -> Iterator[str]:
    main = parts.part_for("officeDocument", "word/document.xml")
    kinds = ("styles", "footnotes", "endnotes")
    sheet, footnotes, endnotes = (parts.part_for(kind, f"word/{kind}.xml", main) for kind in kinds)
    styles, is_all_hidden, usual = Styles(), False, None
    if has_styles := parts.mentions(sheet, b"vanish"):
        root = parts.read(sheet)
        is_all_hidden = bool(_switch(find(root, "docDefaults", "rPrDefault", "rPr", "vanish")))
        for style in every(root, "style"):
            key, parent = attribute(style, "styleId"), _value(style, "basedOn")
            styles.define(key or "", _switch(find(style, "rPr", "vanish")), parent)
            if attribute(style, "type") == "paragraph" and is_set(style, "default"):
                usual = key
    notes: set[tuple[str, str | None]] = set()
    for name in (main, footnotes, endnotes):
        if not (has_styles or notes or parts.mentions(name, b"vanish", b"hidden")):
            continue
        root = parts.read(name)
        removed = prune(root, lambda e: (name_of(e), attribute(e, "id")) in notes or _is_hidden(e))
        removed += _strip_runs(root, styles, usual, is_all_hidden)
        for element in removed:
            for mark in every(element, "footnoteReference", "endnoteReference"):
                notes.add((name_of(mark).removesuffix("Reference"), attribute(mark, "id")))
        if removed:
            parts.write(name, root)
        if any("".join(e.itertext()).strip() or name_of(e) in ("drawing", "pict") for e in removed):
            yield HIDDEN_TEXT


def show_hyphens(parts: Parts) -> None:
    """anydoc drops non-breaking hyphens, which would turn "10-12" into "1012"."""
    for name in ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml"):
        if parts.mentions(name, b"noBreakHyphen"):
            for hyphen in every(root := parts.read(name), "noBreakHyphen"):
                hyphen.tag, hyphen.text = hyphen.tag.replace("noBreakHyphen", "t"), "-"
            parts.put(name, root)


def _strip_runs(parent: Element, styles: Styles, usual: str | None, hidden: bool) -> list[Element]:
    """`hidden` is what holds here unless a paragraph or a run says otherwise."""
    removed: list[Element] = []
    emptied = set()
    for element in parent:
        name, inside = name_of(element), hidden
        if name in ("p", "tbl"):
            key = _value(element, f"{name}Pr", f"{name}Style") or (usual if name == "p" else None)
            inside = _first(styles.hides(key), hidden)
        elif name == "r":
            by_style = styles.hides(_value(element, "rPr", "rStyle"))
            if _first(_switch(find(element, "rPr", "vanish")), by_style or None, hidden):
                removed += (child for child in element if name_of(child) not in _NOT_CONTENT)
                element[:] = [child for child in element if name_of(child) in _NOT_CONTENT]
        if below := _strip_runs(element, styles, usual, inside) if len(element) else []:
            removed += below
            is_mark_hidden = _first(_switch(find(element, "pPr", "rPr", "vanish")), inside)
            # An empty link would still give its address, and an empty item take a number.
            if (name == "hyperlink" or (name == "p" and is_mark_hidden)) and _is_empty(element):
                emptied.add(element)
    if emptied:
        parent[:] = [element for element in parent if element not in emptied]
    return removed


def _is_empty(element: Element) -> bool:
    return not any(name_of(child) != "rPr" for run in every(element, "r") for child in run)


def _is_hidden(element: Element) -> bool:
    if name_of(element) == "drawing":
        return any(is_set(find(e, "docPr"), "hidden") for e in element)
    return name_of(element) == "tr" and bool(_switch(find(element, "trPr", "hidden")))


def _value(element: Element, *path: str) -> str | None:
    return attribute(find(element, *path), "val")


def _switch(element: Element | None) -> bool | None:
    return None if element is None else attribute(element, "val") not in ("0", "false", "off")


def _first(*opinions: bool | None) -> bool:
    return next((opinion for opinion in opinions if opinion is not None), False)
