"""From words to lines, and from lines to the columns in which they were drawn."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import and_

from msgspec.structs import replace

from openkbd.prepare.convert.pdf.direction import in_reading_order
from openkbd.prepare.convert.pdf.inline import main_word, plain, with_scripts
from openkbd.prepare.convert.pdf.model import (
    FIXED_WIDTH,
    RECOGNISED,
    RIGHT_TO_LEFT,
    SIDEWAYS,
    SPACE,
    TICKS,
    UNSPACED,
    Box,
    Line,
    Word,
    bounds,
)

MARKER = re.compile(
    r"[•◦▪▫■●○◆❖➢‣⁃∙·*–o\ufffd-]|\[[\w+]{1,12}\]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|[☐☒☑]"
)
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_MAX_WALLS = 2000  # a page with more is a drawing


def lines_of(words: list[Word], walls: list[Box]) -> list[Line]:
    """`walls` are upright rules, which no line crosses."""
    has_right_to_left = bool(RIGHT_TO_LEFT.search("".join([word.text for word in words])))
    lines: list[Line] = []
    walls = sorted(walls, key=lambda wall: -wall.height)[:_MAX_WALLS]
    for row in _rows(_without_shadows(words), has_right_to_left):
        is_mixed = has_right_to_left and RIGHT_TO_LEFT.search(plain(row))
        if is_mixed:
            row.sort(key=lambda word: word.left)
        pieces = list(_pieces(row, walls))
        if is_mixed:
            lines += (line_of(in_reading_order(piece)) for piece in reversed(pieces))
        else:
            lines += map(line_of, pieces)
    for index, line in enumerate(lines):
        line.index = index
        if line.width > 13 * line.size:
            line.is_prose = sum(map(str.isalpha, line.text)) > 0.6 * len(line.text)
    return lines


def _without_shadows(words: list[Word]) -> list[Word]:
    """Text is drawn twice to give it a shadow or make it bold."""
    kept: list[Word] = []
    latest: dict[str, Word] = {}
    for word in words:
        twin = latest.get(word.text)
        if twin and abs(twin.left - word.left) < word.size and _is_shadow(twin, word):
            continue
        goes_back = kept and word.left < kept[-1].right - 1 and word.top < kept[-1].base
        if not (goes_back and any(_is_shadow(other, word) for other in kept[-3:])):
            latest[word.text] = word
            kept.append(word)
    return kept


def _is_shadow(one: Word, other: Word) -> bool:
    slack = min(0.2 * other.size, other.width / 2)
    is_start = one.text.startswith(other.text) and abs(one.left - other.left) < slack
    is_end = one.text.endswith(other.text) and abs(one.right - other.right) < slack
    return (is_start or is_end) and abs(one.base - other.base) < slack


def line_of(words: list[Word]) -> Line:
    if not words[0].style & SIDEWAYS:
        words = with_scripts(words)
    main, text = main_word(words), plain(words)
    styles = {word.style for word in words if len(word.text) > 1 or word.text.isalpha()}
    style = reduce(and_, styles or {main.style})
    is_right_to_left = not text.isascii() and 3 * len(RIGHT_TO_LEFT.findall(text)) > len(text)
    return Line(*bounds(words), words, text, main.base, main.size, style, is_right_to_left)


def joined(lines: list[Line]) -> Line:
    """One line from several that stand side by side."""
    if len(lines) == 1:
        return lines[0]
    main = max(lines, key=lambda line: len(line.text))
    lines = sorted(lines, key=lambda line: line.left, reverse=main.is_right_to_left)
    for line in lines:
        line.words[0].is_spaced = True
    words = [word for line in lines for word in line.words]
    index, is_prose = min(line.index for line in lines), any(line.is_prose for line in lines)
    edges = dict(zip(Box.__struct_fields__, bounds(lines), strict=True))
    return replace(main, **edges, words=words, text=plain(words), index=index, is_prose=is_prose)


def is_level(one: Line, other: Line) -> bool:
    return abs(one.base - other.base) < 0.45 * min(one.size, other.size)


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Lines that are level with each other, from the top down and from left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.base):
        if rows and is_level(rows[-1][0], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def columns_of(lines: list[Line]) -> list[list[Line]]:
    """A column ends where the text leaps up the page, unless it only goes back to fill in rows."""
    flows = [lines[:1]]
    for before, line in pairwise(lines):
        if before.base - line.base > 7 * line.size:
            flows.append([])
        flows[-1].append(line)
    columns: list[list[Line]] = []
    level: set[int] = set()
    for flow in flows:
        if sum(not line.is_prose and round(line.base) in level for line in flow) > 0.7 * len(flow):
            columns[-1] += flow
        else:
            columns.append(flow)
            level.clear()
        level.update(round(line.base) + slack for line in flow for slack in range(-2, 3))
    return columns


def _rows(words: list[Word], may_go_back: bool) -> Iterator[list[Word]]:
    if not words:
        return
    row, main = words[:1], words[0]
    for word in words[1:]:
        last = row[-1]
        if len(row) == 1 and _is_drop_cap(last, word):
            word.text = last.text + " " * word.text.istitle() + word.text
            row, main, word.left = [word], word, last.left
        elif not _continues(last, main, word, may_go_back):
            yield row
            row, main = [word], word
        elif _is_rest_of(last, word):
            last.text, last.right = last.text + word.text, word.right
        else:
            row.append(word)
            if word.size > 1.1 * main.size or word.style & RECOGNISED:  # a scan may be askew
                main = word
    yield row


def _is_drop_cap(letter: Word, word: Word) -> bool:
    is_large = len(letter.text) == 1 and letter.text.isupper() and letter.size > 1.8 * word.size
    is_beside = -1 < word.left - letter.right < word.size
    return is_large and is_beside and word.size / 2 < letter.base - word.base < letter.size


def _is_rest_of(last: Word, word: Word) -> bool:
    """Many programs draw a word in pieces."""
    return (
        not word.is_spaced
        and (word.base, word.size, word.style, word.url)
        == (last.base, last.size, last.style, last.url)
        and abs(word.left - last.right) < 0.3 * word.size
        and not (word.markdown or last.markdown or RIGHT_TO_LEFT.search(word.text + last.text[-1]))
    )


def _continues(last: Word, main: Word, word: Word, may_go_back: bool) -> bool:
    """Whether the word is in the row of `main`. If so, settle whether a space precedes it."""
    gap = word.left - last.right
    if word.base == last.base and gap >= 0:
        word.is_spaced = word.is_spaced or gap > 0.5 * word.size or _is_tight_space(last, word)
        return True
    size = max(main.size, word.size)
    if (word.style | last.style) & SIDEWAYS:
        return bool(word.style & last.style & SIDEWAYS) and last.is_near(word, 0.6 * size)
    drop = word.base - main.base
    if abs(drop) > (0.7 if gap < size else 0.3) * size:
        if abs(word.left - last.left) < 1 and 0 < word.base - last.base < 1.3 * size:
            return _is_set_downwards(last, word)
        return False
    if drop > word.size and gap < -word.size:  # small type under a large title
        return False
    if gap > 0.5 * size:
        word.is_spaced = True
    elif word.base != last.base and -0.1 * size < gap < 0.12 * size and not word.style & RECOGNISED:
        word.is_spaced = False
    return may_go_back or gap > -3 * size


def _is_tight_space(last: Word, word: Word) -> bool:
    """PDFium overlooks those of a crowded line. Between lone letters, a gap may be their style."""
    is_word = len(word.text) > 1 and word.text[:2].isalpha() and word.text[0].isascii()
    return is_word and word.left - last.right > SPACE * word.size and not word.style & RECOGNISED


def _is_set_downwards(last: Word, word: Word) -> bool:
    """Chinese and Japanese may be, and then make a line that lies sideways."""
    is_one_wide = max(last.width, word.width) < 1.2 * word.size
    if is_one_wide and UNSPACED.match(last.text) and UNSPACED.match(word.text):
        last.style |= SIDEWAYS
        word.style |= SIDEWAYS
        word.is_spaced = False
        return True
    return False


def _pieces(row: list[Word], walls: list[Box]) -> Iterator[list[Word]]:
    """Cut a row where a gap is more than a space, however far a justified line stretches that."""
    first = row[0]
    if len(row) == 1 or first.style & SIDEWAYS:
        yield row
        return
    gaps = [word.left - last.right for last, word in pairwise(row)]
    middle = first.y
    crossing = sorted([wall.x for wall in walls if wall.top < middle < wall.bottom])
    if max(gaps) < 0.6 * first.size and not crossing:
        yield row
        return
    spaces = sorted(gap for gap, word in zip(gaps, row[1:], strict=True) if word.is_spaced)
    space = spaces[len(spaces) // 4] if len(spaces) > 1 else 0
    is_even = max(gaps) < 1.1 * space and not any(_NUMBER.fullmatch(word.text) for word in row)
    if space > 0.9 * first.size and not is_even:  # they are all gaps between one-word cells
        space = 0
    start = 0
    for end, (gap, last, word) in enumerate(zip(gaps, row, row[1:], strict=False), 1):
        size = max(last.size, word.size)
        if last.style & word.style & FIXED_WIDTH:
            is_wide = gap > size
        elif _NUMBER.fullmatch(last.text) and _NUMBER.fullmatch(word.text) and last.text[-1] != ",":
            is_wide = gap > 0.6 * size
        else:
            is_wide = gap > min(max(0.75 * size, 2 * space), 2 * size)
        box, label = (word, last) if RIGHT_TO_LEFT.match(last.text) else (last, word)
        is_tick = box.text in TICKS and label.text not in TICKS
        if gap < 3 * size and (is_tick or (end == 1 and MARKER.fullmatch(last.text))):
            is_wide = False
        if is_wide or bisect(crossing, last.right - 1) < bisect(crossing, word.left + 1):
            yield row[start:end]
            start = end
    yield row[start:]
