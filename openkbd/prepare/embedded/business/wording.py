"""Who wrote to whom, when, and about what, as one line in the document's language."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from openkbd.prepare.embedded.evidence import MAX_DESCRIPTION_CHARS, as_description
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.text.shorten import shorten

BILLS = {  # the language of each name
    name: section.removeprefix("bills ")
    for section, names in DOCUMENTS.items()
    if section.startswith("bills ")
    for name in sorted(names)
}
_NAME_CHARS = 45
_LEAST_CHARS = 30  # that are worth quoting
_LEGAL_FORM = (
    r"(?:g?GmbH|GMBH|AG|KG|UG|GbR|OHG|SE|e\. ?[VK]\.|Inc\.?|LL[CP]|Ltd\.?|LTD|Limited|PLC|plc"
    r"|Corp\.?|Corporation|(?:& )?Co\.?|Pty|Pvt\.?|[BN]\.V\.|S\.[AL]\.|SAS|SARL|S\.r\.l\.)"
)
COMPANY = re.compile(
    rf"(?<!\S)(?:[a-z]?[^\W_a-z][\w&.'’+-]*,? (?:& |and |und )?){{1,5}}?"
    rf"{_LEGAL_FORM}(?: {_LEGAL_FORM})*(?!\w)"
)
_AFTER_NAME = re.compile(r" ?[<(,;]| [-–—] | \d| \S*@")
_CODE = re.compile(r"\d|[A-Z]{2,8} ?\d{4}[^\s@]*(?!\S)")  # a street, or a customer's number
_ATTENTION = re.compile(r"(?i:attn|c/o|name|firma)\b[.:]* ")


class Wording(NamedTuple):
    sender: str
    recipient: str
    letter: str
    mail: str
    meeting: str
    others: str


_WORDINGS = {
    "en": Wording("from", "to", "Letter", "E-mail", "meeting", "and others"),
    "de": Wording("von", "an", "Brief", "E-Mail", "Sitzung", "u. a."),
    "fr": Wording("de", "à", "Lettre", "Courriel", "réunion", "et autres"),
    "es": Wording("de", "a", "Carta", "Correo", "reunión", "y otros"),
    "it": Wording("da", "a", "Lettera", "E-mail", "riunione", "e altri"),
    "nl": Wording("van", "aan", "Brief", "E-mail", "vergadering", "e.a."),
}


def wording(language: str) -> Wording:
    return _WORDINGS.get(language, _WORDINGS["en"])


def party(text: str) -> str:
    """Return the name with which an address starts, if it does."""
    text = _ATTENTION.sub("", text, count=1).strip("\"' ")
    name = found[0] if (found := COMPANY.match(text)) else _AFTER_NAME.split(text, maxsplit=1)[0]
    is_name = name != name.lower() or not name.isascii() or "@" in name
    is_name &= ":" not in name and len(name.split()) < 7 and not _CODE.match(text)
    return shorten(name.strip("<>\"'* "), _NAME_CHARS) if is_name else ""


def first_party(texts: Iterable[str]) -> str:
    return next(filter(None, map(party, texts)), "")


def heading(kind: str, sender: str, recipient: str, date: str | None, language: str) -> str:
    words = wording(language)
    who = (sender and f"{words.sender} {sender}", recipient and f"{words.recipient} {recipient}")
    return " ".join(filter(None, (kind, *who))) + (f", {date}" if date else "")


def composed(head: str, matter: str, ending: str = "") -> str:
    """Only the matter is shortened to make them fit."""
    ending = ending and f" {stopped(ending)}"
    room = MAX_DESCRIPTION_CHARS - len(head) - len(ending) - 3
    if matter and room >= min(_LEAST_CHARS, len(matter)):
        return stopped(f"{head}: {as_description(matter, room)}") + ending
    return stopped(shorten(head, MAX_DESCRIPTION_CHARS - len(ending) - 1)) + ending


def stopped(text: str) -> str:
    return text if text.rstrip("\"'”“").endswith(tuple(".?!…。")) else f"{text.rstrip(':')}."
