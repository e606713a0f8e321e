"""Running headers and footers. They stay where they first appear."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from openkbd.prepare.convert.pdf.model import Block, Page
from openkbd.prepare.convert.syntax import letters

_NUMBER = re.compile(r"\d+")
_AMOUNT = re.compile(r"\d[.,]\d\d\b(?![.,]\d)|[$€£¥] ?\d")
# Such a number may count pages, and so may one that stands apart at either end of the line.
_PAGE_NUMBER = re.compile(
    r"""(?: \b(?:page|p\.|seite|p[aá]gina|sida|side|strona|стр\.?|страница) | 第 | \ [|·•–—-] )
        \ ?(\d{1,4})\b
      | \b(\d{1,4}) (?=\ [|·•–—-]\ | \ ?(?:/|of)\ ?\d+$)""",
    re.IGNORECASE | re.VERBOSE,
)
_AT_AN_END = re.compile(r"^(\d{1,4})(?= )|(?<= )(\d{1,4})$")
_MARGIN = 0.14  # of the page's height


def drop_repeats(pages: list[Page], size: float) -> None:
    """`size` is that of ordinary text: what is larger is a title, as on slides."""
    edges = [(page, block) for page in pages for block in _at_edges(page, size)]
    counted: defaultdict[int, set[int]] = defaultdict(set)
    for page, block in edges:
        for number, _ in _page_numbers(block):
            counted[number - page.number].add(page.number)
    places: defaultdict[tuple[str, bool], list[tuple[Page, Block]]] = defaultdict(list)
    for page, block in edges:
        rests = (rest for n, rest in _page_numbers(block) if len(counted[n - page.number]) > 1)
        places[next(rests, block.text), block.y < page.height / 2].append((page, block))
    # The same words with other figures are no header, but each invoice's number, say.
    variants = Counter((_NUMBER.sub("", text), is_top) for text, is_top in places)
    for (text, is_top), found in places.items():
        words, span = _NUMBER.sub("", text), found[-1][0].number - found[0][0].number + 1
        is_constant = letters(words) and variants[words, is_top] <= 1 + len(found) // 10
        is_once_a_page = len({page.number for page, _ in found}) == len(found)
        if is_constant and is_once_a_page and len(found) >= max(min(3, len(pages)), 2, 0.4 * span):
            for page, block in found[1:]:
                if len(page.blocks) > 1:
                    page.blocks.remove(block)


def is_in_margin(block: Block, page: Page) -> bool:
    return not _MARGIN < block.y / page.height < 1 - _MARGIN


def _at_edges(page: Page, size: float) -> Iterator[Block]:
    for block in page.blocks:
        is_small = (
            block.kind in ("paragraph", "item") and block.lines <= 3 and block.size < 1.25 * size
        )
        if is_small and is_in_margin(block, page) and not _AMOUNT.search(block.text):
            yield block


def _page_numbers(block: Block) -> Iterator[tuple[int, str]]:
    """Each number that may be the page's, and the text without it."""
    text = block.text
    has_wide_gap = block.width > 0.6 * block.size * (len(text) + 2)
    for pattern in (_PAGE_NUMBER, _AT_AN_END)[: 1 + has_wide_gap]:
        for found in pattern.finditer(text):
            start, end = found.span(1 if found[1] else 2)
            yield int(text[start:end]), (text[:start] + text[end:]).strip()
