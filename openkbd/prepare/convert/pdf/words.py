"""The words of a page's text layer, in the order in which they are drawn.

A call into PDFium costs as much as ten steps of Python, so it is asked about the two ends of a
word, and about each character only where something is odd.
"""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from openkbd.prepare.convert.pdf.fonts import UNKNOWN, Font, font_named
from openkbd.prepare.convert.pdf.frame import Frame, address, by_address, quarter_turns, raw
from openkbd.prepare.convert.pdf.glyphs import by_shape
from openkbd.prepare.convert.pdf.model import (
    RECOGNISED,
    RIGHT_TO_LEFT,
    SIDEWAYS,
    SPACE,
    Box,
    Word,
    bounds,
    usual_size,
)

_object_at = by_address(raw.FPDFText_GetTextObject, ctypes.c_void_p)
_font_of = by_address(raw.FPDFTextObj_GetFont, ctypes.c_void_p)
_size_at = by_address(raw.FPDFText_GetFontSize, ctypes.c_double)
_box_at = by_address(raw.FPDFText_GetLooseCharBox)
_matrix_at = by_address(raw.FPDFText_GetMatrix)
_code_at = by_address(raw.FPDFText_GetUnicode)
_is_unnamed = by_address(raw.FPDFText_HasUnicodeMapError)
_mode_of = by_address(raw.FPDFTextObj_GetTextRenderMode)

_BREAK = "\ufffe"  # PDFium's mark for a hyphen that ends a line; no line end follows it
_TOKEN = re.compile(f"[^ \t\r\n\xa0\u2002-\u200a\u3000{_BREAK}]+{_BREAK}?|{_BREAK}")
_LONE_RETURN = re.compile("\r(?!\n)")
_ODD = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ACCENT_REACH = 80  # characters: some programs draw a line's accents after its letters
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
_LARGE_OPERATOR = re.compile("[√∑∏∫⋃⋂⋀⋁]")
_PUBLISHERS_SIGNS = {"þ": "+", "¼": "=", "ð": "(", "Þ": ")"}
_NO_SIZE = 2  # points: bitmap fonts state the size of their pixels


class _Widths(dict[str, float]):
    """Of a font's characters, in ems."""

    def __init__(self, font_id: int) -> None:
        self._font = ctypes.cast(font_id, raw.FPDF_FONT)

    def __missing__(self, character: str) -> float:
        width = ctypes.c_float()
        raw.FPDFFont_GetGlyphWidth(self._font, ord(character), 1, width)
        return self.setdefault(character, width.value or 1)

    def most(self, text: str) -> float:
        """A word that is wider may have a gap in it."""
        return sum(map(self.__getitem__, text)) + SPACE


class _Run(NamedTuple):
    """How one text object is set."""

    font: Font
    font_id: int
    widths: _Widths
    base: float
    size: float
    style: int
    is_odd: bool  # its characters may need mending
    is_plain: bool  # nothing about it does


class TextLayer:
    """`signs` gives what the names of a font's glyphs tell."""

    def __init__(self, frame: Frame, signs: Callable[[str], dict[int, str]]) -> None:
        self.guessed = 0  # characters that the PDF does not name
        self.has_formulas = False
        self._has_guessed = False  # at the last word
        self._frame = frame
        self._page = address(frame.text)
        self._floats = (ctypes.c_float * 6)()
        self._out = ctypes.addressof(self._floats)
        self._fonts: dict[int, Font] = {}
        self._widths = cache(_Widths)
        self._runs: dict[int, _Run] = {}
        self._unsized: defaultdict[int, list[Word]] = defaultdict(list)
        self._unnamed: defaultdict[int, list[tuple[Word, int, int]]] = defaultdict(list)
        self._publishers: defaultdict[int, list[Word]] = defaultdict(list)
        self._text = _LONE_RETURN.sub(self._return_or_c, self._characters())
        self._mended = dict(self._accents())
        self.words = list(self._words())
        self._estimate_sizes()
        self._guess_again(signs)
        self._doubt_publishers_signs()

    def _characters(self) -> str:
        """One for each of PDFium's indexes. Its quick call leaves control characters out."""
        count = self._frame.text.count_chars()
        text: str = self._frame.text.get_text_range(errors="surrogatepass")
        if len(text) == count:
            return text
        return "".join(
            _BREAK
            if (code := _code_at(self._page, index)) == 2
            and raw.FPDFText_IsHyphen(self._frame.text, index)
            else chr(code if 0 <= code <= 0x10FFFF else 0)
            for index in range(count)
        )

    def _return_or_c(self, found: re.Match[str]) -> str:
        """A TeX bitmap font names its letter c "CR", which Ghostscript maps to a line end."""
        beside = (found.start() - 1, found.end())
        return "c" if any(_is_unnamed(self._page, index) == 1 for index in beside) else found[0]

    def _words(self) -> Iterator[Word]:
        page, floats, out = self._page, self._floats, self._out
        margin = -self._frame.point(0, 0)[0]
        for token in _TOKEN.finditer(self._text):
            start, end = token.span()
            drawn = _object_at(page, start)
            if end - start == 1 or drawn == _object_at(page, end - 1):
                run, text = self._runs.get(drawn) or self._run(drawn, start), token[0]
                if run.is_plain and text.isascii() and text.isprintable():
                    # As `_word` would, in half the time. This is nearly every word.
                    _box_at(page, start, out)
                    left = floats[0] - margin
                    _box_at(page, end - 1, out)
                    right, base, size = floats[2] - margin, run.base, run.size
                    if 0 < right - left <= size * run.widths.most(text):
                        top, bottom = base - 0.75 * size, base + 0.2 * size
                        yield Word(left, top, right, bottom, text, base, size, run.style)
                        continue
                yield from self._word(drawn, start, end, True)
                continue
            is_spaced = True
            for drawn, same in groupby([_object_at(page, index) for index in range(start, end)]):
                end = start + len(list(same))
                yield from self._word(drawn, start, end, is_spaced)
                start, is_spaced = end, False

    def _word(self, drawn: int, start: int, end: int, is_spaced: bool) -> list[Word]:
        run = self._runs.get(drawn) or self._run(drawn, start)
        font, font_id, widths, base, size, style, is_odd, _ = run
        box = self._box(start, end - 1)
        left, right = box.left, box.right
        text, self._has_guessed = self._text[start:end], False
        if right - left > size * widths.most(text) and (cuts := self._cuts(run, start, end)):
            return [
                word
                for first, last in pairwise([start, *cuts, end])
                for word in self._word(drawn, first, last, is_spaced or first > start)
            ]
        if is_odd or self._mended or not (text.isascii() and text.isprintable()):
            text = self._spelt(font, start, end)
            if not text:
                return []
        if style & SIDEWAYS:
            word = Word(*bounds([box]), text, box.y, max(size, _NO_SIZE), style, is_spaced)
            if self._has_guessed:
                self._unnamed[font_id].append((word, start, end))
            return [word]
        if font.is_math and box.bottom - base > max(base - box.top, 0.6 * size):
            self.has_formulas |= bool(_LARGE_OPERATOR.search(text))
            if (middle := self._ink(start).y) > base + 0.1 * size:
                base = middle + 0.25 * size  # large operators and brackets hang from their baseline
        word = Word(
            left, base - 0.75 * size, right, base + 0.2 * size, text, base, size, style, is_spaced
        )
        if size <= _NO_SIZE:
            self._unsized[font_id].append(word)
        if font.is_publishers:
            self._publishers[font_id].append(word)
        if self._has_guessed:
            self._unnamed[font_id].append((word, start, end))
        return [word]

    def _cuts(self, run: _Run, start: int, end: int) -> list[int]:
        """PDFium sees no space in a gap that is made by letter spacing."""
        if run.size <= _NO_SIZE or run.style & (RECOGNISED | SIDEWAYS) or end - start < 2:
            return []
        boxes = pairwise(self._box(index, index) for index in range(start, end))
        gaps = [-box.shared_width(then) / run.size for box, then in boxes]
        is_latin = self._text[start:end].isascii() and not run.is_odd
        least = min(max(median_low(gaps), 0) + 1.3 * SPACE, 0.7) if is_latin else 0.7
        return [index for index, gap in enumerate(gaps, start + 1) if gap > least]

    def _ink(self, index: int) -> Box:
        return self._frame.box(*self._frame.text.get_charbox(index))

    def _box(self, first: int, last: int) -> Box:
        floats = self._floats
        _box_at(self._page, first, self._out)
        left, top, right, bottom = floats[:4]
        if last != first:
            _box_at(self._page, last, self._out)
            x0, y1, x1, y0 = floats[:4]
            left, right = (left if left < x0 else x0), (right if right > x1 else x1)
            bottom, top = (bottom if bottom < y0 else y0), (top if top > y1 else y1)
        return self._frame.box(left, bottom, right, top)

    def _run(self, drawn: int, index: int) -> _Run:
        font_id = _font_of(drawn)
        if (font := self._fonts.get(font_id)) is None:
            name, flags = ctypes.create_string_buffer(200), ctypes.c_int()
            raw.FPDFText_GetFontInfo(self._frame.text, index, name, len(name), flags)
            font = self._fonts[font_id] = font_named(name.value.decode("latin-1"), flags.value)
        _matrix_at(self._page, index, self._out)
        a, b, c, d, x, y = self._floats[:]
        stated = _size_at(self._page, index)
        size = abs(stated * (a * d - b * c)) / (math.hypot(a, b) or 1)
        is_invisible = _mode_of(drawn) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        style = RECOGNISED if is_invisible else font.style
        is_slanted = 0.1 * abs(a) < abs(b) < 10 * abs(a)
        if is_slanted or quarter_turns(a * stated, b * stated) != self._frame.turns:
            style |= SIDEWAYS
        is_odd = font.is_math or bool(font.encoding) or _is_unnamed(self._page, index) == 1
        is_upright = not (self._frame.turns or style & SIDEWAYS)
        is_plain = (
            is_upright and size > _NO_SIZE and not (is_odd or font.is_publishers or self._mended)
        )
        base = self._frame.point(x, y)[1]
        run = self._runs[drawn] = _Run(
            font, font_id, self._widths(font_id), base, size, style, is_odd, is_plain
        )
        return run

    def _spelt(self, font: Font, start: int, end: int) -> str:
        characters = []
        for index in range(start, end):
            character = self._text[index]
            if character == _BREAK:
                character = "-"
            elif index in self._mended:
                character = self._mended[index]
            elif "\ufb00" <= character <= "\ufb06":  # a ligature
                character = unicodedata.normalize("NFKC", character)
            elif (
                (is_unnamed := _is_unnamed(self._page, index) == 1)
                or character in font.disguised
                or _ODD.match(character)
            ):
                character, self._has_guessed = font.guess(ord(character)), True
                is_told = bool(font.name and font.encoding)
                self.guessed += character == UNKNOWN or (is_unnamed and not is_told)
            characters.append(character)
        if RIGHT_TO_LEFT.search(self._text, start, end):
            return "".join(self._with_ligatures_turned(characters, start))
        return "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _with_ligatures_turned(self, characters: list[str], start: int) -> Iterator[str]:
        """PDFium reverses right-to-left text, and with it the letters that share a glyph."""
        lefts = [
            round(self._box(index, index).left, 2)
            for index in range(start, start + len(characters))
        ]
        places = list(zip(lefts, characters, strict=True))
        if all(RIGHT_TO_LEFT.match(character) and character.isalpha() for character in characters):
            places.sort(key=lambda place: -place[0])
        for _, same in groupby(places, key=lambda place: place[0]):
            glyph = "".join(character for _, character in same)
            yield glyph if _LAM_ALEF.fullmatch(glyph) or not glyph.isalpha() else glyph[::-1]

    def _accents(self) -> Iterator[tuple[int, str]]:
        """TeX draws an accent over its letter as a character of its own."""
        for found in _ACCENT.finditer(self._text):
            at = found.start()
            accent = self._ink(at)
            for index in (at + 1, *range(at - 1, max(at - _ACCENT_REACH, -1), -1)):
                letter = self._text[index : index + 1]
                if letter.isalpha() and letter not in _ACCENTS:
                    box = self._box(index, index)
                    if box.left < accent.x < box.right and abs(accent.y - box.y) < 0.8 * box.height:
                        yield at, ""
                        yield index, letter.replace("ı", "i") + _ACCENTS[found[0]]
                        break

    def _estimate_sizes(self) -> None:
        """In a fair sample of text, a letter is half an em wide."""
        if not self._unsized:
            return
        for words in self._unsized.values():
            count = sum(len(word.text) for word in words if len(word.text) > 2)
            width = sum(word.width for word in words if len(word.text) > 2)
            for word in words:
                word.size = round(2.1 * width / count) if count > 15 else 0
        usual = usual_size(word for word in self.words if word.size)
        for words in self._unsized.values():
            for word in words:
                if not word.size or 0.8 < word.size / usual < 1.2:
                    word.size = usual
                word.top, word.bottom = word.base - 0.75 * word.size, word.base + 0.2 * word.size

    def _guess_again(self, signs: Callable[[str], dict[int, str]]) -> None:
        """Now that all of each font's glyphs on the page are known."""
        self.guessed = 0
        for font_id, found in self._unnamed.items():
            font = self._fonts[font_id]
            named = signs(font.name) if font.is_math and not font.disguised else {}
            font = font._replace(encoding=font.encoding | named or self._by_shape(found))
            for word, start, end in found:
                word.text = re.sub(f"{UNKNOWN}+", UNKNOWN, self._spelt(font, start, end))

    def _by_shape(self, found: list[tuple[Word, int, int]]) -> dict[int, str]:
        indexes = [(i, word) for word, start, end in found for i in range(start, end)]
        samples = {self._text[index]: (index, word.base) for index, word in indexes}

        def ink(code: str) -> Box:
            index, base = samples[code]
            box = self._ink(index)
            return Box(box.left, box.top - base, box.right, box.bottom - base)

        return by_shape("".join(self._text[index] for index, _ in indexes), ink)

    def _doubt_publishers_signs(self) -> None:
        """A font that sets nothing but lone characters has signs, whatever it calls them."""
        for words in self._publishers.values():
            if all(len(word.text) == 1 or word.text[0] in _PUBLISHERS_SIGNS for word in words):
                for word in words:
                    if word.text.isascii() and word.text.isdigit():
                        word.text = UNKNOWN
                        self.guessed += 1
                    word.text = "".join(_PUBLISHERS_SIGNS.get(sign, sign) for sign in word.text)
