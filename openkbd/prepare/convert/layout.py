"""Mending text that was set in lines on a page."""

import re
from collections.abc import Mapping

from openkbd.prepare.convert.syntax import escape, escape_line_starts, letters, one_line, paragraphs

_HYPHENATED = re.compile(r"-\n(?<=[^\W\d_]-\n)(?=[a-zß-ÿа-я])")
_UNSPACED = "\u3001-\u30ff\u4e00-\u9fff\uff01-\uff5e"  # Chinese and Japanese
_STRAY_SPACE = re.compile(f" (?<=[{_UNSPACED}] )(?=[{_UNSPACED}])")
_SENTENCE_END = re.compile(r"(?<=[.!?؟:])\s*\n")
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


def mend(markdown: str, outline: Mapping[str, int]) -> str:
    """Rejoin split sentences, and make headings of the lines that the outline names.

    `outline` holds this page's heading levels, by the `letters` of their titles.
    """
    blocks: list[list[str]] = []
    in_code = False
    for block in markdown.strip().split("\n\n"):
        if in_code or "```" in block:
            in_code ^= block.count("```") % 2 == 1
        elif level := _outline_level(block, outline):
            block = f"{'#' * min(level, 6)} {block.lstrip('# ').replace('**', '')}"
        elif block[:1].islower() and blocks and _is_unfinished(blocks[-1]):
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


def _is_unfinished(pieces: list[str]) -> bool:
    last = pieces[-1]
    is_prose = pieces[0][:1] not in "#|`!" and " " in last
    return is_prose and (last[-1].isalnum() or last[-1] == ",")
