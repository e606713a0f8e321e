"""Making the text of a `docx` what Word shows."""

import re
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import notation, symbol_fonts, syntax
from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.office import fields, marks
from openkbd.prepare.convert.office.drawingml import Drawings
from openkbd.prepare.convert.office.elements import (
    attribute,
    become,
    children,
    count,
    every,
    find,
    first,
    is_set,
    name_of,
    new,
    prune,
    relationship_id,
    switch,
    text_of,
)
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.package import SCHEMAS, Package
from openkbd.prepare.convert.office.reading import CONTROLS, TRACKED, Reading

WORD = f"{SCHEMAS}/wordprocessingml/2006/main"
_HIDING = (b"vanish", b"hidden")
_LOOKS = (b"vanish", b"vertAlign", b":position ", b'ascii="Symbol', b"dings", b"Marlett")
# A part with none of these needs no change.
_SIGNS = re.compile(
    rb":(?:sym|noBreakHyphen|ruby|ffData|checkbox|commentReference|altChunk|control|del|moveFrom"
    rb"|chart|relIds|textpath|wgp|wpc|group|lockedCanvas|sdt|customXml)[ />]"
)
_FIELDS = (b"SYMBOL", b"symbol ", b"BUTTON", b"EQ ", b"eq ", b">EQ<")
_NOT_CONTENT = ("rPr", "fldChar", "instrText")  # a field must keep its structure
_WORDLESS = ("drawing", "pict", "footnoteReference", "endnoteReference")


class Editor:
    def __init__(self, package: Package, main: str, reading: Reading) -> None:
        self.comments: set[str] = set()  # those whose marks are shown
        self._package, self._reading = package, reading
        self._styles, self._base, self._usual = marks.Styles(), Look(), ""
        self._signs: list[bytes] = []  # of the styles that have a look
        self._gone: set[tuple[str, str]] = set()  # notes whose marks are not shown
        self._chunks: set[str] = set()
        self._fields: list[fields.Field] = []
        self._removed: list[Element] = []
        sheet = package.part_for(main, "styles", "styles.xml")
        if package.mentions(sheet, *_LOOKS):
            root = package.read(sheet, b"vanish")
            self._base = look_of(find(root, "docDefaults", "rPrDefault", "rPr"))
            styles = {attribute(style, "styleId"): style for style in children(root, "style")}
            for key, style in styles.items():
                self._styles.define(
                    key, look_of(find(style, "rPr")), value_of(style, "basedOn") or None
                )
                if attribute(style, "type") == "paragraph" and is_set(style, "default"):
                    self._usual = key
            self._signs += (key.encode() for key in styles if any(self._styles.look(key).values()))
            if any((self._base | self._styles.look(self._usual)).values()):
                self._signs.append(b"<")

    def edit(self, name: str) -> bool:
        """Say whether the part may have changed."""
        package = self._package
        if package.mentions(name, b":ins ", b":del ", b":moveFrom "):
            self._reading.warn(TRACKED)
        signs = (*_LOOKS, *_HIDING, *_FIELDS, *self._signs)
        if not (self._gone or package.mentions(name, *signs) or _SIGNS.search(package.xml(name))):
            return False
        root = package.read(name, *_HIDING, *self._signs)
        root.attrib.setdefault("xmlns:w", WORD)
        self._name, self._drawings = name, Drawings(package, name, self._reading)
        self._fields, self._removed, deleted = [], [], []
        if self._gone or package.mentions(name, b"hidden", b":del ", b":moveFrom "):
            root[:] = [e for e in root if (name_of(e), attribute(e, "id")) not in self._gone]
            deleted, self._removed = prune(root, _is_deleted), prune(root, _is_hidden)
        self._walk(root, self._base)
        for element in deleted + self._removed:
            for mark in every(element, "footnoteReference", "endnoteReference"):
                self._gone.add((name_of(mark).removesuffix("Reference"), attribute(mark, "id")))
        if any(text_of(e).strip() or name_of(e) in _WORDLESS for e in self._removed):
            self._reading.warn(HIDDEN_TEXT)
        return True

    def _walk(self, parent: Element, look: Look) -> None:
        """`look` is what holds here unless a paragraph or a run says otherwise."""
        emptied = set()
        for element in parent:
            name, inside, removed = name_of(element), look, len(self._removed)
            if name == "r":
                self._edit_run(element, look)
                continue
            if name.endswith("Pr"):
                continue
            if name in ("p", "tbl"):
                key = value_of(element, f"{name}Pr", f"{name}Style") or self._usual * (name == "p")
                inside = look | self._styles.look(key)
            if name == "tbl":  # anydoc sees no row inside a content control
                element[:] = _unwrapped(element)
            elif name == "sdt" and (box := find(element, "sdtPr", "checkbox")) is not None:
                if (sign := first(find(element, "sdtContent"), "t", "sym")) is not None:
                    become(sign, new("w:t", text=notation.tick(switch(find(box, "checked")))))
            elif name == "fldSimple" and not text_of(element):
                shown = fields.shown(attribute(element, "instr"), fields.Form(), self._reading)
                element.append(run_of(shown))
            elif name == "altChunk":
                become(element, new("w:p", run_of(self._inserted(element))))
            self._walk(element, inside)
            if len(self._removed) > removed:
                is_mark_hidden = (inside | look_of(find(element, "pPr", "rPr"))).get("hidden")
                # An empty link would still give its address, and an empty item take a number.
                if (name == "hyperlink" or (name == "p" and is_mark_hidden)) and _is_empty(element):
                    emptied.add(element)
        if emptied:
            parent[:] = [element for element in parent if element not in emptied]

    def _edit_run(self, run: Element, inherited: Look) -> None:
        look = inherited
        for properties in children(run, "rPr"):
            by_style = self._styles.look(value_of(properties, "rStyle"))
            look = look | by_style | (Look(hidden=True) if look.get("hidden") else Look())
            look |= look_of(properties)
        if look.get("hidden"):
            self._removed += (child for child in run if name_of(child) not in _NOT_CONTENT)
            run[:] = children(run, *_NOT_CONTENT)
        elif run.tag.startswith("m:"):  # of an equation
            return
        content = []
        for child in run:
            content.append(child)
            match name_of(child):
                case "rPr":
                    pass
                case "t":
                    child.text = marks.styled(child.text or "", look)
                    if self._fields and child.text.strip():
                        self._fields[-1].has_result = True
                case "instrText" if self._fields:
                    self._fields[-1].instruction.append(child.text or "")
                case "commentReference":
                    self.comments.add(key := f"comment{attribute(child, 'id')}")
                    content[-1] = new("w:endnoteReference", id=key)
                case _ if added := self._addition(child, inherited, look):
                    content.append(new("w:t", text=marks.styled(added, look | Look(font=""))))
        run[:] = content

    def _addition(self, child: Element, inherited: Look, look: Look) -> str:
        """Return the text that anydoc would miss of a run's child."""
        self._walk(child, inherited)
        match name_of(child), attribute(child, "fldCharType"):
            case "noBreakHyphen", _:
                return "-"
            case "sym", _:
                code = re.fullmatch(r"[0-9a-fA-F]{1,4}", attribute(child, "char"))
                font = symbol_fonts.font(attribute(child, "font"))
                return symbol_fonts.sign(int(code[0], 16) if code else 0, font)
            case "ruby", _:
                base, sound = (every(find(child, name), "t") for name in ("rubyBase", "rt"))
                return f"{''.join(map(text_of, base))}({''.join(map(text_of, sound))})"
            case "fldChar", "begin":
                self._fields.append(fields.Field(_form(child)))
            case "fldChar", "end" if self._fields:
                ended = self._fields.pop()
                instruction = "".join(ended.instruction)
                if not (ended.has_result or look.get("hidden") or "EMBED" in instruction):
                    return fields.shown(instruction, ended.form, self._reading)
            case "drawing" | "pict" | "object" | "AlternateContent", _:
                return self._drawing(child)
        return ""

    def _drawing(self, drawing: Element) -> str:
        """anydoc reads its text boxes, or else its first picture."""
        if first(drawing, "control") is not None:
            self._reading.warn(CONTROLS)
        shown = drawing[0] if name_of(drawing) == "AlternateContent" and len(drawing) else drawing
        is_group = (
            first(shown, "txbxContent") is not None or len([*every(shown, "blip", "imagedata")]) > 1
        )
        blocks = syntax.paragraphs(self._drawings.contents(shown, pictures=is_group))
        boxed = {e for box in every(drawing, "txbxContent") for e in box.iter()}
        for read in every(drawing, "chart", "relIds", *("blip", "imagedata") * is_group):
            if read not in boxed:
                read.attrib.clear()
        return self._reading.block(blocks)

    def _inserted(self, chunk: Element) -> str:
        """Programs that make a `docx` from a web page often just wrap it."""
        from openkbd.prepare.convert import html, mail

        name = self._package.related(self._name).get(relationship_id(chunk), "")
        data = b"" if name in self._chunks else self._package.part(name)
        self._chunks.add(name)
        if data and name.lower().endswith((".mht", ".mhtml", ".htm", ".html", ".xhtml")):
            reader = mail.read if ".mht" in name.lower() else html.read
            return self._reading.block(reader(data, self._reading.draft))
        self._reading.warn("an inserted document was left out")
        return ""


def look_of(properties: Element | None) -> Look:
    look = Look()
    for element in () if properties is None else properties:
        match name_of(element):
            case "vanish":
                look["hidden"] = switch(element)
            case "vertAlign":
                look["shift"] = marks.SCRIPTS.get(attribute(element, "val"), 0)
            case "position" if shift := marks.shift(count(element, "val"), least=5):  # half points
                look["shift"] = shift
            case "rFonts" if name := attribute(element, "ascii") or attribute(
                element, "asciiTheme"
            ):
                look["font"] = symbol_fonts.font(name)
    return look


def _form(start: Element) -> fields.Form:
    if (box := find(start, "ffData", "checkBox")) is not None:
        return fields.Form(any(map(switch, (children(box, "checked") or children(box, "default")))))
    choice = find(start, "ffData", "ddList")
    entries = tuple(attribute(entry, "val") for entry in children(choice, "listEntry"))
    usual = count(find(choice, "default"), "val")
    return fields.Form(count(find(choice, "result"), "val", usual), entries)


def _unwrapped(parent: Element) -> list[Element]:
    wrappers = ("sdt", "sdtContent", "customXml")
    return [
        e
        for child in parent
        for e in (_unwrapped(child) if name_of(child) in wrappers else [child])
    ]


def run_of(text: str) -> Element:
    return new("w:r", new("w:t", text=text))


def _is_empty(element: Element) -> bool:
    return not any(name_of(child) != "rPr" for run in every(element, "r") for child in run)


def _is_deleted(element: Element) -> bool:
    match name_of(element):
        case "del" | "moveFrom":
            return len(element) > 0
        case "tr":
            return find(element, "trPr", "del") is not None
        case "p":  # or it would take a number in its list
            is_gone = children(find(element, "pPr", "rPr"), "del", "moveFrom")
            return bool(is_gone) and all(
                name_of(e) in ("pPr", "del", "moveFrom") or not len(e) for e in element
            )
    return False


def _is_hidden(element: Element) -> bool:
    match name_of(element):
        case "drawing":
            return any(is_set(find(e, "docPr"), "hidden") for e in element)
        case "pict":
            return any("visibility:hidden" in shape.get("style", "") for shape in element)
    return name_of(element) == "tr" and switch(find(element, "trPr", "hidden"))


def value_of(element: Element, *path: str) -> str:
    return attribute(find(element, *path), "val")
