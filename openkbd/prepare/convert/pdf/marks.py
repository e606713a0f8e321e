"""Strokes that change what words say: struck text, bars and fractions."""

from bisect import bisect_left, bisect_right

from openkbd.prepare.convert.pdf.graphics import Graphics
from openkbd.prepare.convert.pdf.inline import markdown, with_scripts
from openkbd.prepare.convert.pdf.model import SIDEWAYS, STRUCK, Box, Word, bounds

_REACH = 22  # points: how far from a rule the baseline of its text can be
_MAX_MARKS = 1000  # a page with more is a drawing


class WordIndex:
    """Finds upright words by their place."""

    def __init__(self, words: list[Word]) -> None:
        self.sideways = [word for word in words if word.style & SIDEWAYS]
        self._words = [word for word in words if not word.style & SIDEWAYS]
        self._words.sort(key=lambda word: word.base)
        self._bases = [word.base for word in self._words]

    def between(self, top: float, bottom: float) -> list[Word]:
        return self._words[bisect_left(self._bases, top) : bisect_right(self._bases, bottom)]

    def under(self, box: Box) -> list[Word]:
        return [word for word in self.between(box.top, box.bottom + _REACH) if box.holds(word)]


def apply_rules(words: list[Word], index: WordIndex, graphics: Graphics) -> None:
    """Change the words, and take the rules that did so out of the graphics."""
    if len(graphics.across) > _MAX_MARKS:
        return
    remaining = []
    for rule in graphics.across:
        near = [
            word
            for word in index.between(rule.y - _REACH, rule.y + _REACH)
            if word.right > rule.left + 1 and word.left < rule.right - 1
        ]
        if not (near and (_fraction(rule, near, words) or _strike(rule, near) or _bar(rule, near))):
            remaining.append(rule)
    graphics.across = remaining


def has_unread_fraction(index: WordIndex, graphics: Graphics) -> bool:
    """Whether a rule that is left over stands where a fraction's would, next to an equals sign."""
    return any(
        word.text[0] in "=≈≤≥" and 0 < -word.shared_width(rule) < word.size
        for rule in graphics.across[:_MAX_MARKS]
        for word in index.between(rule.y + 1.5, rule.y + 4)
    )


def strike(box: Box, index: WordIndex) -> None:
    for word in index.between(box.y, box.bottom + 1):
        if word.right > box.left and word.left < box.right:
            _strike_word(word, box)


def _strike(rule: Box, near: list[Word]) -> bool:
    crossed = [word for word in near if 0.15 < (word.base - rule.y) / word.size < 0.48]
    if not crossed:
        return False
    span, size = Box(*bounds(crossed)), crossed[0].size
    covered = sum(word.shared_width(rule) for word in crossed)
    if max(span.left - rule.left, rule.right - span.right) > size or covered < rule.width / 2:
        return False  # a line of a chart or a table
    for word in crossed:
        _strike_word(word, rule)
    return True


def _strike_word(word: Word, stroke: Box) -> None:
    if word.shared_width(stroke) > word.width / 2:
        word.style |= STRUCK


def _bar(rule: Box, near: list[Word]) -> bool:
    below = [
        word
        for word in near
        if 0.5 < (word.base - rule.y) / word.size < 0.95 and word.text.isalnum()
    ]
    above = [word for word in near if 0 <= (rule.y - word.base) / word.size < 0.25]
    if (
        not below
        or _spans(rule, above)
        or not _spans(rule, below)
        or rule.width > 4 * below[0].size
    ):
        return False
    for word in below:
        word.text = "".join(f"{character}\u0305" for character in word.text)
    return True


def _spans(rule: Box, words: list[Word]) -> bool:
    span = Box(*bounds(words)) if words else None
    return bool(span and abs(span.left - rule.left) < 2 and abs(span.right - rule.right) < 2)


def _fraction(rule: Box, near: list[Word], words: list[Word]) -> bool:
    inside = [
        word for word in near if word.left > rule.left - 1.5 and word.right < rule.right + 1.5
    ]
    above = [word for word in inside if 0.05 < (rule.y - word.base) / word.size < 1.1]
    below = [word for word in inside if 0.4 < (word.base - rule.y) / word.size < 1.5]
    if not (above and below and _spans(rule, above + below)):
        return False
    if abs(Box(*bounds(above)).x - Box(*bounds(below)).x) > 2:
        return False
    parts = set(above + below)
    places = [place for place, word in enumerate(words) if word in parts]
    if len(places) != len(parts) or places[-1] - places[0] >= len(parts):
        return False
    start, end = places[0], places[-1] + 1
    beside = words[max(start - 1, 0) : start] + words[end : end + 1]
    level = [word for word in beside if 0.1 < (word.base - rule.y) / word.size < 0.45]
    if not level and max(len(above), len(below)) > 1 and above[0].text.isalpha():
        return False  # an underlined line, and the next
    size = (level or above)[0].size
    base = level[0].base if level else rule.y + 0.25 * size
    over, under = ([word for word in words[start:end] if word in side] for side in (above, below))
    text = "/".join("".join(word.text for word in side) for side in (over, under))
    place = rule.left, base - 0.75 * size, rule.right, base + 0.2 * size
    words[start:end] = [Word(*place, text, base, size, markdown=f"{_term(over)}/{_term(under)}")]
    return True


def _term(words: list[Word]) -> str:
    text = markdown(with_scripts(sorted(words, key=lambda word: word.left)))
    return text if text.isalnum() else f"({text})"
