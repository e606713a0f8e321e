"""Kinds of document that come in series, so that many share a heading."""

import re

# Those that are known by a number.
NUMBERED = """invoice receipt order quote quotation estimate statement bill contract policy ticket
    rechnung quittung angebot auftrag bestellung lieferschein gutschrift mahnung vertrag
    facture devis reçu commande factura recibo pedido presupuesto fattura factuur fatura""".split()  # noqa: SIM905
_ANYWHERE = r"""invoice | minutes | agenda | newsletter | stand-?up | payslip | timesheet
    | (?:dai|week|month|quarter|year)ly | (?:status|progress|annual|incident)\ (?:report|update)
    | meeting(?=\ notes|$) | (?:credit|delivery)\ note | purchase\ order | bank\ statement
    | rechnung | (?:sitzungs|ergebnis|besprechungs)?protokoll | tagesordnung | niederschrift
    | \w*sitzung | (?:wochen|monats|jahres)bericht | kontoauszug
    | facture | procès-verbal | compte[-\ ]rendu | ordre\ du\ jour | réunion
    | factura | acta | reunión | fattura | verbale | factuur | notulen | fatura"""
_ALONE = "memo|memorandum|letter|report|notice|notes|brief|bericht|vermerk|lettre|rapport|informe"
_RECURRING = re.compile(
    rf"\b(?:{_ANYWHERE})\b | ^(?:{_ALONE}|{'|'.join(NUMBERED)})$", re.VERBOSE | re.IGNORECASE
)
_LONGEST = 80  # characters: a longer title says enough


def is_recurring(title: str) -> bool:
    """Say whether a title, such as "Minutes of the board", needs a number or a date."""
    return len(title) <= _LONGEST and not re.search(r"\d", title) and names_genre(title)


def names_genre(text: str) -> bool:
    return bool(_RECURRING.search(text))


def distinct_title(title: str, date: str | None, name: str) -> str:
    """Add the date to a recurring title, or the document's name if no month is known."""
    if not is_recurring(title):
        return title
    if date and "-" in date:
        return f"{title} ({date})"
    is_repeated = re.sub(r"[\W_]", "", name.casefold()) in re.sub(r"[\W_]", "", title.casefold())
    return title if is_repeated else f"{title} ({name})"
