"""Words that a PDF broke at the end of a line, which layout does not always join rightly."""

import re
from collections.abc import Iterable

BREAK = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_WORD = r"[^\W\d_]"
_BROKEN = re.compile(rf"\b({_WORD}++){BREAK}(?=({_WORD}+))")
_COMPOUND = re.compile(rf"\b({_WORD}++)-(?=({_WORD}+))")
# What layout may leave between the halves: the hyphen, emphasis, a paragraph break, a rule.
_GAP = re.compile(rf"(?<={_WORD})(?:-\**+\s++(?:---\s++)?\**+|\*++)(?={_WORD})")
_LAST_WORD = re.compile(rf"\b{_WORD}+$")
_FIRST_WORD = re.compile(rf"{_WORD}+")
_MAX_WORD = 40


class Hyphens:
    def __init__(self, page_texts: Iterable[str]) -> None:
        self._compounds = {pair for text in page_texts for pair in _COMPOUND.findall(text.lower())}

    def rejoin(self, markdown: str, text: str) -> str:
        """Mend one page. A hyphen stays where the document also has it within a line."""
        if BREAK not in text:
            return markdown
        broken = set(_BROKEN.findall(text))
        markdown = _close_gaps(markdown, broken)
        for left, right in sorted(broken):
            if (left.lower(), right.lower()) in self._compounds and left + right not in text:
                markdown = re.sub(rf"\b{left}{right}\b", f"{left}-{right}", markdown)
        return markdown


def _close_gaps(markdown: str, broken: set[tuple[str, str]]) -> str:
    pieces, done = [], 0
    for gap in _GAP.finditer(markdown):
        left = _LAST_WORD.search(markdown, max(done, gap.start() - _MAX_WORD), gap.start())
        right = _FIRST_WORD.match(markdown, gap.end())
        if left and right and (left[0], right[0]) in broken:
            word, marks = left[0] + right[0], re.findall(r"\*+", gap[0])
            if len(set(marks)) == len(marks):  # else one span ended and its like began
                word = _with_marks(word, "".join(marks), markdown, left.start())
            pieces += [markdown[done : left.start()], word]
            done = right.end()
    return "".join([*pieces, markdown[done:]])


def _with_marks(word: str, marks: str, markdown: str, position: int) -> str:
    """Move emphasis that began or ended inside the word to its edge."""
    line = markdown[markdown.rfind("\n", 0, position) + 1 : position]
    return word + marks if marks and line.count(marks) % 2 else marks + word
