"""Where one paragraph ends and the next begins."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from openkbd.prepare.convert.pdf.lines import MARKER
from openkbd.prepare.convert.pdf.model import BOLD, FIELD, FIXED_WIDTH, RECOGNISED, UNSPACED, Line

BULLETS = "•◦▪▫■●○◆❖➢‣⁃∙"
_SENTENCE_END = re.compile(r"[.!?:;؟。！？][\"'”’)\]⁰¹²³⁴-⁹]*$")
_NUMBERED_HEADING = re.compile(r"\d{1,2}[.\d]* [^\Wa-z]")
_LABELLED = re.compile(r"[^\W\da-z][^:.,;]{0,25}(?:: |：)")


def is_finished(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-4:]))


class Breaks:
    """Judges the lines of one column. `size` is that of the page's ordinary text."""

    def __init__(self, lines: list[Line], size: float) -> None:
        self._size = size
        steps: defaultdict[int, list[float]] = defaultdict(list)
        for above, line in pairwise(lines):
            step = line.base - above.base
            if above.is_prose and 0.8 < step / above.size < 2.8 and not is_finished(above.text):
                steps[round(above.size)].append(step)
        self._leading = {key: median_low(found) for key, found in steps.items() if len(found) > 2}

    def split(self, stack: list[Line]) -> Iterator[list[Line]]:
        start = 0
        for end in range(1, len(stack)):
            if self._is_break(
                stack[start], stack[end - 1], stack[end], stack[max(end - 3, 0) : end + 3]
            ):
                yield stack[start:end]
                start = end
        yield stack[start:]

    def _is_break(self, first: Line, above: Line, line: Line, around: list[Line]) -> bool:
        """Whether the paragraph from `first` to `above` stops before `line`."""
        if (above.style | line.style) & FIXED_WIDTH:
            return not above.style & line.style & FIXED_WIDTH
        size = max(above.size, line.size)
        goes_on = not is_finished(above.text) and (line.text[0].islower() or _is_broken(above))
        leading = self._leading.get(round(above.size), 1.4 * size)
        is_far = line.base - above.base > leading + (0.9 if goes_on else 0.25) * size
        likeness = 0.75 if goes_on or line.style & RECOGNISED else 0.93
        # Names in small capitals make a line seem smaller than the words that it ends with.
        is_resized = min(max(above.size, above.words[-1].size), line.size) < likeness * size
        if is_far or is_resized or _is_item(first, above, line):
            return True
        if not goes_on and _changes_style(above, line):
            return True
        if above.style & line.style & BOLD or size > 1.25 * self._size:  # a heading wraps anywhere
            is_next = not goes_on and bool(_NUMBERED_HEADING.match(line.text))
            return is_next or (above.width < 8 * size < line.width and above.left == line.left)
        room = _room(above, around) * (
            2 if above is first and _indent(line, above) > 3 * size else 1
        )
        room -= size if UNSPACED.match(line.text) else _first_width(line)
        if goes_on:
            is_full = _is_broken(above) or (above.is_prose and abs(above.right - line.right) < size)
            return not is_full and (
                room > max(above.width, 10 * size) or above.width < 5 * size < room
            )
        is_end = is_finished(above.text)
        if room > (size if is_end else 0.3 * above.width) or above.width < 10 * size:
            return True
        if is_end and all(is_finished(other.text) for other in around[:-1]):
            return True  # nothing shows that these lines were wrapped
        if above is first or abs(above.x - line.x) < 1:
            return False
        return _indent(above, line) < -0.6 * size or (is_end and _indent(above, line) > 0.6 * size)


def _is_broken(line: Line) -> bool:
    return line.text[-1] in "-\xad"


def _is_item(first: Line, above: Line, line: Line) -> bool:
    """Whether the line opens with a bullet, a number, a footnote's mark or a label."""
    if marker := MARKER.fullmatch(line.words[0].text):
        is_sibling = MARKER.fullmatch(first.words[0].text) and abs(_indent(first, line)) < line.size
        hangs = is_finished(above.text) and _indent(above, line) < -line.size / 2
        return bool(is_sibling or hangs or marker[0] in BULLETS)
    if line.words[0].markdown:
        return is_finished(above.text)
    return bool(_LABELLED.match(first.text) and _LABELLED.match(line.text))


def _changes_style(above: Line, line: Line) -> bool:
    if any(word.style & FIELD for word in above.words + line.words):
        return True
    if above.text.isupper() and not (line.text.isupper() or above.is_prose):
        return True
    if line.style & BOLD:
        return not above.style & BOLD and is_finished(above.text)
    return bool(above.style & BOLD and not line.words[0].style & BOLD)


def _room(line: Line, around: list[Line]) -> float:
    """How far it stops short of the lines like it."""
    slack = 2 if line.style & RECOGNISED else 0.6
    alike = [other for other in around if abs(other.size - line.size) < slack]
    if line.is_right_to_left:
        return line.left - min(other.left for other in alike)
    return max(other.right for other in alike) - line.right


def _indent(above: Line, line: Line) -> float:
    return above.right - line.right if line.is_right_to_left else line.left - above.left


def _first_width(line: Line) -> float:
    words = line.words
    end = next((number for number in range(1, len(words)) if words[number].is_spaced), len(words))
    return sum(word.width for word in words[:end])
