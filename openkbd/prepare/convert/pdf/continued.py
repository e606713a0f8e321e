"""A table that goes on on the next page. Without its header, a debit would look like a credit."""

from itertools import pairwise

from openkbd.prepare.convert.pdf.cells import AMOUNT, Table
from openkbd.prepare.convert.pdf.margins import is_in_margin
from openkbd.prepare.convert.pdf.model import CAPTION, Block, Page

_MAX_COLUMNS = 100


def repeat_headers(pages: list[Page]) -> None:
    for page, following in pairwise(pages):
        last, first = _outermost(page, page.blocks[::-1]), _outermost(following, following.blocks)
        if last and first and _lacks_header(first, last) and (places := _places(first, last)):
            header = last.cells[0]
            rows = ({places[column]: row[column] for column in places} for row in first.cells)
            first.cells = [header, *([row.get(n, "") for n in range(len(header))] for row in rows)]
            first.spans, first.has_bold_top = last.spans, last.has_bold_top
            first.write()


def _outermost(page: Page, blocks: list[Block]) -> Table | None:
    """The first block, past any running header or footer, if it is a table."""
    for block in blocks:
        if isinstance(block, Table):
            return block if len(block.spans) <= _MAX_COLUMNS else None
        if block.kind == "heading" or CAPTION.match(block.text) or not is_in_margin(block, page):
            break
    return None


def _lacks_header(table: Table, before: Table) -> bool:
    if sum(map(bool, before.cells[0])) < max(2, len(before.spans) - 1):
        return False  # that is no header either
    has_amount, had_amount = (any(map(AMOUNT.fullmatch, t.cells[0])) for t in (table, before))
    return not table.has_bold_top and (before.has_bold_top or (has_amount and not had_amount))


def _places(table: Table, before: Table) -> dict[int, int]:
    """The column under which each one stands, or nothing if they do not all line up."""
    places = {}
    for column, span in table.spans.items():
        met = [place for place, other in before.spans.items() if other.shared_width(span) > 0]
        if len(met) != 1:
            return {}
        places[column] = met[0]
    return places if len(set(places.values())) == len(places) else {}
