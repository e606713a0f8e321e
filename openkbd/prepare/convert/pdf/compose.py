"""From laid out pages to a document's Markdown."""

from collections.abc import Iterable

from openkbd.prepare.convert.pdf import continued, headings, margins
from openkbd.prepare.convert.pdf.fonts import with_signs_joined
from openkbd.prepare.convert.pdf.inline import rejoin_words
from openkbd.prepare.convert.pdf.model import Block, Page, usual_size

_NEXT_PAGE = "\0"


def compose(pages: list[Page], outline: headings.Outline) -> list[str]:
    """Return the Markdown of each page."""
    size = usual_size(block for page in pages for block in page.blocks if block.size)
    margins.drop_repeats(pages, size)
    headings.mark(pages, size, outline)
    continued.repeat_headers(pages)
    texts = (_markdown(page.blocks).replace(_NEXT_PAGE, "") for page in pages)
    return rejoin_words(with_signs_joined(_NEXT_PAGE.join(texts))).split(_NEXT_PAGE)


def named(numbers: Iterable[int]) -> str:
    """Such as "pages 2-5, 9"."""
    pages = set(numbers)
    firsts = sorted(number for number in pages if number - 1 not in pages)
    lasts = sorted(number for number in pages if number + 1 not in pages)
    runs = (f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
    return f"page{'s' * (len(pages) > 1)} {', '.join(runs)}"


def _markdown(blocks: list[Block]) -> str:
    """A list's items are nested by how far they are indented."""
    pieces = []
    open_items: list[Block] = []
    for block in blocks:
        if block.kind != "item":
            open_items = []
            pieces.append("\n\n" + block.markdown)
            continue
        is_next = bool(open_items) and open_items[-1].markdown[0] == block.markdown[0] == "-"
        while open_items and not 0.8 < (block.left - open_items[-1].left) / block.size < 6:
            open_items.pop()
        indent = sum(item.markdown.index(" ") + 1 for item in open_items)
        pieces.append(("\n" if is_next else "\n\n") + " " * indent + block.markdown)
        open_items.append(block)
    return "".join(pieces).lstrip("\n")
