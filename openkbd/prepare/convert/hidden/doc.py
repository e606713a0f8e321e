"""Hidden and deleted text in a Word 97 file. It is overwritten, so that no position changes."""

import bisect
import itertools
import struct
from collections.abc import Iterator

from openkbd.prepare.convert.hidden import Styles

# Where the file's header says that each table is.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xA2, 0xFA, 0x102, 0x1A2
_FOOTNOTES, _ENDNOTES = (0xAA, 0xB2), (0x20A, 0x212)  # their marks, and their texts
_LENGTHS = 0x4C  # of the body, footnotes, headers, macros and comments

_HIDDEN, _DELETED, _STYLE = 0x083C, 0x0800, 0x4A30
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
_FIELD_START, _FIELD_RESULT, _FIELD_END = 0x13, 0x14, 0x15
_STRUCTURE = (0x07, 0x0C, 0x0D, 0x0E, _FIELD_START, _FIELD_RESULT, _FIELD_END)
_NOTHING = 0x1F  # an optional hyphen
_PAGE = 512


def table_stream(document: bytes) -> str:
    return "1Table" if document[0x0B] & 2 else "0Table"


def strip(document: bytes, table: bytes) -> tuple[bytes, bool]:
    """Return the main stream, and whether any words were taken from it."""

    def block(entry: int) -> bytes:
        start, size = struct.unpack_from("<II", document, entry)
        return table[start : start + size]

    styles = _styles(block(_STYLES))
    runs = sorted(_runs(document, block(_CHARACTER_PAGES), paragraphs=False))
    paragraphs = sorted(_runs(document, block(_PARAGRAPH_PAGES), paragraphs=True))
    ranges = list(_hidden_ranges(runs, paragraphs, styles))
    if not ranges:
        return document, False

    lengths = struct.unpack_from("<5I", document, _LENGTHS)
    notes: dict[int, tuple[int, int]] = {}  # where a note's text is, by the position of its mark
    for (marks, texts), base in ((_FOOTNOTES, lengths[0]), (_ENDNOTES, sum(lengths))):
        spans = itertools.pairwise(base + n for n in _numbers(block(texts)))
        notes |= dict(zip(_numbers(block(marks))[: len(block(marks)) // 6], spans, strict=False))

    result, has_words = bytearray(document), False
    starts, of_notes = [start for start, _ in ranges], set[int]()
    fields: list[bool] = []  # whether each open field is still in its instruction
    for position, (offset, width) in enumerate(_characters(block(_PIECES), len(document))):
        code = int.from_bytes(document[offset : offset + width], "little")
        if code == _FIELD_START:
            fields.append(True)
        elif code in (_FIELD_RESULT, _FIELD_END) and fields:
            fields[-1:] = [False] if code == _FIELD_RESULT else []
        run = bisect.bisect(starts, offset) - 1
        if (run >= 0 and offset < ranges[run][1]) or position in of_notes:
            first, last = notes.get(position, (0, 0))
            of_notes.update(range(first, min(last, len(document))))
            if code not in _STRUCTURE and fields[-1:] != [True]:
                result[offset : offset + width] = _NOTHING.to_bytes(width, "little")
                has_words |= code > ord(" ")
    return bytes(result), has_words


def _hidden_ranges(
    runs: list[tuple[int, int, bytes]], paragraphs: list[tuple[int, int, bytes]], styles: Styles
) -> Iterator[tuple[int, int]]:
    starts = [start for start, _, _ in paragraphs]
    for start, end, formatting in runs:
        values = dict(_properties(formatting))
        opening = max(0, bisect.bisect(starts, start) - 1)
        inside = paragraphs[opening : bisect.bisect_left(starts, end)]
        for first, last, paragraph in inside or [(start, end, b"")]:
            style = int.from_bytes(paragraph[:2], "little")
            by_style = bool(styles.hides(values.get(_STYLE)) or styles.hides(style))
            own = {0: False, 1: True, 0x81: not by_style}.get(values.get(_HIDDEN, 0x80), by_style)
            if (own or values.get(_DELETED) in (1, 0x81)) and max(start, first) < min(end, last):
                yield max(start, first), min(end, last)


def _runs(document: bytes, index: bytes, *, paragraphs: bool) -> Iterator[tuple[int, int, bytes]]:
    """Yield ranges of the stream, with their formatting."""
    for number in set(_numbers(index)[len(index) // 8 + 1 :]):
        page = document[number * _PAGE : (number + 1) * _PAGE]
        count = page[-1] if len(page) == _PAGE else 0
        for n, (start, end) in enumerate(itertools.pairwise(_numbers(page[: 4 * count + 4]))):
            at = 2 * page[4 * count + 4 + n * (13 if paragraphs else 1)]
            if not at:
                yield start, end, b""
            elif paragraphs:  # only the style is wanted, which follows a size of one or two bytes
                yield start, end, page[at + (1 if page[at] else 2) :][:2]
            else:
                yield start, end, page[at + 1 : at + 1 + page[at]]


def _properties(formatting: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 2 < len(formatting):
        code = int.from_bytes(formatting[at : at + 2], "little")
        size = _OPERAND_SIZES[code >> 13] or 1 + formatting[at + 2]
        yield code, int.from_bytes(formatting[at + 2 : at + 2 + size], "little")
        at += 2 + size


def _styles(sheet: bytes) -> Styles:
    styles = Styles()
    header, count, fixed = struct.unpack_from("<3H", sheet) if sheet else (0, 0, 0)
    at = 2 + header
    for number in range(count):
        style, at = _counted(sheet, at)
        if len(style) >= fixed + 2:
            parent, kind = divmod(struct.unpack_from("<H", style, 2)[0], 16)
            after_name = fixed + 4 + 2 * struct.unpack_from("<H", style, fixed)[0]
            formatting, following = _counted(style, after_name)
            if kind == 1:  # a paragraph's style has that of its characters second
                formatting, _ = _counted(style, following)
            value = dict(_properties(formatting)).get(_HIDDEN) if kind in (1, 2) else None
            styles.define(number, None if value in (None, 0x80) else value != 0, parent)
    return styles


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    """Return the bytes that follow their size, and the even position after them."""
    size = int.from_bytes(data[at : at + 2], "little")
    return data[at + 2 : at + 2 + size], at + 2 + size + size % 2


def _characters(pieces: bytes, stream_size: int) -> Iterator[tuple[int, int]]:
    """Yield the offset and the width of each character, in reading order."""
    at = 0
    while pieces[at] == 1:
        at += 3 + struct.unpack_from("<H", pieces, at + 1)[0]
    table = pieces[at + 5 :]
    count = len(table) // 12
    for n, (first, last) in enumerate(itertools.pairwise(_numbers(table[: 4 * count + 4]))):
        (place,) = struct.unpack_from("<I", table, 4 * count + 4 + 8 * n + 2)
        start, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 1 << 30 else (place, 2)
        end = min(start + (last - first) * width, stream_size - width + 1)
        yield from ((offset, width) for offset in range(start, end, width))


def _numbers(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // 4}I", data)
