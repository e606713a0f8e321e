"""The order of words in a line that has Arabic or Hebrew in it."""

import re
from itertools import groupby, pairwise

from openkbd.prepare.convert.pdf.inline import plain
from openkbd.prepare.convert.pdf.model import RIGHT_TO_LEFT, Word

_LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d]")
# PDFium mirrors the brackets of right-to-left text, though most PDFs give them as they are meant.
_TURNED_BRACKET = re.compile(r"[^()\[\]]*+(?:(?<!\S)[)\]]\w|(?<=\w)[(\[](?!\w))")
_MIRRORED = str.maketrans("()[]", ")(][")
_FIGURES = re.compile(r"(?<![\d.,:])([%٪.,:]*+)(\d(?:[\d.,:/٫٬–-]*\d)?%?)([-−+](?!\d))?")
_RANGE = re.compile(r"(\d{1,4})([-–])(\d{1,4})")
_ARABIC = re.compile("[\u0620-\u064a\ufb50-\ufdff\ufe70-\ufefc]")


def in_reading_order(words: list[Word]) -> list[Word]:
    """Take words from left to right. A stretch in the other direction keeps its own order."""
    text = plain(words)
    is_backwards = 2 * len(RIGHT_TO_LEFT.findall(text)) >= len(_LEFT_TO_RIGHT.findall(text))
    ordered: list[Word] = []
    for own, group in groupby(
        words[::-1] if is_backwards else words, lambda word: _is_backwards(word) is is_backwards
    ):
        run = list(group)
        if not own and (
            strong := [n for n, word in enumerate(run) if _is_backwards(word) is not None]
        ):
            start, end = strong[0], strong[-1] + 1
            run[start:end] = _turned(run[start:end])
        ordered += run
    for last, word in pairwise(ordered):
        ends_latin = last.text.isascii() and last.text.isalpha() and bool(_is_backwards(word))
        word.is_spaced = ends_latin or _is_apart(last, word)
    if is_backwards and _TURNED_BRACKET.match(plain(ordered)):
        for word in ordered:
            word.text = word.text.translate(_MIRRORED)
    if is_backwards:
        _turn_signs(ordered)
    return ordered


def _turn_signs(words: list[Word]) -> None:
    """Digits run from the left, but the signs around them do not: 3.5% shows as "%3.5"."""
    is_arabic = is_latin = False

    def turned(found: re.Match[str]) -> str:
        after, number, before = found.groups("")
        if is_arabic and (ends := _RANGE.fullmatch(number)) and int(ends[1]) > int(ends[3]):
            number = "".join(ends.groups()[::-1])
        return before + number + after[::-1]

    for word in words:
        if any(map(str.isalpha, word.text)):
            is_arabic, is_latin = bool(_ARABIC.search(word.text)), not _is_backwards(word)
        if not is_latin:
            word.text = _FIGURES.sub(turned, word.text)


def _is_backwards(word: Word) -> bool | None:
    """Punctuation is neither."""
    if RIGHT_TO_LEFT.search(word.text):
        return True
    return False if _LEFT_TO_RIGHT.search(word.text) else None


def _is_apart(one: Word, other: Word) -> bool:
    return -one.shared_width(other) > 0.17 * other.size


def _turned(words: list[Word]) -> list[Word]:
    """Numbers with only spaces between them follow the line's direction."""
    if any(map(str.isalpha, plain(words))):
        return words[::-1]
    numbers = [words[:1]]
    for last, word in pairwise(words):
        if _is_apart(last, word):
            numbers.append([])
        numbers[-1].insert(0, word)
    return [word for number in numbers for word in number]
