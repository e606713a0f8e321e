"""Invoices, letters, e-mails and minutes: who, what, when and how much."""

import pytest

from openkbd.prepare.convert import convert
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.embedded.business.amounts import find_total
from openkbd.prepare.embedded.business.rows import read_rows


def digest_of(text, format="text"):
    return compile_digest(convert(text.encode(), format))


INVOICE = """Keel & Sons Ltd
4 Quay Road, Hull

# INVOICE

Invoice No: 2024-017
Date: 4 March 2024

Bill to:
Marsh Ferries

| Description | Qty | Total |
|---|---|---|
| Hull survey | 1 | £900.00 |
| Anodes | 4 | £100.00 |
| Subtotal | | £1,000.00 |
| VAT 20% | | £200.00 |
| **Total** | | **£1,200.00** |

A fee of £40.00 is added to late payments.
"""
RECHNUNG = """Werft Nord GmbH · Kai 3 · 24103 Kiel

Fähren Süd AG
Ufer 9

Kiel, 4. März 2024

Rechnung Nr. R-88

Sehr geehrte Damen und Herren,

wir berechnen Ihnen die folgenden Leistungen.

Pos.   Bezeichnung        Preis
1      Anstrich           1.000,00 €

Summe netto               1.000,00 €
zzgl. 19 % MwSt.            190,00 €
Gesamtbetrag              1.190,00 €

Mit freundlichen Grüßen
Eva Roth
"""
LETTER = """Harbour Lettings Ltd
2 Dock Street

4 March 2024

Dear Ms Okafor,

I hope you are well. Thank you for your call. Your rent will rise from £900 to £950 a month on
1 May. Please do not hesitate to ring us.

Yours sincerely,

Tom Reed
Our office is closed on public holidays.
"""
BRIEF = """Eva Roth
Kai 3

Kiel, 4. März 2024

Sehr geehrter Herr Lang,

hiermit kündige ich den Liegeplatz zum 30. Juni. Bitte erstatten Sie mir die Kaution von 300 €.

Mit freundlichen Grüßen
Eva Roth
"""
MINUTES = """# Minutes of the Harbour Board

Date: 4 March 2024
Present: Ann Lee (chair), Bo Ek, Cy Day

## 1. Apologies

None were received.

## 2. Dredging

The board agreed to spend £12,000 on dredging.

## 3. Berth fees

Fees stay as they are.

## 4. Any other business
"""
PROTOKOLL = """Protokoll der Vorstandssitzung

Datum: 4. März 2024
Anwesend: Eva Roth, Jan Lang

TOP 1: Begrüßung

TOP 2: Neuer Steg

Der Steg wird im Mai gebaut, wenn das Wetter es erlaubt.

TOP 3: Sommerfest
"""
MAIL = """From: Ann Lee <ann@example.org>
To: Bo Ek <bo@example.org>
Date: Mon, 4 Mar 2024 10:00:00 +0000
Subject: {}

{}
"""
REPLY = """Hi Bo,
the crane will be repaired on Friday morning.

  Cy> Nobody can unload the boats without it.

Thanks,
Ann
Our harbour is the friendliest on the coast.

On Sunday, Bo Ek wrote:
> The crane has been broken for a week now.
"""
OUTLOOK = """The crane will be repaired on Friday morning.

-----Original Message-----
From: Bo Ek
Sent: Sunday
Subject: Crane

The crane has been broken for a week now.
"""


@pytest.mark.parametrize(
    ("text", "description"),
    [
        (
            INVOICE,
            "Invoice 2024-017 from Keel & Sons Ltd to Marsh Ferries, 2024-03-04:"
            " Hull survey; Anodes. Total £1,200.00.",
        ),
        (
            RECHNUNG,
            "Rechnung R-88 von Werft Nord GmbH an Fähren Süd AG, 2024-03-04: Anstrich."
            " Gesamtbetrag 1.190,00 €.",
        ),
        (
            LETTER,
            "Letter from Tom Reed (Harbour Lettings Ltd) to Ms Okafor, 2024-03-04:"
            " Your rent will rise from £900 to £950 a month on 1 May.",
        ),
        (
            BRIEF,
            "Brief von Eva Roth an Herrn Lang, 2024-03-04: Hiermit kündige ich den Liegeplatz zum"
            " 30. Juni. Bitte erstatten Sie mir die Kaution von 300 €.",
        ),
        (
            MINUTES,
            "Minutes of the Harbour Board, 2024-03-04: Dredging;"
            " Berth fees. The board agreed to spend £12,000 on dredging.",
        ),
        (
            PROTOKOLL,
            "Protokoll der Vorstandssitzung, 2024-03-04: Neuer Steg; Sommerfest.",
        ),
    ],
    ids=["invoice", "Rechnung", "letter", "Brief", "minutes", "Protokoll"],
)
def test_who_what_when_and_how_much(text, description):
    assert digest_of(text, "markdown").description == description


@pytest.mark.parametrize("body", [REPLY, OUTLOOK], ids=["quoted", "appended"])
def test_a_mail_says_only_what_its_sender_wrote(body):
    result = digest_of(MAIL.format("Re: Crane", body), "mail")
    point = "The crane will be repaired on Friday morning."
    assert result.description == f"E-mail from Ann Lee to Bo Ek, 2024-03-04: Re: Crane. {point}"
    assert [quote.text for quote in result.summary] == [point]


def test_what_is_forwarded_is_the_message():
    result = digest_of(MAIL.format("Fwd: Crane", OUTLOOK.partition("\n")[2]), "mail")
    assert result.description.endswith("Fwd: Crane. The crane has been broken for a week now.")


@pytest.mark.parametrize(
    ("lines", "total"),
    [
        ("Net total $100.00\nTotal VAT $20.00\nTotal incl. VAT $120.00", "Total incl. VAT $120.00"),
        ("Total $100.00\nTax $20.00\nAmount due $120.00", "Amount due $120.00"),
        ("Total $90.00\nPaid $40.00\nBalance due $50.00", "Total $90.00, Balance due $50.00"),
        ("Tax $1.00\nTotal $9.00\nArrears $50.00\nDue $59.00", "Total $9.00, Due $59.00"),
        ("Total $90.00\nBalance due $0.00\nPay by 21.05.24", "Total $90.00"),
        ("Subtotal 100.00 VAT 20.00 Total 120.00", "Total 120.00"),
        ("Total:\n\nCHF 1'250.50", "Total CHF 1'250.50"),
        ("Total HT 1 000,00 €\nTotal TTC 1 200,00 €", "Total TTC 1 200,00 €"),
        ("Gesamtbetrag -119,00 €", "Gesamtbetrag -119,00 €"),
        ("|Total|100.00|20.00|120.00|\n|-|-|-|-|", "Total 120.00"),
        ("|Total|EUR|120.00|\n|-|-|-|", "Total EUR 120.00"),
        ("|Summe|100,00|19,00|\n|-|-|-|", ""),
        ("Total $100.00\nTax $20.00\nYour card was charged $120.00", ""),
        ("Total $50.00\nParts $100.00\nTotal $100.00", ""),
        ("Total discount $5.00\nTotal hours 7.50\nTotal excl. VAT $80.00", ""),
        ("Subtotal:\nTax:\nTotal:\n$100.00\n$20.00\n$120.00", ""),
    ],
)
def test_the_total_is_right_or_missing(lines, total):
    assert find_total(read_rows(lines)) == total


def test_an_amount_is_never_cut_short():
    for length in range(12, 30):
        body = f"The {'very ' * length}old pier will cost £1.2 million to mend before the winter."
        description = digest_of(MAIL.format("Pier", body), "mail").description
        assert len(description) <= 200
        assert "£1.2 million" in description


@pytest.mark.parametrize(
    "rest",
    [
        "# How to write an invoice\n\n{}\n\nTotal: £5.00",
        "# Five minutes with a pilot\n\n{}",
        "# On letters\n\n{}\n\nDear Sir,\n\nThe boat has sunk.\n\nYours faithfully,\nA. Lee",
    ],
)
def test_a_text_about_such_documents_is_none_of_them(rest):
    opening = "Most people learn the craft by copying an old example."
    assert digest_of(rest.format(opening), "markdown").description.endswith(opening)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Rechnung Nr. 7 vom 05.03.2024", "Rechnung 7, 2024-03-05."),
        ("Beitragsrechnung 5. März 2024", "Beitragsrechnung, 2024-03-05."),
    ],
)
def test_a_bill_has_the_date_beside_its_name_and_its_stated_currency(name, start):
    text = f"# {name}\n\nWährung: EUR\n\nBestellung vom 01.02.2024\n\nBruttosumme 59,50"
    assert digest_of(text, "markdown").description == f"{start} Bruttosumme 59,50 EUR."


def test_minutes_may_list_their_people_and_number_their_items():
    text = (
        "# Board meeting\n\n## Present\n\n- Ann Lee\n- Bo Ek\n\nAgenda\n\n1. Dues\n   - up\n2. Pier"
    )
    assert digest_of(text, "markdown").description == "Board meeting: Dues; Pier."


@pytest.mark.parametrize(
    ("head", "parties"),
    [
        ("Marsh Ferries Ltd\n1 Quay", ""),
        ("Customer: 2\nKeel Ltd\nwww.keel.example", " from Keel Ltd"),
        ("Marsh Ferries\n\nKeel Yard\nwww.keel-yard.example", " from Keel Yard"),
        ("Keel Yard\n4 Quay Road\n\nBill to: Bo Ek", " from Keel Yard to Bo Ek"),
        ("Bill to:\nBo Ek\n4 Quay Road", " to Bo Ek"),
        ("Seller\nGLN 4000001\nKeel Ltd\n\nCustomer: KD20041", " from Keel Ltd"),
        ("Buyer:\nNo: 4\nMarsh Ltd\n\nSeller:\nNo: 5\nKeel Ltd", " from Keel Ltd to Marsh Ltd"),
    ],
)
def test_a_reader_is_not_taken_for_the_sender(head, parties):
    text = f"```\n{head}\n\nInvoice      R-7\n```\n\nWe thank you for the order.\n\nTotal $5.00"
    assert digest_of(text, "markdown").description == f"Invoice R-7{parties}. Total $5.00."


def test_attendees_and_an_agenda_make_minutes():
    text = (
        "# Pier group\n\nNext meeting in May\n\n## Attendees\n\n* Ann Lee\n* Bo Ek\n\n"
        "## Agenda\n\n* Dues\n  * up\n* Paint\n\n## Notes\n\n* Ann: It peels."
    )
    description = "Pier group, meeting: Dues; Paint."
    assert digest_of(text, "markdown").description == description


def test_a_bill_with_no_clear_total_still_says_what_it_is():
    text = "# Facture\n\nDate : 28/11/2022\n\nPapier 4,00 €\n\nEncre 9,00 €\n\nPort 2,00 €"
    assert digest_of(text, "markdown").description == "Facture, 2022-11-28."


@pytest.mark.parametrize("between", ["", "<!-- page 2 -->\nBill to: Bo Ek\n\n"])
def test_a_second_bill_in_the_file_lends_the_first_nothing(between):
    text = f"# Invoice 7\n\nRope $5.00\n\n{between}# Invoice 8\n\nPaint $9.00\n\nTotal $9.00"
    assert digest_of(text, "markdown").description == "Invoice 7."


def test_a_bill_may_name_its_sender_in_its_heading():
    text = "Invoice from Keel Ropes\n\n4 March 2024\n\nRope £5.00\nTotal £5.00"
    assert digest_of(text).description == "Invoice from Keel Ropes, 2024-03-04. Total £5.00."


def test_the_mark_of_a_reply_is_no_term():
    digest = digest_of("From: a@example.org\nSubject: Re: Rope order\n\nWe need more rope.", "mail")
    assert digest.title == "Re: Rope order"
    assert "Re" not in [term.name for term in (*digest.concepts, *digest.entities)]


@pytest.mark.parametrize(
    ("head", "start"),
    [
        ("# I N V O I C E\n\nIssue date 2024-03-04", "Invoice to Bo Ek"),
        ("# lNV0lCE\n\nInvoice date: 4 March 2024", "Invoice to Bo Ek"),
        ("```\nREGHNUNG\n```\n\nRechnungsdatum: 4.3.2024", "Rechnung an Bo Ek"),
        ("```\nRECHNUNGS-KORREKTUR\nBeleg-Datum    : 4.3.2024\n```", "Rechnungskorrektur an Bo Ek"),
    ],
)
def test_a_bill_is_known_though_its_heading_is_spaced_out_or_misread(head, start):
    text = f"{head}\n\nCustomer: Bo Ek\n\nTotal $5.00"
    assert digest_of(text, "markdown").description == f"{start}, 2024-03-04. Total $5.00."


def test_a_list_of_bills_is_no_bill():
    text = "Invoice,Customer,Amount\n101,Bo Ek,5.00\n102,Cy Day,7.00\n103,Ann Lee,9.00\n"
    assert digest_of(text, "csv").description.startswith("A table with the columns Invoice")
