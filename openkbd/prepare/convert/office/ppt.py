"""A PowerPoint 97 file, as Markdown. anydoc would give its bare words, in the order of drawing."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from openkbd.prepare.convert import symbol_fonts, syntax, tables
from openkbd.prepare.convert.office import marks, officeart, slides
from openkbd.prepare.convert.office.binary import number, numbers, utf16, widened
from openkbd.prepare.convert.office.compound import Streams
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.officeart import Record, Shape, record
from openkbd.prepare.convert.office.reading import (
    FOOTER,
    HEADER,
    HIDDEN_SHAPES,
    HIDDEN_SLIDE,
    MASTER,
    MEDIA,
    Reading,
    comment,
    hanging,
    is_address,
    labelled,
    speakers_notes,
)

_SETTINGS, _NOTES_OWNER, _ENVIRONMENT, _ENTRY, _SHOW = 0x3EF, 0x3F1, 0x3F2, 0x3F3, 0x3F9
_OBJECTS, _DRAWINGS, _DRAWING, _FONTS, _FONT = 0x409, 0x40B, 0x40C, 0x7D5, 0xFB7
_OBJECT_USE, _PLACEHOLDER, _OBJECT_ID, _LINK_ID, _LINK = 0xBC1, 0xBC3, 0xFC3, 0xFD3, 0xFD7
_OUTLINE_USE, _TEXT, _WIDE, _STYLES, _NARROW, _STRING = 0xF9E, 0xF9F, 0xFA0, 0xFA1, 0xFA8, 0xFBA
_SLIDE_NUMBER, _FOOTERS, _FOOTER_FLAGS, _ACTION_RANGE = 0xFD8, 0xFD9, 0xFDA, 0xFDF
_LIST, _ACTION, _ACTION_TARGET, _EDIT = 0xFF0, 0xFF2, 0xFF3, 0xFF5
_NEW_FOOTER = 0x420  # the kind of a placeholder from a later PowerPoint
_TAGS, _TAG, _TAG_DATA, _COMMENT = 0x1388, 0x138A, 0x138B, 0x2EE0
_TEXT_BOX, _MEMBER_ANCHOR, _ANCHOR, _CLIENT_DATA, _TABLE = 0xF00D, 0xF00F, 0xF010, 0xF011, 0x39F
_FIELDS = (_SLIDE_NUMBER, 0xFF7, 0xFF8, 0xFF9, 0xFFA, 0x1015)  # each stands in the text as "*"
_OF_SLIDES, _OF_MASTERS, _OF_NOTES = range(3)
_TITLES, _BULLETED = (0, 6), (1, 7, 8)  # kinds of text
_DATE, _NUMBER, _FOOTER, _HEADER = range(7, 11)  # kinds of placeholder
# The properties that a run may have, in their order: the bits that announce each, and its size.
_OF_PARAGRAPHS = (
    *((0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2)),
    *((0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (0x100000, 0), (0x10000, 2), (0xE0000, 2)),
    (0x200000, 2),
)
_BULLET, _BULLET_FONT = 0x80, 0x10
_FLAGS, _LATIN, _SYMBOLS, _HEIGHT = 0xFFFF, 0x10000, 0x800000, 0x80000
_OF_CHARACTERS = (
    *((_FLAGS, 2), (_LATIN, 2), (0x200000, 2), (0x400000, 2), (_SYMBOLS, 2), (0x20000, 2)),
    *((0x40000, 4), (_HEIGHT, 2)),
)
# The record of a later PowerPoint's paragraph styles, and among them one that turns numbers on.
_NUMBERED = re.compile(rb"\0\0\xac\x0f.{4,200}?\0\0(?:\0\x03|\x80\x03..)\x01\0", re.DOTALL)

_Text = dict[int, list[Record]]  # the records of one text, by their kind


def read(streams: Streams, reading: Reading) -> list[str]:
    deck, blocks = _Deck(streams, reading), []
    masters = {key: page for key, page, _ in deck.pages(_OF_MASTERS)}
    notes = {number(p.find(_NOTES_OWNER).body, 0): (p, t) for _, p, t in deck.pages(_OF_NOTES)}
    for place, (key, page, outline) in enumerate(deck.pages(_OF_SLIDES), 1):
        if number(page.find(_SHOW).body, 10, 1) & 4:
            reading.warn(HIDDEN_SLIDE.format(place))
            continue
        deck.number = place
        blocks += [reading.slide(place), deck.page(page, outline), deck.footer(page)]
        for tag in page.find(_TAGS).children(_TAG):
            for note in tag.find(_TAG_DATA).children(_COMMENT):
                blocks.append(comment(_string(note, 0), marks.written(_string(note, 1))))
        if key in notes:
            blocks.append(speakers_notes(deck.page(*notes.pop(key), is_slide=False)))
        settings = page.find(_SETTINGS).body
        if number(settings, 20, 1) & 1 and (master := masters.pop(number(settings, 12), None)):
            reading.repeat(MASTER, deck.master(master))
    return blocks


class _Deck:
    def __init__(self, streams: Streams, reading: Reading) -> None:
        self.number = 0  # of the slide that is being read
        self._stream, self._reading = streams.get("PowerPoint Document"), reading
        self._places, self._document = _directory(self._stream, streams.get("Current User"))
        store = self._document.find(_DRAWINGS).find(0xF000)
        self._pictures = officeart.Pictures(store, streams.get("Pictures"), reading)
        fonts = self._document.find(_ENVIRONMENT).find(_FONTS).children(_FONT)
        self._fonts = {n: symbol_fonts.font(utf16(font.body[:64])) for n, font in enumerate(fonts)}
        self._links, self._programs = {}, {}
        for item in self._document.find(_OBJECTS).children():
            if item.kind == _LINK:
                self._links[number(item.find(_LINK_ID).body, 0)] = _string(item, 1)
            elif identity := item.find(_OBJECT_ID).body:
                self._programs[number(identity, 8)] = _string(item, 2)
        if _NUMBERED.search(self._stream):
            reading.warn("numbered lists are shown with bullets")
        self._usual_footers = self._document.find(_FOOTERS, 3)
        self._is_slide = True  # and not a page of notes
        self._footers: set[str] = set()
        self._outline: dict[int, _Text] = {}

    def pages(self, instance: int) -> Iterator[tuple[int, Record, list[Record]]]:
        """Yield each page's id, its record, and the records of its texts in the outline."""
        entries: dict[int, tuple[int, list[Record]]] = {}
        outline: list[Record] = []
        for item in self._document.find(_LIST, instance).children():
            if item.kind == _ENTRY:
                entries[self._places[number(item.body, 0)]] = (number(item.body, 12), outline := [])
            else:
                outline.append(item)
        return ((key, record(self._stream, at), texts) for at, (key, texts) in entries.items())

    def page(self, page: Record, outline: list[Record], *, is_slide: bool = True) -> str:
        self._outline, self._is_slide = dict(enumerate(_texts(outline))), is_slide
        shown = self._group(_shapes(page), self._pictures if is_slide else None)
        return syntax.paragraphs([shown, *map(self._text, self._outline.values())])

    def master(self, page: Record) -> str:
        """Its placeholders hold only prompts, but its other shapes show on the slide."""
        self._outline = {}
        shapes = (s for s in _shapes(page) if not (s.is_hidden or _placeholder(s)))
        return self._group(
            [s for s in shapes if number(s.part(_TEXT_BOX).find(_TEXT).body, 0) == 4 or s.members],
            None,
        )

    def footer(self, page: Record) -> str:
        footers = own if (own := page.find(_FOOTERS)).kind else self._usual_footers
        flags = number(footers.find(_FOOTER_FLAGS).body, 2, 2)
        date, text = _string(footers, 0) * (flags & 5 == 5), _string(footers, 2) * bool(flags & 32)
        return self._once(marks.written(f"{date}\n{text}"))

    def _once(self, footer: str) -> str:
        is_new = footer not in self._footers
        self._footers.add(footer)
        return labelled(FOOTER, footer) if is_new else ""

    def _group(self, shapes: list[Shape], pictures: officeart.Pictures | None) -> str:
        placed = []
        for shape in shapes:
            if markdown := self._shape(shape, pictures):
                placed.append(slides.Placed(markdown, _box(shape), markdown[:3] == "## ", markdown))
        return syntax.paragraphs(slides.in_reading_order(placed))

    def _shape(self, shape: Shape, pictures: officeart.Pictures | None) -> str:
        box, data = shape.part(_TEXT_BOX), shape.part(_CLIENT_DATA)
        texts = _texts(list(box.children()))
        if use := box.find(_OUTLINE_USE).body:
            texts.append(self._outline.pop(number(use, 0), {}))
        if shape.is_hidden:
            self._reading.warn(HIDDEN_SHAPES)
            for member in shape.members:  # so that their texts leave the outline
                member.is_hidden = True
                self._shape(member, None)
            return ""
        if shape.members:
            return self._table(shape) or self._group(shape.members, pictures)
        self._reading.links += map(self._target, data.children(_ACTION))
        if use := data.find(_OBJECT_USE).body:
            if (program := self._programs.get(number(use, 0))) is not None:
                return syntax.escape(self._reading.embedded(program))
            self._reading.warn(MEDIA)
        text = syntax.paragraphs(map(self._text, texts))
        if (kind := _placeholder(shape)) in (_DATE, _NUMBER, _FOOTER, _HEADER):
            if kind == _NUMBER:
                return ""
            label = HEADER if kind == _HEADER else FOOTER
            return self._once(text) if self._is_slide else self._reading.repeat(label, text)
        return syntax.paragraphs([*shape.drawn(pictures), text])

    def _table(self, group: Shape) -> str:
        """A table is a group of boxes and lines."""
        cells = [(box, s) for s in group.members if (box := _box(s)) and box[2] and box[3]]
        lefts, tops = (sorted({box[axis] for box, _ in cells}) for axis in (0, 1))
        if not group.options.get(_TABLE, 0) & 1 or len(lefts) * len(tops) > 100 * len(cells):
            return ""
        texts: dict[tuple[float, ...], str] = {}
        for box, shape in cells:
            text = self._shape(shape, None).replace("\n\n", "\n")
            texts[box[:2]] = f"{texts.get(box[:2], '')}\n{text}".strip()
        return tables.grid([[texts.get((left, top), "") for left in lefts] for top in tops])

    def _target(self, action: Record) -> str:
        url = self._links.get(number(action.find(_ACTION_TARGET).body, 4), "")
        return url if is_address(url) else ""

    def _text(self, text: _Text) -> str:
        def body(kind: int) -> bytes:
            return text[kind][0].body if kind in text else b""

        units = numbers(body(_WIDE) or widened(body(_NARROW)), "H")
        letters = dict(enumerate(map(chr, units)))
        for field in (field for kind in _FIELDS for field in text.get(kind, ())):
            letters[number(field.body, 0)] = str(self.number) * (
                field.kind == _SLIDE_NUMBER and self._is_slide
            )
        urls: dict[int, str] = {}
        for action, span in zip(text.get(_ACTION, ()), text.get(_ACTION_RANGE, ()), strict=False):
            places = range(number(span.body, 0), min(number(span.body, 4), len(units)))
            urls |= dict.fromkeys(places, self._target(action))
        kind = number(body(_TEXT), 0)
        levels, at = _runs(body(_STYLES), 0, len(units), _OF_PARAGRAPHS)
        styles, _ = _runs(body(_STYLES), at, len(units), _OF_CHARACTERS)
        blocks, start, depth = [], 0, -1
        for end in [*(n for n, unit in enumerate(units) if unit == 0x0D), len(units)]:
            pieces = []
            for url, linked in groupby(range(start, end), lambda n: urls.get(n, "")):
                runs = groupby(linked, styles.__getitem__)
                styled = "".join(
                    self._styled("".join(letters[n] for n in run), s) for s, run in runs
                )
                label = marks.markdown(
                    [(0, styled)], (marks.BOLD | marks.ITALIC) * (kind in _TITLES)
                )
                pieces.append(syntax.link(label, url) if url and label.strip() else label)
            level, start = levels[start], end + 1
            if not (line := marks.paragraph("".join(pieces))):
                continue
            if kind in _TITLES:
                blocks.append(f" {syntax.one_line(line)}")
            elif level[0xF] & 1 if level.get(0, 0) & 1 else kind in _BULLETED:
                gap, depth = "\n" if depth >= 0 else "\n\n", min(level.get(-1, 0), depth + 1, 8)
                bullet = chr(level.get(_BULLET, 0) & 0xFFFF)
                tick = symbol_fonts.tick(bullet, self._fonts.get(level.get(_BULLET_FONT, -1), ""))
                line = f"{tick} {line}".lstrip()
                blocks.append(gap + hanging("  " * depth + "- ", line, indent=2 * depth + 2))
            else:
                blocks.append(f"\n\n{line}")
                depth = -1
        return ("##" * (kind in _TITLES and bool(blocks)) + "".join(blocks)).strip()

    def _styled(self, units: str, style: dict[int, int]) -> str:
        text = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        flags = style.get(_FLAGS, 0) & style.get(0, 0)
        look = Look(bold=bool(flags & 1), italic=bool(flags & 2), struck=bool(flags & 0x100))
        look["shift"] = marks.shift(style.get(_HEIGHT, 0), least=5)
        look["font"] = self._fonts.get(style.get(_LATIN, -1), "")
        if not look["font"]:
            text = symbol_fonts.read_private(text, self._fonts.get(style.get(_SYMBOLS, -1), ""))
        return marks.styled(text.replace("\v", "\n"), look)


def _runs(
    data: bytes, at: int, length: int, layout: tuple[tuple[int, int], ...]
) -> tuple[list[dict[int, int]], int]:
    """Return each character's properties, and the position after them.

    They are kept by the bits that announce them; those bits by 0, and a paragraph's level by -1.
    """
    each: list[dict[int, int]] = []
    while len(each) <= length and (count := number(data, at)):
        values = {-1: number(data, at + 4, 2)} if layout is _OF_PARAGRAPHS else {}
        at += 8 + 2 * len(values)
        values[0] = number(data, at - 4)
        for bits, size in layout:
            if values[0] & bits:
                values[bits] = number(data, at, size, signed=True)
                at += size or 2 + 4 * number(data, at, 2)  # tab stops are counted
        each += [values] * min(count, length + 1)
    return each + [{}] * (length + 1 - len(each)), at


def _texts(records: list[Record]) -> list[_Text]:
    texts: list[_Text] = []
    for item in records:
        if item.kind == _TEXT:
            texts.append({})
        if texts:
            texts[-1].setdefault(item.kind, []).append(item)
    return texts


def _shapes(page: Record) -> list[Shape]:
    return officeart.on_page(page.find(_DRAWING).find(officeart.DRAWING))


def _placeholder(shape: Shape) -> int:
    data = shape.part(_CLIENT_DATA)
    return number(data.find(_PLACEHOLDER).body, 4, 1) or number(data.find(_NEW_FOOTER).body, 0, 1)


def _box(shape: Shape) -> slides.Box | None:
    if len(edges := numbers(shape.part(_MEMBER_ANCHOR).body, "i")) == 4:
        left, top, right, bottom = edges
    elif len(anchor := shape.part(_ANCHOR).body) in (8, 16):
        top, left, right, bottom = numbers(anchor, "h" if len(anchor) == 8 else "i")
    else:
        return None
    return left, top, right - left, bottom - top


def _string(parent: Record, instance: int) -> str:
    return utf16(parent.find(_STRING, instance).body).replace("\r", "\n")


def _directory(stream: bytes, current_user: bytes) -> tuple[dict[int, int], Record]:
    """Return where each object is after the last of the saved edits, and the document's record."""
    places: dict[int, int] = {}
    documents, seen, at = [], set(), number(current_user, 16)
    while at and at not in seen and (edit := record(stream, at)).kind == _EDIT:
        seen.add(at)
        at, listed_at, document = numbers(edit.body[8:20])
        documents.append(document)
        listing = iter(numbers(record(stream, listed_at).body))
        for head in listing:
            count, first = divmod(head, 1 << 20)
            for key, place in enumerate(islice(listing, count), first):
                places.setdefault(key, place)
    return places, record(stream, places[documents[0]])
