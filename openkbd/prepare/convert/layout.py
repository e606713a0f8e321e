"""Mending text that was set in lines on a page."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from openkbd.prepare.convert.syntax import escape, escape_line_starts, letters, one_line, paragraphs

BREAK = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_LETTER = r"[^\W\d_]"
_BROKEN = re.compile(rf"\b({_LETTER}++){BREAK}(?=({_LETTER}+))")
_COMPOUND = re.compile(rf"\b({_LETTER}++)-(?=({_LETTER}+))")
# What layout may leave between the halves: the hyphen, emphasis, a paragraph break, a rule.
_GAP = re.compile(rf"(?<={_LETTER})(?:-\**+\s++(?:---\s++)?\**+|\*++)(?={_LETTER})")
_LAST_WORD = re.compile(rf"\b{_LETTER}+$")
_FIRST_WORD = re.compile(rf"{_LETTER}+")
_MAX_WORD = 40
_HYPHENATED = re.compile(rf"-\n(?<={_LETTER}-\n)(?=[a-zß-ÿа-я])")
_UNSPACED = "\u3001-\u30ff\u4e00-\u9fff\uff01-\uff5e"  # Chinese and Japanese
_STRAY_SPACE = re.compile(f" (?<=[{_UNSPACED}] )(?=[{_UNSPACED}])")
_SENTENCE_END = re.compile(r"(?<=[.!?؟:])\s*\n")
_NOT_IN_HEADINGS = re.compile(r"[∗†‡]|\S@\w+\.\w|,$")
_CLOSES_BRACKET = re.compile(r"\d{4}[a-z]?[);]")  # as a citation's year does
_FULL_LINE = 45  # characters, in a narrow column
_HEADING_LENGTH = 200
_SPACED_HEADING = 30  # a heading this short fits on one line, so its spaces are meant
# PDFs give the two letters of a lam-alef ligature backwards. After the article's alef that is
# certain, since no Arabic word has two alefs in a row.
_BACKWARD_LIGATURE = re.compile("\u0627([\u0622\u0623\u0625\u0627])\u0644")


def reflow(text: str) -> str:
    """Turn plain lines, with blank lines between paragraphs, into Markdown."""
    blocks = (one_line(block) for block in _HYPHENATED.sub("", text).split("\n\n"))
    return paragraphs(escape_line_starts(escape(_STRAY_SPACE.sub("", block))) for block in blocks)


def reflow_unmarked(text: str) -> str:
    """The same for lines with no blank ones: a paragraph ends where a line ends a sentence."""
    text = _BACKWARD_LIGATURE.sub("\u0627\u0644\\1", text)
    return reflow(_SENTENCE_END.sub("\n\n", text))


def mend(markdown: str, outline: Mapping[str, int], plain: str = "") -> str:
    """Rejoin split sentences, and correct which lines are headings.

    `outline` holds this page's heading levels, by the `letters` of their titles. `plain` is the
    page's text without layout.
    """
    blocks: list[list[str]] = []
    in_code = False
    for block, following in pairwise([*markdown.strip().split("\n\n"), ""]):
        if in_code or "```" in block:
            in_code ^= block.count("```") % 2 == 1
        elif level := _outline_level(block, outline):
            block = f"{'#' * min(level, 6)} {block.lstrip('# ').replace('**', '')}"
        elif block.startswith("# ") and block[:20] in plain:
            block = "\\" + block  # the sign is the author's
        elif block.startswith("#") and _is_no_heading(block, following):
            block = escape_line_starts(block.lstrip("# "))
        elif _continues(block) and blocks and _is_unfinished(blocks[-1]):
            blocks[-1].append(block)
            continue
        elif not block.startswith("#") or len(block) > _SPACED_HEADING:
            block = _STRAY_SPACE.sub("", block)
        blocks.append([block])
    return paragraphs(map(" ".join, blocks))


def _outline_level(block: str, outline: Mapping[str, int]) -> int | None:
    if not outline or len(block) > _HEADING_LENGTH or "\n" in block or "](" in block:
        return None
    key = letters(block)
    return outline.get(key) or outline.get(key.lstrip("0123456789"))


def _is_no_heading(block: str, following: str) -> bool:
    """Layout takes any line that starts large or bold for one: authors, or a paragraph's first."""
    if len(block) > _HEADING_LENGTH or _NOT_IN_HEADINGS.search(block):
        return True
    return len(block) > _FULL_LINE and _continues(following) and not block.istitle()


def _continues(block: str) -> bool:
    return block[:1].islower() or bool(_CLOSES_BRACKET.match(block))


def _is_unfinished(pieces: list[str]) -> bool:
    last = pieces[-1]
    is_prose = pieces[0][:1] not in "#|`!" and " " in last
    return is_prose and (last[-1].isalnum() or last[-1] == ",")


class Hyphens:
    """Words broken at the end of a line, which layout does not always join rightly."""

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
