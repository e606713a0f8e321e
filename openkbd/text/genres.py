"""Kinds of document that come in series, so that many share a heading."""

import re

from openkbd.text.dates import find_date

# Those that are known by a number.
NUMBERED = """invoice receipt order quote quotation estimate statement bill contract policy ticket
    rechnung quittung angebot auftrag bestellung lieferschein gutschrift mahnung vertrag
    facture devis reçu commande factura recibo pedido presupuesto fattura factuur fatura""".split()  # noqa: SIM905
_BILLS = r"""invoice | payslip | (?:credit|delivery)\ note | purchase\ order | bank\ statement
    | rechnung | kontoauszug | facture | factura | fattura | factuur | fatura"""
_MEETINGS = r"""(?<!\d\ )minutes | agenda | meeting(?=\ notes|$)
    | (?:sitzungs|ergebnis|besprechungs)?protokoll | tagesordnung | niederschrift | \w*sitzung
    | procès-verbal | compte[-\ ]rendu | ordre\ du\ jour | réunion | acta | reunión | verbale
    | notulen"""
_PERIODICALS = r"""newsletter | stand-?up | timesheet | (?:dai|week|month|quarter|year)ly
    | (?:status|progress|annual|incident)\ (?:report|update) | (?:wochen|monats|jahres)bericht"""
_ALONE = "memo|memorandum|letter|report|notice|notes|brief|bericht|vermerk|lettre|rapport|informe"
_FLAGS = re.VERBOSE | re.IGNORECASE
_BILL = re.compile(
    rf"\b(?:{_BILLS})\b | ^(?:{'|'.join(NUMBERED)})(?=$|\ (?:from|for|von|für|de)\b)", _FLAGS
)
_MEETING = re.compile(rf"\b(?:{_MEETINGS})\b", _FLAGS)
_OTHER = re.compile(rf"\b(?:{_PERIODICALS})\b | ^(?:{_ALONE})$", _FLAGS)
# "Invoice A-17: Lee Ropes" and "Invoice from Lee 17" have a number, "Invoice from 3M" has none.
_OWN_NUMBER = re.compile(
    rf"""(?:\b(?:{_BILLS}|{_MEETINGS}|n[or°º]\.?|number):?\ \S*\d) | \#\d | \ (?:\S*\d)?\d\)?$""",
    _FLAGS,
)
_YEARS = re.compile(r"(?<![\w/-])(?:19|20)\d\d(?:/\d\d|[-/](?:19|20)\d\d)?(?![\w/-])")
_LONGEST, _START = 80, 30  # characters: in a longer title, only the start may name its genre


def is_recurring(title: str) -> bool:
    """Say whether a title, such as "Minutes of the board", needs a number or a date."""
    start = title if len(title) <= _LONGEST else title[:_START]
    if not re.search(r"\d", title):
        return names_genre(start)
    if not (_BILL.search(start) or _MEETING.search(start)):
        return False
    if dated := find_date(title, day_first=True):
        if _is_day(dated.date) and not _BILL.search(start):
            return False
        title = f"{title[: dated.start]}\n{title[dated.end :]}"
    return not _OWN_NUMBER.search(_YEARS.sub("\n", title))


def names_genre(text: str) -> bool:
    return any(genre.search(text) for genre in (_BILL, _MEETING, _OTHER))


def names_meeting(text: str) -> bool:
    return bool(_MEETING.search(text))


def distinct_title(title: str, date: str | None, name: str) -> str:
    """Add its date to a recurring title, and its name unless the day tells it from the others."""
    if not is_recurring(title):
        return title
    marks = [date] if date and "-" in date and date not in title else []
    if not _is_day(date) or _BILL.search(title):  # one day may bring several bills
        words, named = (re.findall(r"[^\W_]+", text.casefold()) for text in (title, name))
        if words[: len(named)] != named:
            marks = [*(mark for mark in marks if mark not in name), name]
    return f"{title} ({', '.join(marks)})" if marks else title


def _is_day(date: str | None) -> bool:
    return len(date or "") == len("2021-03-04")
