"""Who sent a bill, and to whom. In doubt, nobody is named."""

import re
from collections.abc import Container, Iterable
from itertools import pairwise

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.business.rows import MOST_CHARS, Row, label_of, values_of, words_of
from openkbd.prepare.embedded.business.wording import BILLS, COMPANY, first_party, party
from openkbd.prepare.embedded.words import DOCUMENTS

_RUNNING = ("Page header: ", "Page footer: ")
_SITE = re.compile(r"(?:\bwww\.|://(?!www\.))([a-z][\w-]{2,60})\.", re.IGNORECASE)
_STREET = re.compile(r"\d{1,5}[a-z]?,? [^\W\d]+ [^\W\d]|[^\d:#]{5,40} \d{1,3}[a-z]?(?:,|$)")
_HEAD_ROWS, _FOOT_ROWS, _ADDRESS_ROWS = 20, 8, 4


def seller_and_buyer(converted: Converted, rows: list[Row]) -> tuple[str, str]:
    seller, buyer = (_labelled(rows, DOCUMENTS[role]) for role in ("sellers", "buyers"))
    running = [row.text.partition(": ")[2] for row in rows if row.text.startswith(_RUNNING)]
    cells = [*running, *(cell for row in rows[:_HEAD_ROWS] for cell in row.cells)]
    head = _companies(cells, buyer)
    foot = _companies([row.text for row in reversed(rows[-_FOOT_ROWS:])], buyer)
    # A letterhead comes before its reader's address. A lone name may be either, unless it recurs.
    is_doubtful = len(head) == 1 and not (buyer or running or _recurs(head[0], converted.markdown))
    names = (
        seller,
        _site_owner([*map(party, cells), *converted.authors], converted.markdown, buyer),
        *([] if is_doubtful else [*head, *foot]),
        _letterhead(rows) if buyer else "",
    )
    seller = next(filter(None, names), "")
    if seller and not buyer:
        buyer = next((name for name in head if name[:8].lower() != seller[:8].lower()), "")
    return seller, "" if buyer == seller else buyer


def _recurs(name: str, text: str) -> bool:
    word = re.escape(name.split()[0].rstrip(","))
    return len(re.findall(rf"\b{word}\b", text, re.IGNORECASE)) > 1


def _site_owner(names: list[str], text: str, other_than: str) -> str:
    """A bill shows the web address of its sender, never that of its reader."""
    sites = {_letters(site) for site in _SITE.findall(text[:MOST_CHARS])}
    return next((name for name in names if name != other_than and _letters(name) in sites), "")


def _letters(text: str) -> str:
    return "".join(words_of(text))


def _letterhead(rows: list[Row]) -> str:
    """Return a name that stands above an address, before any label."""
    for row, below in pairwise(rows[:_ADDRESS_ROWS]):
        words = words_of(row.text)
        if ":" in row.text or label_of(row.cells[0]) in DOCUMENTS["buyers"]:
            break
        is_name = row.cells[0].istitle() and BILLS.keys().isdisjoint(words)
        if is_name and len(below.cells) == len(row.cells) and _STREET.match(below.text):
            return party(row.cells[0])
    return ""


def _labelled(rows: list[Row], labels: Container[str]) -> str:
    """Numbers may stand between a label and the name."""
    blocks = (
        rows[at + 1 : at + 1 + _ADDRESS_ROWS]
        for at, row in enumerate(rows)
        if label_of(row.text) in labels and not row.text.partition(":")[2]
    )
    below = [cell for row in next(blocks, []) for cell in row.cells]
    return first_party(values_of(rows, labels)) or next(iter(_companies(below, "")), "")


def _companies(texts: Iterable[str], other_than: str) -> list[str]:
    texts = (text for text in texts if "©" not in text and "(c)" not in text)
    names = (party(found[0]) for text in texts if (found := COMPANY.search(text)))
    return [n for n in dict.fromkeys(names) if n not in other_than and "bank" not in n.lower()]
