"""The parts of a `docx`: its text, notes, headers, footers and comments."""

import re
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import symbol_fonts
from openkbd.prepare.convert.office.docx_text import WORD, Editor, look_of, run_of, value_of
from openkbd.prepare.convert.office.elements import (
    attribute,
    become,
    children,
    every,
    find,
    name_of,
    new,
)
from openkbd.prepare.convert.office.package import Package, target_of
from openkbd.prepare.convert.office.reading import FOOTER, HEADER, Reading

_SECTION = re.compile(rb":(?:(header|footer)Reference|titlePg)\b[^<>]*>")


def prepare(package: Package, reading: Reading) -> None:
    main = package.part_for("", "officeDocument", "word/document.xml")
    footnotes, endnotes, comments = (
        package.part_for(main, kind, f"{kind}.xml")
        for kind in ("footnotes", "endnotes", "comments")
    )
    editor = Editor(package, main, reading)
    for name in (main, footnotes, endnotes):
        if editor.edit(name):
            package.put(name, package.read(name))
        reading.links += package.links(name)
    # Headers, footers and comments become endnotes, since anydoc reads those.
    notes = []
    for name, label in _headers(package, main).items():
        editor.edit(name)
        notes.append((name, name, reading.as_repeated(label), package.read(name)))
    if editor.comments:
        editor.edit(comments)
    for comment in every(package.read(comments), "comment") if editor.comments else ():
        if (key := f"comment{attribute(comment, 'id')}") in editor.comments:
            notes.append((comments, key, reading.as_comment(attribute(comment, "author")), comment))
    if notes:
        _add_notes(package, endnotes, notes)
    _show_ticked_bullets(package, package.part_for(main, "numbering", "numbering.xml"))


def _headers(package: Package, main: str) -> dict[str, str]:
    """Return the parts with their labels. Those of first and even pages stay when turned off."""
    if not (parts := package.related(main, "header", "footer")):
        return {}
    tags = list(_SECTION.finditer(package.xml(main)))
    unused = []
    if not any(not tag[1] and not re.search(rb"[\"'](?:0|false|off)", tag[0]) for tag in tags):
        unused.append(b"first")
    settings = package.part_for(main, "settings")
    if not re.search(rb":evenAndOddHeaders(?![^>]*[\"'](?:0|false|off))", package.xml(settings)):
        unused.append(b"even")
    used = {}
    for tag in tags:
        values = re.findall(rb"[\"']([^\"']*)[\"']", tag[0])
        for key in () if set(unused) & set(values) else values:
            if name := parts.get(key.decode(errors="replace")):
                used[name] = HEADER if tag[1] == b"header" else FOOTER
    return used


def _add_notes(package: Package, host: str, notes: list[tuple[str, str, str, Element]]) -> None:
    """Each has the name of its part, an id, the token of its role, and its content."""
    if (root := package.read(host)).tag == "absent":
        root = new("w:endnotes")
    root.attrib.setdefault("xmlns:w", WORD)
    links = {}
    for name, key, role, content in notes:
        root.append(note := new("w:endnote", new("w:p", run_of(role)), *content, id=key))
        note.attrib |= {k: v for k, v in package.read(name).items() if k.startswith("xmlns")}
        own = {link.get("Id"): link for link in package.relationships(name)}
        for element in note.iter() if own else ():
            for label, value in element.items():
                if value in own and label.endswith((":id", ":embed", ":link")):
                    element.set(label, moved := f"{name} {value}")
                    start = "" if own[value].get("TargetMode") == "External" else "/"
                    target = start + target_of(name, own[value])
                    links[moved] = own[value].attrib | {"Id": moved, "Target": target}
    package.put(host, root)
    if links:
        package.relate(host, *links.values())


def _show_ticked_bullets(package: Package, name: str) -> None:
    """anydoc keeps the label of a numbered item, but not of one with a bullet."""
    if package.mentions(name, b"dings", *(sign.encode() for sign in symbol_fonts.TICKS)):
        for level in every(root := package.read(name), "lvl"):
            font = look_of(find(level, "rPr")).get("font", "")
            if tick := symbol_fonts.tick(value_of(level, "lvlText"), font):
                for child in children(level, "numFmt", "lvlText"):
                    become(
                        child,
                        new(child.tag, val=tick if name_of(child) == "lvlText" else "decimal"),
                    )
        package.put(name, root)
