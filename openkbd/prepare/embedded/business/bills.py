"""Invoices, receipts and quotations."""

import re
from collections.abc import Container, Iterator

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.business.amounts import MONEY, count_amounts, find_total
from openkbd.prepare.embedded.business.parties import seller_and_buyer
from openkbd.prepare.embedded.business.rows import MOST_CHARS, Row, read_rows, values_of, words_of
from openkbd.prepare.embedded.business.wording import BILLS, composed, heading, party
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.evidence import as_description
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.text.dates import find_date, read_date

_NAMES = "|".join(sorted(BILLS, key=lambda name: -len(name)))
_KIND = rf"(?P<kind>(?i:{_NAMES}|\w{{3,30}}rechnung))"
_NUMBER_LABEL = r"(?i:s?-?(?:nummer|nr)| (?:number|no|nr|id|n[°º]))(?![a-z])"
_NUMBER = r"(?P<number>(?=[\w/.-]{0,20}\d)\w[\w/.-]{0,30}(?<=\w))"
# "Tax Invoice", "INVOICE #12" and "Rechnung Nr. 12 vom 3. Mai", but not "How to write an invoice".
_NAMING = re.compile(
    rf"(?:[A-Z][\w.&-]* ){{0,3}}{_KIND}(?:{_NUMBER_LABEL})?(?: ?\(.*?\))?"
    rf"(?:[.:#°º ]*(?:N[or]\.?:? )?(?<!\w){_NUMBER}|\W*$|/"
    r"| (?:from|von) (?P<seller>(?=[A-Z\d])\S+(?: (?![a-z]{4})\S+){0,5}$))"
)
_MENTION = re.compile(rf"\b{_KIND}(?:\b|s?(?i:datum))(?P<number>)(?P<seller>)")
_HYPHEN = re.compile(r"(?i)(?<=rechnungs)-|-(?=rechnung)")
_DATED = re.compile(r",? (?:dated|of|vom|von|du|del|van|[-–]) ")
_MOST_GOODS = 3
_GOODS_CHARS = 60
_MOST_SENTENCES = 60  # more make it a text about bills


def describe_bill(converted: Converted, document: Document, opening: list[Row]) -> str:
    namings = _namings(opening, is_letter=bool(document.letter))
    is_mail = "message-id" in converted.properties
    is_text = sum(s.is_whole for s in document.sentences) > _MOST_SENTENCES
    if not namings or is_mail or is_text or _is_ledger(opening):
        return ""
    kind = namings[0]["kind"].lower()
    language = BILLS.get(kind, "de")
    rows = _first_bill(read_rows(converted.markdown))
    number, date = _number_and_date(
        [n for n in namings if n["kind"].lower() == kind], rows, language
    )
    total = find_total(rows) if len(converted.markdown) <= MOST_CHARS else ""
    if not total and (document.letter or not (number or count_amounts(rows) > 2)):
        return ""
    if total and not MONEY.search(total):
        currencies = (text for text in values_of(opening, DOCUMENTS["currency"]) if len(text) < 4)
        total = f"{total} {next(currencies, '')}".rstrip()
    # An order goes the other way.
    seller, buyer = ("", "") if kind == "purchase order" else seller_and_buyer(converted, rows)
    seller = next((party(found["seller"]) for found in namings if found["seller"]), "") or seller
    name = f"{kind.replace('invoices', 'invoice').capitalize()} {number}".strip()
    goods = list(dict.fromkeys(_goods(rows)))
    matter = "; ".join(goods[:_MOST_GOODS]) + "…" * (len(goods) > _MOST_GOODS)
    date = date or converted.date or _labelled_date(opening, ("date", "datum"), language)
    return composed(heading(name, seller, buyer, date, language), matter, total)


def _namings(rows: list[Row], *, is_letter: bool) -> list[re.Match[str]]:
    """If its heading is odd or misread, a buyer and a label such as "Invoice date" will do."""
    texts = [_HYPHEN.sub("", text) for row in rows for text in (row.text, *row.cells)]
    found = filter(None, map(_NAMING.match, texts))
    namings = [naming for naming in found if naming["kind"][0].isupper() or naming.start("kind")]
    if namings or is_letter or not any(values_of(rows, DOCUMENTS["buyers"])):
        return namings
    labels = (text for text in texts if len(text.split()) < 7 and text[:1].isupper())
    return list(filter(None, map(_MENTION.match, labels)))


def _is_ledger(rows: list[Row]) -> bool:
    """A list of bills is one table, with a name for each column."""
    head, *body = [row for row in rows if row.kind != "Heading"] or rows
    is_table = len(body) > 1 and all(row.kind == "TableRow" for row in body)
    return is_table and len(set(head.cells)) > 2 and all(head.cells)


def _first_bill(rows: list[Row]) -> list[Row]:
    """A scan may hold several. One ends at a heading with another language or number."""
    languages, numbers = set(), set()
    for at, row in enumerate(rows):
        if row.kind == "Heading" and (naming := _NAMING.match(row.text)):
            languages.add(BILLS.get(naming["kind"].lower(), "de"))
            numbers.add(naming["number"])
            if (len(languages) > 1 or len(numbers - {None}) > 1) and count_amounts(rows[:at]):
                return [earlier for earlier in rows if earlier.page < row.page] or rows[:at]
    return rows


def _number_and_date(
    namings: list[re.Match[str]], rows: list[Row], language: str
) -> tuple[str, str | None]:
    """They stand beside its name or under labels, often further down than a header reaches."""
    numbers, dates = [], []
    for naming in namings:
        start, end = naming.span("number")
        found = find_date(naming.string, _day_first(language)) if naming["number"] else None
        is_date = found and found.start <= start and end < found.end
        numbers.append("" if is_date else naming["number"])
        if found and (is_date or _DATED.fullmatch(naming.string, end, found.start)):
            dates.append(found.date)
    numbers += filter(re.compile(_NUMBER).fullmatch, values_of(rows, DOCUMENTS["bill numbers"]))
    date = dates[0] if dates else _labelled_date(rows, DOCUMENTS["bill dates"], language)
    return next(filter(None, numbers), ""), date


def _labelled_date(rows: list[Row], labels: Container[str], language: str) -> str | None:
    dates = (read_date(text, _day_first(language)) for text in values_of(rows, labels))
    return next(filter(None, dates), None)


def _day_first(language: str) -> bool | None:
    return None if language == "en" else True


def _goods(rows: list[Row]) -> Iterator[str]:
    column: int | None = None
    for row in rows:
        names = [" ".join(words_of(cell)) for cell in row.cells]
        named = [at for at, name in enumerate(names) if name in DOCUMENTS["goods"]]
        if named and len(names) > 1:
            column = named[-1]  # an article's number comes before its name
        elif column is not None and column < len(row.cells) - 1:
            if DOCUMENTS["totals"].intersection(" ".join(names).replace("sub", "").split()):
                return
            if names[column] and any(map(str.isdigit, "".join(row.cells[column + 1 :]))):
                yield as_description(row.cells[column], _GOODS_CHARS)
        elif column is not None and row.kind != "TableRow":
            return
