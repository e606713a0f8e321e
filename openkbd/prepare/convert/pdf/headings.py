"""Which paragraphs are headings, and of what level. That takes the whole document to tell."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise

from openkbd.prepare.convert.pdf.fonts import UNKNOWN
from openkbd.prepare.convert.pdf.model import BOLD, CAPTION, RECOGNISED, SIDEWAYS, Block, Page
from openkbd.prepare.convert.syntax import letters

Outline = Mapping[int, Mapping[str, int]]  # by page: levels, by the `letters` of their titles
_NUMBERING = re.compile(
    r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+|[IVX]+(?=\.)|[A-Z](?=\.))\.? +(?=[^\W\d])"
)
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.? +[^\W\d]")
_RUN_IN = re.compile(
    r"(?P<outer>\**)(?P<number>(?P<parent>\d\d?(?:\.\d\d?)*)\.\d\d?)\.? "
    r"(?P<inner>\**)(?P<title>[^\W\d_a-z][^.*]{2,70})\.(?P=inner)(?P=outer) (?=[^\W\da-z]|\*\w)"
)
_ROMAN = re.compile(r"[IVX]+\. ")
_NOT_IN_HEADINGS = re.compile(r"[∗†‡=←☐☒{}]|\S@\w+\.\w|://|[,;]$|(?:\. ?){4}")
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\u9fff\uac00-\ud7ff]{2}")
_PROSE = 100  # characters


def mark(pages: list[Page], size: float, outline: Outline) -> None:
    """`size` is that of ordinary text."""
    blocks = [block for page in pages for block in page.blocks]
    listed = dict(_listed(pages, outline))
    title = _title(pages, size)
    if title in listed and list(listed.values()).count(min(listed.values())) > 1:
        title = None  # it is the first of several chapters
    top = 1 + bool(title)
    levels = {block: level + top - 1 for block, level in listed.items()}
    excluded = {title, *listed}
    excluded.update(b for page in pages for b in page.blocks[1:] if b.top > 0.92 * page.height)
    items = (pair for pair in pairwise(blocks) if pair[0].kind == pair[1].kind == "item")
    in_lists = set(chain(*items))
    guessed = [
        block
        for block, following in pairwise(blocks)
        if block not in excluded
        if _looks_like_one(block, following, size, is_in_list=block in in_lists)
    ]
    bylines = _bylines(blocks, title, guessed) if title else ()
    levels |= _levels([block for block in guessed if block not in bylines], levels, top)
    depth, section = 0, ""
    for block in blocks:
        if level := 1 if block is title else levels.get(block):
            depth = min(level, depth + 1 if depth else level, 6)
            text = re.sub(r" (#+)$", r" \\\1", block.as_heading)
            block.kind, block.markdown = "heading", f"{'#' * depth} {text}"
            section = numbering[1] if (numbering := _NUMBERING.match(block.text)) else section
        elif block.kind == "paragraph" and (found := _run_in(block.markdown, section)):
            section, rest = found["number"], block.markdown[found.end() :]
            depth = min(top + section.count("."), depth + 1, 6)
            block.markdown = f"{'#' * depth} {section} {found['title']}\n\n{rest}"


def _run_in(markdown: str, section: str) -> re.Match[str] | None:
    """A heading that opens its paragraph's first line, and whose number fits the section."""
    found = _RUN_IN.match(markdown)
    if not found or not f"{section}.".startswith(f"{found['parent']}."):
        return None
    has_capitals = not any(len(word) > 4 and word.islower() for word in found["title"].split())
    is_brief = found["title"].count(" ") < 2 or found["title"].split()[-1][0].isupper()
    return found if found["outer"] or found["inner"] or (has_capitals and is_brief) else None


def _listed(pages: list[Page], outline: Outline) -> Iterator[tuple[Block, int]]:
    for page in pages:
        levels = outline.get(page.number, {})
        for block in page.blocks if levels else ():
            key = letters(block.text) if block.as_heading else ""
            if level := levels.get(key) or levels.get(key.lstrip("0123456789")):
                yield block, level


def _title(pages: list[Page], size: float) -> Block | None:
    """The largest text before the first paragraph, if it stands out."""
    page = next((page for page in pages if any(block.size for block in page.blocks)), pages[0])
    is_prose = [
        0.9 < block.size / size < 1.15 and len(block.text) > _PROSE for block in page.blocks
    ]
    opening = [
        block
        for number, block in enumerate(page.blocks)
        if block.as_heading and _WORD.search(block.text) and not block.style & SIDEWAYS
        if block.top < (0.3 if any(is_prose[:number]) else 0.6) * page.height
        if block.size > 1.5 * size or not any(is_prose[:number])
    ]
    largest = max((block.size for block in opening), default=0)
    for block in opening:
        stands_out = block.size > 1.15 * size or block.style & BOLD or block.text.isupper()
        if block.size > 0.95 * largest and stands_out:
            return None if _NUMBERED.match(block.text) else block
    return None


def _looks_like_one(block: Block, following: Block, size: float, *, is_in_list: bool) -> bool:
    text = block.text
    if not block.as_heading or block.lines > 3 or block.style & SIDEWAYS:
        return False
    numbering = _NUMBERING.match(text)
    if not _WORD.search(text) or _NOT_IN_HEADINGS.search(text):
        return False
    if UNKNOWN in text and not (numbering and block.style & BOLD):
        return False
    words = text[numbering.end() :] if numbering else text
    is_large = block.size > (1.3 if block.style & RECOGNISED else 1.12) * size
    if words[0].islower() or (CAPTION.match(text) and not is_large):
        return False
    if is_large:
        is_plain = not block.style & BOLD and block.size < 1.4 * size
        return not (is_plain and ": " in text) and (len(text) < _PROSE or "." not in words)
    smallest = 0.75 if numbering and words.isupper() else 0.85  # it may be in small capitals
    if block.size < smallest * size or len(text) > _PROSE or (text[-1] in ".:" and not numbering):
        return False
    leads = (
        len(following.text) > _PROSE / 2
        or following.kind != "paragraph"
        or bool(_NUMBERING.match(following.text))
    )
    if block.style & BOLD:
        return leads or bool(numbering) or bool(following.style & BOLD)
    if numbering:
        is_subsection = "." in numbering[1] and block.lines == 1 and text[-1] not in ".0123456789"
        opens_text = not is_in_list and following.lines > 1 and text[-1] not in ".:0123456789"
        return leads and (words.isupper() or is_subsection or opens_text)
    return (
        leads
        and text.isupper()
        and block.lines == 1
        and len(text) > 6
        and not any(map(str.isdigit, text))
    )


def _style(block: Block) -> tuple[int, int, bool]:
    size = 0 if block.style & RECOGNISED else round(block.size)
    return size, block.style & BOLD, block.text.isupper()


def _bylines(blocks: list[Block], title: Block, guessed: list[Block]) -> set[Block]:
    """Authors are set large too, between the title and the heading of the first paragraph."""
    start = blocks.index(title)
    opening = []
    for block in blocks[start + 1 : start + 40]:
        if block.lines > 2 and len(block.text) > 2 * _PROSE:
            break
        opening.append(block)
    front = set(blocks[:start] + opening)
    later = {_style(block) for block in guessed if block not in front}
    if not later and not (opening and opening[-1] in guessed and " " not in opening[-1].text):
        return set(blocks[:start])
    return {
        block
        for block in front
        if _style(block) not in later and not _NUMBERED.match(block.text)
        if not (block in opening[-1:] and " " not in block.text)
    }


def _levels(guessed: list[Block], listed: dict[Block, int], top: int) -> dict[Block, int]:
    """By its number; or like numbered and listed headings in its style; or by its size."""
    levels = {block: top for block in guessed if _ROMAN.match(block.text) and block.text.isupper()}
    has_roman = bool(levels)
    for block in guessed:
        if block not in levels and (numbering := _NUMBERING.match(block.text)):
            if block.text[0].isdigit():
                levels[block] = top + numbering[1].count(".")
            elif has_roman:
                levels[block] = top + 1
    votes = Counter((_style(block), level) for block, level in (listed | levels).items())
    by_style = dict(vote for vote, _ in reversed(votes.most_common()))
    level = top - 1
    for style in sorted({*by_style, *map(_style, guessed)}, reverse=True):
        level = by_style.setdefault(style, min(level + 1, top + 2))
    return {block: levels.get(block) or by_style[_style(block)] for block in guessed}
