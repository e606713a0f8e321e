"""Making a `pptx` what its audience sees, slide by slide, with its notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import symbol_fonts, syntax
from openkbd.prepare.convert.office import drawingml, marks, slides
from openkbd.prepare.convert.office.elements import (
    attribute,
    children,
    count,
    every,
    find,
    first,
    name_of,
    new,
    prune,
    relationship_id,
    text_of,
)
from openkbd.prepare.convert.office.package import SCHEMAS, Package
from openkbd.prepare.convert.office.reading import (
    CONTROLS,
    FOOTER,
    HEADER,
    HIDDEN_SHAPES,
    HIDDEN_SLIDE,
    MASTER,
    MEDIA,
    Reading,
    comment,
    labelled,
)

_SHAPES = ("sp", "cxnSp", "grpSp", "pic", "graphicFrame", "AlternateContent")
_HIDING = (b'show="0', b'show="f', b"show='", b'hidden="1', b'hidden="t', b"hidden='")
_LOOKS = (b"baseline=", b":buChar", *symbol_fonts.CLUES)
_OFF = ("0", "false")
_OF_NOTES = {"hdr": HEADER, "ftr": FOOTER}
_TITLES = ("title", "ctrTitle")


def prepare(package: Package, reading: Reading) -> None:
    main = package.part_for("", "officeDocument", "ppt/presentation.xml")
    deck, related = _Deck(package, main, reading), package.related(main)
    ids = map(relationship_id, children(find(package.read(main), "sldIdLst"), "sldId"))
    for number, name in enumerate(dict.fromkeys(related[k] for k in ids if k in related), 1):
        deck.edit(name, number)


class _Deck:
    def __init__(self, package: Package, main: str, reading: Reading) -> None:
        self._package, self._reading = package, reading
        lists = map(package.read, package.related(main, "commentAuthors", "authors").values())
        self._authors = {e.get("id"): e.get("name", "") for root in lists for e in root}
        self._seen: set[str] = set()  # masters, and the texts of footers

    def edit(self, name: str, number: int) -> None:
        package, reading = self._package, self._reading
        is_hidden = package.read(name, *_HIDING).get("show") in _OFF
        if is_hidden:
            reading.warn(HIDDEN_SLIDE.format(number))
        for notes in package.related(name, "notesSlide").values():
            if is_hidden or package.mentions(notes, *_HIDING, *_LOOKS):
                self._edit_text(notes, is_hidden)
                package.put(notes, package.read(notes))
            if package.mentions(notes, b'"hdr"', b'"ftr"'):
                for shape in every(package.read(notes), "sp"):
                    if label := _OF_NOTES.get(attribute(first(shape, "ph"), "type")):
                        reading.repeat(label, drawingml.text(shape))
        root = self._edit_text(name, is_hidden)
        if not is_hidden and (tree := find(root, "cSld", "spTree")) is not None:
            for signs, warning in (
                ((b":videoFile", b":audioFile"), MEDIA),
                ((b":control ",), CONTROLS),
            ):
                if package.mentions(name, *signs):
                    reading.warn(warning)
            reading.links += package.links(name)
            layout = package.part_for(name, "slideLayout")
            self._masters = [layout, package.part_for(layout, "slideMaster")]
            self._drawings = drawingml.Drawings(package, name, reading)
            self._keep_masters(root)
            self._arrange(tree)
            tree.insert(0, _shape(reading.block(reading.slide(number))))
            tree.append(_shape(reading.block(syntax.paragraphs(self._comments(name)))))
            root[:] = children(root, "cSld")  # the rest is animation
            root.attrib.setdefault("xmlns:p", f"{SCHEMAS}/presentationml/2006/main")
            root.attrib.setdefault("xmlns:a", f"{SCHEMAS}/drawingml/2006/main")
        package.put(name, root)

    def _edit_text(self, name: str, is_hidden: bool) -> Element:
        root = self._package.read(name, *_HIDING)
        if is_hidden:  # it stays as an empty slide, since a deck with none would count as damaged
            for shapes in list(every(root, "spTree")):
                shapes.clear()
        if self._package.mentions(name, *_HIDING) and prune(root, drawingml.is_hidden):
            self._reading.warn(HIDDEN_SHAPES)
        for run in every(root, "r", "fld") if self._package.mentions(name, *_LOOKS) else ():
            if not run.tag.startswith("m:") and (words := find(run, "t")) is not None:
                words.text = drawingml.styled(run)
        for paragraph in every(root, "p") if self._package.mentions(name, b":buChar") else ():
            if tick := drawingml.tick(paragraph):
                paragraph.insert(1, new("a:r", new("a:t", text=tick)))
        return root

    def _arrange(self, group: Element) -> None:
        placed = []
        for shape in children(group, *_SHAPES):
            holder = find(shape[0], "nvPr", "ph") if len(shape) else None
            box, kind = _box(shape), attribute(holder, "type")
            if box is None and holder is not None:
                box = self._inherited_box(holder)
            for shown in self._shown(shape, kind):
                placed.append(slides.Placed(shown, box, kind in _TITLES, text_of(shown)))
        group[:] = slides.in_reading_order(placed)

    def _shown(self, shape: Element, kind: str) -> Iterator[Element]:
        name, block = name_of(shape), self._reading.block
        if name == "grpSp":
            self._arrange(shape)
            yield from [shape] * bool(len(shape))
        elif kind in ("ftr", "dt"):
            text = drawingml.text(shape) if first(shape, "fld") is None or kind == "ftr" else ""
            if text and text not in self._seen:  # where it first shows, as it may cite a source
                self._seen.add(text)
                yield _shape(block(labelled(FOOTER, text)))
        elif name in ("sp", "cxnSp"):
            for fill in every(find(shape, "spPr", "blipFill"), "blip"):
                yield _shape(block(self._drawings.picture(fill)))
            if kind != "sldNum" and text_of(find(shape, "txBody")).strip():
                shape[:] = [child for child in shape if name_of(child) not in ("spPr", "style")]
                yield shape
        elif first(shape, "chart", "relIds") is not None:
            yield _shape(block(syntax.paragraphs(self._drawings.contents(shape))))
        else:
            yield shape

    def _inherited_box(self, holder: Element) -> slides.Box | None:
        """A layout's placeholder is found by its number, and a master's by its kind."""
        for master, key, usual in zip(self._masters, ("idx", "type"), ("0", "body"), strict=True):
            for shape in children(find(self._package.read(master), "cSld", "spTree"), "sp"):
                own = find(shape, "nvSpPr", "nvPr", "ph")
                is_same = own is not None and own.get(key, usual) == holder.get(key, usual)
                if is_same and (box := _box(shape)):
                    return box
        return None

    def _keep_masters(self, page: Element) -> None:
        """Their placeholders hold only prompts, but their other shapes show on the slide."""
        for name in self._masters:
            if page.get("showMasterSp") in _OFF:
                return
            page = self._package.read(name)
            if name not in self._seen:
                self._seen.add(name)
                drawings = drawingml.Drawings(self._package, name, self._reading)
                for shape in children(find(page, "cSld", "spTree"), *_SHAPES):
                    if first(shape, "ph") is None and not drawingml.is_hidden(shape):
                        prune(shape, lambda e: name_of(e) == "fld")
                        texts = drawings.contents(shape, pictures=False)
                        self._reading.repeat(MASTER, syntax.paragraphs(texts))

    def _comments(self, slide: str) -> Iterator[str]:
        for name in self._package.related(slide, "comments").values():
            for e in every(self._package.read(name), "cm", "reply"):
                text = drawingml.text(find(e, "txBody")) or marks.written(text_of(find(e, "text")))
                yield comment(self._authors.get(e.get("authorId"), ""), text)


def _box(shape: Element) -> slides.Box | None:
    frame = first(shape, "xfrm")
    if (corner := find(frame, "off")) is None:
        return None
    size = find(frame, "ext")
    return count(corner, "x"), count(corner, "y"), count(size, "cx"), count(size, "cy")


def _shape(text: str) -> Element:
    return new("p:sp", new("p:txBody", new("a:p", new("a:r", new("a:t", text=text)))))
