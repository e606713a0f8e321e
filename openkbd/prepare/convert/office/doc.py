"""Making the text of a Word 97 file what Word shows.

The text is a list of pieces of the file. A new list skips what is hidden, and takes in new pieces.
Headers, comments and text boxes become footnotes, since anydoc reads those.
"""

import bisect
import re
import struct
from collections.abc import Iterator

from openkbd.prepare.convert import symbol_fonts, syntax
from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.office import doc_file, fields, marks, officeart
from openkbd.prepare.convert.office.binary import number, utf16
from openkbd.prepare.convert.office.compound import Streams
from openkbd.prepare.convert.office.doc_file import Run, WordFile
from openkbd.prepare.convert.office.reading import FOOTER, HEADER, HIDDEN_SHAPES, TRACKED, Reading

# Where the file's header says that each table is: of marks, and of the texts that they stand for.
_NOTES = {doc_file.FOOTNOTES: (0xAA, 0xB2), doc_file.ENDNOTES: (0x20A, 0x212)}
_COMMENTS = (0xBA, 0xC2)
_SHAPES = {doc_file.BODY: (0x1DA, 0x25A), doc_file.HEADERS: (0x1E2, 0x26A)}
_SECTIONS, _HEADERS, _SETTINGS, _AUTHORS, _DRAWINGS = 0xCA, 0xF2, 0x192, 0x1BA, 0x22A
_HAS_FIRST_PAGE, _TEXT_BOX, _IS_OBJECT = 0x300A, 0x80, 0x10

_OBJECT, _FIELD_START, _FIELD_RESULT, _FIELD_END = "\x01\x13\x14\x15"
_STRUCTURE = "\x07\x0c\x0d\x0e\x13\x14\x15"
_PARTS = re.compile(r"[\x01-\x08\x0b-\x15]|[^\x01-\x08\x0b-\x15]+")

_Story = tuple[str, int, int]  # the token of its role, and its range in the text


def prepare(streams: Streams, reading: Reading) -> dict[str, bytes]:
    document, data = streams.get("WordDocument"), streams.get("Data")
    name = "1Table" if document[0x0B] & 2 else "0Table"
    file = WordFile(document, streams.get(name))
    editor, table = _Editor(file, data, reading), file.with_ticked_bullets()
    for story in _headers(file, reading):
        editor.refer(story)
    editor.insert("\r")
    editor.copy(0, file.starts[1])
    edges = [editor.length]
    for role, start, end in editor.stories:  # which grows meanwhile
        editor.insert(role and f"{role}\r")
        editor.copy(start, end)
        edges.append(editor.length)

    def packed(values: list[int]) -> bytes:
        return struct.pack(f"<{len(values)}I", *values)

    pieces = packed([*editor.starts, editor.length]) + b"".join(editor.pieces)
    tables = {
        doc_file.PIECES: file.changes + b"\2" + packed([len(pieces)]) + pieces,
        _NOTES[doc_file.FOOTNOTES][0]: packed([*editor.marks, 0]) + bytes(2 * len(editor.marks)),
        _NOTES[doc_file.FOOTNOTES][1]: packed([edge - edges[0] for edge in edges]),
        _NOTES[doc_file.ENDNOTES][0]: b"",
    }
    for entry, content in tables.items():
        struct.pack_into("<II", editor.stream, entry, len(table), len(content))
        table += content
    struct.pack_into("<2I24x", editor.stream, doc_file.LENGTHS, edges[0], edges[-1] - edges[0])
    return {"WordDocument": bytes(editor.stream), name: table, "Data": data}


def _headers(file: WordFile, reading: Reading) -> Iterator[_Story]:
    """Each section has six. Those of first and even pages stay when they are turned off."""
    places = (number(entry, 2) for _, entry in file.entries(_SECTIONS, 12))
    sections = (file.document[at + 2 : at + 2 + number(file.document, at, 2)] for at in places)
    has_first = any(doc_file.properties(section).get(_HAS_FIRST_PAGE) for section in sections)
    has_even = number(file.table(_SETTINGS), 0, 1) & 1
    labels = (
        HEADER * has_even,
        HEADER,
        FOOTER * has_even,
        FOOTER,
        HEADER * has_first,
        FOOTER * has_first,
    )
    base, limit = file.starts[doc_file.HEADERS : doc_file.HEADERS + 2]
    for place, ((start, end), _) in enumerate(file.entries(_HEADERS)[6:-1]):
        if start < end and (label := labels[place % 6]):
            yield reading.as_repeated(label), base + start, min(base + end, limit)


class _Editor:
    def __init__(self, file: WordFile, data: bytes, reading: Reading) -> None:
        self.stream = bytearray(file.document)
        self.starts: list[int] = []  # of the new pieces, in the new text
        self.pieces: list[bytes] = []
        self.length = 0
        self.stories: list[_Story] = []
        self.marks: list[int] = []  # where each of them is referred to
        self._file, self._data, self._reading = file, data, reading
        self._follows = (0, 0, 0)  # the offset, width and change that would extend the last piece
        self._room = 2 * file.starts[-1]  # stories that overlap would multiply the text
        self._fields: list[fields.Field] = []
        self._notes = dict(self._read_notes())  # by the position of the mark
        self._shapes = dict(self._read_shapes())
        self._places = sorted({*self._notes, *self._shapes})

    def copy(self, start: int, end: int) -> None:
        self._fields = []
        self._room -= max(0, end - start)
        if self._room < 0:
            raise ValueError("stories overlap")
        inside = self._places[
            bisect.bisect_left(self._places, start) : bisect.bisect_left(self._places, end)
        ]
        for place in [*inside, end]:
            for run in self._file.runs(start, place):
                self._copy_run(run)
            for run in self._file.runs(place, min(place + 1, end)):
                if self._is_shown(run, "mark" * (place in self._shapes)):
                    if story := self._notes.pop(place, None):
                        self.refer(story)
                    if anchored := self._shapes.pop(place, None):
                        self._draw(*anchored)
            start = place + 1

    def insert(self, text: str) -> None:
        if units := text.encode("utf-16-le", "surrogatepass"):
            self._add(len(self.stream), len(units) // 2, 2, 0)
            self.stream += units

    def refer(self, story: _Story) -> None:
        self.stories.append(story)
        self.marks.append(self.length)
        self.insert("\2")

    def _add(self, offset: int, length: int, width: int, change: int) -> None:
        if (offset, width, change) != self._follows:
            self.starts.append(self.length)
            place = offset if width == 2 else 2 * offset | 1 << 30
            self.pieces.append(struct.pack("<HIH", 0, place, change))
        self.length += length
        self._follows = (offset + length * width, width, change)

    def _is_shown(self, run: Run, text: str) -> bool:
        is_hidden, is_deleted = run.look.get("hidden"), run.look.get("deleted")
        if is_deleted or run.values.get(doc_file.INSERTED):
            self._reading.warn(TRACKED)
        elif is_hidden and text.strip():
            self._reading.warn(HIDDEN_TEXT)
        return not (is_hidden or is_deleted)

    def _copy_run(self, run: Run) -> None:
        _, _, offset, width, change = run.piece
        on, off = marks.switches(run.look)
        for part in _PARTS.finditer(run.text):
            text, field = part[0], self._fields[-1] if self._fields else None
            own = (offset + part.start() * width, len(text), width, change)
            if text in _STRUCTURE:
                self._add(*own)
                self._follow_fields(text, run)
            elif field and not field.is_in_result:
                self._add(*own)
                field.instruction.append(text if text != _OBJECT else "")
                if text == _OBJECT and doc_file.DATA in run.values:
                    field.form = _form(self._data, run.values[doc_file.DATA])
            elif self._is_shown(run, text):
                if field and text > " ":
                    field.has_result = True
                if text < " " and len(text) == 1 and text not in "\t\x1e":
                    self._add(*own)
                elif (symbol := run.values.get(doc_file.SYMBOL)) is not None:
                    sign = symbol_fonts.sign(
                        symbol >> 16, self._file.fonts.get(symbol & 0xFFFF, "")
                    )
                    self.insert(on + sign * len(text) + off)
                elif run.look.get("font"):
                    self.insert(marks.styled(text, run.look))
                else:
                    self.insert(on)
                    self._add(*own)
                    self.insert(off)

    def _follow_fields(self, mark: str, run: Run) -> None:
        if mark == _FIELD_START:
            self._fields.append(fields.Field())
        elif mark == _FIELD_RESULT and self._fields:
            self._fields[-1].is_in_result = True
        elif mark == _FIELD_END and self._fields:
            ended = self._fields.pop()
            if not ended.has_result and self._is_shown(run, ""):
                shown = fields.shown("".join(ended.instruction), ended.form, self._reading)
                self.insert(marks.styled(shown, run.look | marks.Look(font="")))

    def _draw(self, shape: officeart.Shape, boxes: list[tuple[int, int]]) -> None:
        if shape.is_hidden:
            self._reading.warn(HIDDEN_SHAPES)
            return
        is_object = number(shape.part(officeart.IDENTITY).body, 4) & _IS_OBJECT
        drawn = [self._reading.embedded("")] if is_object else []
        self.insert(self._reading.block(syntax.paragraphs(drawn + shape.drawn(self._pictures))))
        box, link = divmod(shape.options.get(_TEXT_BOX, 0), 1 << 16)
        if 0 < box <= len(boxes) and not link:  # linked boxes share the text of the first
            self.refer((self._reading.role(self._reading.block), *boxes[box - 1]))
            boxes[box - 1] = (0, 0)
        for member in shape.members:
            self._draw(member, boxes)

    def _spans(self, entry: int, size: int, story: int) -> list[tuple[int, int]]:
        base = self._file.starts[story]
        return [(base + start, base + end) for (start, end), _ in self._file.entries(entry, size)]

    def _read_notes(self) -> Iterator[tuple[int, _Story]]:
        file = self._file
        for story, (places, texts) in _NOTES.items():
            for ((place, _), _), span in zip(
                file.entries(places, 2), self._spans(texts, 0, story), strict=False
            ):
                yield place, ("", *span)
        authors = dict(enumerate(_strings(file.table(_AUTHORS), 0)))
        spans = self._spans(_COMMENTS[1], 0, doc_file.COMMENTS)
        for ((place, _), entry), span in zip(file.entries(_COMMENTS[0], 30), spans, strict=False):
            yield place, (self._reading.as_comment(authors.get(number(entry, 20, 2), "")), *span)

    def _read_shapes(self) -> Iterator[tuple[int, tuple[officeart.Shape, list[tuple[int, int]]]]]:
        file, content = self._file, self._file.table(_DRAWINGS)
        store = officeart.record(content, 0)
        self._pictures = officeart.Pictures(store, file.document, self._reading)
        shapes: dict[int, officeart.Shape] = {}
        at = 8 + len(store.body)
        while (drawing := officeart.record(content, at + 1)).kind:  # after a byte that names it
            shapes |= {
                number(s.part(officeart.IDENTITY).body, 0): s for s in officeart.on_page(drawing)
            }
            at += 9 + len(drawing.body)
        for (story, (places, texts)), own in zip(
            _SHAPES.items(), (doc_file.BOXES, doc_file.HEADER_BOXES), strict=True
        ):
            boxes = self._spans(texts, 22, own)
            for (place, _), entry in file.entries(places, 26):
                if shape := shapes.pop(number(entry, 0), None):
                    yield file.starts[story] + place, (shape, boxes)


def _form(data: bytes, at: int) -> fields.Form:
    body = data[at + number(data, at + 4, 2) : at + min(number(data, at), 1 << 16)]
    kind, value = number(body, 4, 1) & 3, number(body, 4, 1) >> 2 & 0x1F
    at = 14 + 2 * number(body, 10, 2)  # after the name
    value, at = number(body, at, 2) if value == fields.UNSET else value, at + 2
    for _ in range(5):  # its format, two hints and two macros
        at += 4 + 2 * number(body, at, 2)
    return fields.Form(value, tuple(_strings(body, at + 6)) if kind == 2 else ())


def _strings(data: bytes, at: int) -> Iterator[str]:
    while at < len(data):
        yield utf16(data[at + 2 : (at := at + 2 + 2 * number(data, at, 2))])
