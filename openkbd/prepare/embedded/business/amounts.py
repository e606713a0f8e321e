"""Sums of money, and which of them is a bill's total. In doubt, none is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.prepare.embedded.business.rows import Row, filled, words_of
from openkbd.prepare.embedded.words import DOCUMENTS

_CURRENCY = (
    r"(?:(?:US|CA?|AU?|NZ|HK|S|R)?\$|[€£¥₹]"
    r"|(?<![A-Za-z])(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|INR|JPY|CNY|SEK|NOK|DKK|PLN|CZK|Rs\.?|kr\.?|zł"
    r"|[Ee]uros?|dollars|pounds)(?![A-Za-z]))"
)
_NUMBER = r"(?>\d{1,3}(?: \d{3})+(?:[.,]\d\d)?(?!\d)|\d+(?:[.,'’]\d+)*)(?:[.,][-–]{1,2})?"
_SCALE = r"(?: ?(?:million|billion|Mio\.?|Millionen|Mrd\.?|bn|[kKmM])(?!\w))?"
MONEY = re.compile(
    rf"[-−]?(?:{_CURRENCY} ?[-−]?{_NUMBER}{_SCALE}"
    rf"|(?<![\w.,]){_NUMBER}{_SCALE} ?{_CURRENCY}(?! ?\d))"
)
# Without a currency it takes two decimals, and no digit before it that might be part of it.
_BARE = r"\d{1,3}(?: \d{3})+,\d\d|\d+(?:(?:,\d\d)*[.,'’]\d{3})*[.,]\d\d"
_AMOUNT = re.compile(
    rf"(?:{MONEY.pattern}|[-−]?(?<![\w.,'’])(?<!\d )(?:{_BARE})(?![\d.,]*\d| ?%))(?:-(?!\S)| CR\b)?"
)
_CENTS = re.compile(r"[.,](\d\d?)(?![\d.,]*\d)")
_INCLUDING = frozenset(("incl", "including", "inc", "inclusive", "inkl", "inklusive"))
_TOTALS, _FINAL, _DUES = (DOCUMENTS[name] for name in ("totals", "final totals", "dues"))
_TAXES = DOCUMENTS["taxes"]
_KNOWN = _TOTALS | _FINAL | _DUES | DOCUMENTS["beside totals"]
_QUALIFIERS = _INCLUDING | {"grand", "gross", "invoice", "factuur", "facture"}


class _Figure(NamedTuple):
    label: str
    amount: str
    cents: int

    def __str__(self) -> str:
        return f"{self.label} {self.amount}"


def find_total(rows: list[Row]) -> str:
    """Return the total with its own label, and what is still due if that differs."""
    figures = list(_figures(rows))
    ranks = [_rank(figure.label) for figure in figures]
    final, plain, dues = (
        [at for at, rank in enumerate(ranks) if rank == wanted and figures[at].cents]
        for wanted in ("final", "plain", "due")
    )
    total = _last_total(figures, final or plain, is_final=bool(final))
    due = figures[dues[0]] if len({figures[at].cents for at in dues}) == 1 else None
    if total and due and total.cents == due.cents:
        return str(max(total, due, key=_has_currency))
    # A plain total is only the net one if tax is added between it and what is due.
    between = figures[plain[-1] : dues[-1]] if plain and dues and not final else []
    if total and due and not (due.cents > total.cents and any(map(_is_tax, between))):
        return f"{total}, {due}"
    return str(due or total or "")


def count_amounts(rows: list[Row]) -> int:
    return sum(len(_AMOUNT.findall(row.text)) for row in rows)


def _last_total(figures: list[_Figure], places: list[int], *, is_final: bool) -> _Figure | None:
    if not places:
        return None
    at = places[-1]
    total, others = figures[at], {figures[n].cents for n in places} - {figures[at].cents}
    follows_tax = at > 0 and _is_tax(figures[at - 1])
    if others and not (total.cents == sum(others) or (follows_tax and total.cents > max(others))):
        return None  # each may be the total of one part
    larger = [later for later in figures[at + 1 : at + 4] if later.cents > total.cents]
    if larger and not is_final and not (follows_tax and _rank(larger[-1].label) == "due"):
        return None  # tax or postage was added to it
    same = [figures[n] for n in places if figures[n].cents == total.cents]
    return max(same, key=_has_currency)


def _is_tax(figure: _Figure) -> bool:
    return not _TAXES.isdisjoint(words_of(figure.label))


def _has_currency(figure: _Figure) -> bool:
    return bool(MONEY.search(figure.amount))


def _rank(label: str) -> str:
    """A label with a word that is not known here, as "Total discount" has, is no total's."""
    words = words_of(label.lower().replace("net à payer", "à payer"))
    included = next((at for at, word in enumerate(words) if word in _INCLUDING), len(words))
    if not _KNOWN.issuperset(words[:included]):
        return ""
    if not (_KNOWN | _TAXES).issuperset(words[included:]):
        return ""
    is_total = not _TOTALS.isdisjoint(words[:included]) or "amount" in words[:included]
    if not _DUES.isdisjoint(words):
        return "due"
    if not _FINAL.isdisjoint(words) and (is_total or (_FINAL - _QUALIFIERS).intersection(words)):
        return "final"
    return "" if _TOTALS.isdisjoint(words) or "paid" in words else "plain"


def _figures(rows: list[Row]) -> Iterator[_Figure]:
    for at, row in enumerate(rows):
        text = "|".join(filled(row.cells))
        text = re.sub(rf"\|({_CURRENCY})(?:\|(?=[-\d])|$)", _joined, text)
        groups: list[tuple[str, list[str]]] = []
        end = 0
        for amount in _AMOUNT.finditer(text):
            label = text[end : amount.start()].strip("|:. ").rpartition("|")[2].strip(":. ")
            if words_of(label) or not groups:
                groups.append((label or _label_above(rows, at), []))
            groups[-1][1].append(amount[0])
            end = amount.end()
        for label, amounts in groups:
            # Of net, tax and gross in one row, the last is the sum of the others.
            *others, last = map(_cents, amounts)
            is_sure = not others or last == sum(others[-2:]) or set(others) == {last}
            yield _Figure(label if is_sure else "", amounts[-1], last)


def _joined(currency: re.Match[str]) -> str:
    """A currency in a cell of its own goes with the number beside it."""
    return f"|{currency[1]} " if currency[0].endswith("|") else f" {currency[1]}"


def _label_above(rows: list[Row], at: int) -> str:
    """Labels may also stand in one column and amounts in the next, so only a lone one counts."""
    before, label, own, after = (
        rows[n].text if 0 <= n < len(rows) else "" for n in range(at - 2, at + 2)
    )
    is_lone = _AMOUNT.fullmatch(own) and not _AMOUNT.fullmatch(after) and not before.endswith(":")
    return label.strip(":. ") if is_lone and not _AMOUNT.search(label) else ""


def _cents(amount: str) -> int:
    digits = re.sub(r"\D", "", amount)[:20]
    return int(digits) * int(10 ** (2 - len(cents[1]) if (cents := _CENTS.search(amount)) else 2))
