"""Descriptions that say who, what, when and how much, where no one sentence does."""

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.words import DOCUMENTS

_OPENING_CHARS = 2000
_OPENING_LINES = 40
_BILLS = [name for key, names in DOCUMENTS.items() if key.startswith("bills") for name in names]
_SIGNS = frozenset(
    name.split()[0]
    for name in (*_BILLS, *DOCUMENTS["minutes"], *DOCUMENTS["meetings"], *DOCUMENTS["attendance"])
) - {"in"}


def describe_business(converted: Converted, document: Document) -> str:
    """Return nothing unless it is an invoice or the like, minutes, a letter or an e-mail."""
    if not (document.letter or _has_sign(converted, document)):
        return ""
    from openkbd.prepare.embedded.business import bills, letters, minutes, rows  # slow to load

    opening = rows.read_rows(converted.markdown, _OPENING_CHARS)
    return (
        bills.describe_bill(converted, document, opening)
        or letters.describe_letter(converted, document, opening)
        or minutes.describe_minutes(converted, document, opening)
    )


def _has_sign(converted: Converted, document: Document) -> bool:
    lines = [s for s in document.sentences[:_OPENING_LINES] if not s.is_whole or ":" in s.text]
    words = [word.lower for line in lines for word in line.words]
    # A bill's name may be spaced out, or in a typewriter's font and so read as code.
    code = converted.markdown[:_OPENING_CHARS].split("```")[1::2]
    letters = "".join([*words, *code]).lower().replace(" ", "")
    return not _SIGNS.isdisjoint(words) or any(map(letters.__contains__, _BILLS))
