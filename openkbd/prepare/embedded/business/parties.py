"""Who sent a bill, and to whom. In doubt, nobody is named."""

import re
from collections.abc import Container, Iterable

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.business.rows import Row, label_of, values_of
from openkbd.prepare.embedded.business.wording import COMPANY, first_party, party
from openkbd.prepare.embedded.words import DOCUMENTS

_RUNNING = ("Page header: ", "Page footer: ")
_HEAD_ROWS, _FOOT_ROWS, _ADDRESS_ROWS = 20, 8, 4


def seller_and_buyer(converted: Converted, rows: list[Row]) -> tuple[str, str]:
    seller, buyer = (_labelled(rows, DOCUMENTS[role]) for role in ("sellers", "buyers"))
    running = [row.text.partition(": ")[2] for row in rows if row.text.startswith(_RUNNING)]
    head = _companies([*running, *(cell for row in rows[:_HEAD_ROWS] for cell in row.cells)], buyer)
    # A letterhead comes before its reader's address. A lone name may be either, unless it recurs.
    if len(head) == 1 and not (seller or buyer or running):
        word = re.escape(head[0].split()[0].rstrip(","))
        if len(re.findall(rf"\b{word}\b", converted.markdown, re.IGNORECASE)) < 2:
            return "", ""
    foot = _companies([row.text for row in reversed(rows[-_FOOT_ROWS:])], buyer)
    seller = seller or next(iter([*head, *foot, *converted.authors]), "")
    buyer = buyer or next((name for name in head if name[:8] != seller[:8]), "")
    return seller, "" if buyer == seller else buyer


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
