"""Letters, invoices, minutes and notes, as people write them."""

import pytest

from openkbd.kb.stored import date_of
from openkbd.prepare.convert import convert, format_of
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.metadata.fields import MAX_VALUE_CHARS, MOST_PROPERTIES
from openkbd.text.genres import distinct_title

PROSE = "The north quay will be closed for repairs, and boats should use the south one until then."
SATZ = "Der Nordkai wird wegen der Reparatur gesperrt, und die Boote legen so lange im Süden an."

# By file name: the text, and then its title, date and authors.
DOCUMENTS = {
    "header.txt": (
        "TR: 12\nTitle: Tide gauges:\n  a survey\nAuthor: Ann Lee <ann@example.org>,\n"
        f"        Bo Ek, Jr. <bo@example.org>\nCreated: 29-Sep-2014\n\n{PROSE}",
        *("Tide gauges: a survey", "2014-09-29", "Ann Lee; Bo Ek, Jr."),
    ),
    "header.rst": (
        "TR: 12\nTitle: The ``tide`` of __main__\nAuthor: Ann Lee <ann@example.org>,\n"
        f"        Bo Ek\nSeen:\nCreated: 29-Sep-2014\n\nAbstract\n========\n\n{PROSE}",
        *("The tide of __main__", "2014-09-29", "Ann Lee; Bo Ek"),
    ),
    "fields.rst": (
        f"Gauges\n======\n\n:Author: Lee, Ann\n:Date: 4 March 2021\n\n{PROSE}",
        *("Gauges", "2021-03-04", "Ann Lee"),
    ),
    "bold.md": (
        f"# Minutes of the board\n\n**Date:** 4 March 2021  \n**Present:** Ann, Bo\n\n{PROSE}",
        *("Minutes of the board (2021-03-04)", "2021-03-04", ""),
    ),
    "table.md": (
        "# Protokoll\n\n| | |\n|---|---|\n| Datum | 4. März 2021 |\n| Protokollführung | Jan Roth |"
        f"\n\n{SATZ}",
        *("Protokoll (2021-03-04)", "2021-03-04", "Jan Roth"),
    ),
    "held.txt": (
        "Harbour Trust\n\nMINUTES\n\nMinutes of the meeting held on 4 March 2021 in the hall.",
        *("MINUTES (2021-03-04)", "2021-03-04", ""),
    ),
    "2021-03-04 board.md": (f"# Minutes\n\n{PROSE}", "Minutes (2021-03-04)", "2021-03-04", ""),
    "spring.md": (f"# Minutes\n\n{PROSE}", "Minutes (spring)", None, ""),
    "invoice.md": (
        "# Invoice\n\n- Invoice no.: 70412\n- Date: 03/04/2021\n- Due: 17/04/2021\n",
        *("Invoice 70412", "2021-04-03", ""),
    ),
    "letterhead.html": (
        "<h1>Lee Ropes Ltd</h1><table><tr><th>Invoice number<th>Date<th>Customer"
        "<tr><td>A-17<td>March 4, 2021<td>Harbour Trust</table>",
        *("Invoice A-17: Lee Ropes Ltd", "2021-03-04", ""),
    ),
    "rechnung.txt": (
        "Seilerei Roth\nKaistraße 1\n\nRECHNUNG\n\n"
        "Rechnungsnummer: 2021-15    Rechnungsdatum: 04.03.2021\nLieferdatum: 01.03.2021\n",
        *("RECHNUNG 2021-15", "2021-03-04", ""),
    ),
    "facture.txt": (
        "Facture n° 88\nDate de facture : 03/04/2021\n",
        *("Facture 88", "2021-04-03", ""),
    ),
    "letter.txt": (
        "Harbour Trust\n1 Quay Road\n\n4 March 2021\n\nDear Ms. Shaw,\n\nRe: Your mooring\n\n"
        f"{PROSE}\n\nYours sincerely,\n\nAnn Lee\nHarbour master",
        *("Your mooring", "2021-03-04", "Ann Lee"),
    ),
    "plain.txt": (
        f"Harbour Trust\n\nMarch 4, 2021\n\nMs Shaw\nLeeds\n\nDear Ms Shaw,\n{PROSE}",
        *("Harbour Trust (2021-03-04)", "2021-03-04", ""),
    ),
    "brief.txt": (
        "Hafenamt Kiel\n\nKiel, den 4. März 2021\n\nKündigung Ihres Liegeplatzes\n\n"
        f"Sehr geehrte Frau Roth,\n\n{SATZ}\n\nMit freundlichen Grüßen\nJan Roth",
        *("Kündigung Ihres Liegeplatzes", "2021-03-04", "Jan Roth"),
    ),
    "lettre.txt": (
        "Brest, le 03/04/2021\n\nObjet : Votre place au port\n\nMadame,\n\nLe quai sera fermé.",
        *("Votre place au port", "2021-04-03", ""),
    ),
    "carta.txt": (
        "Vigo, 4 de marzo de 2021\n\nAsunto: Su amarre\n\nEstimada señora:\n\nEl muelle se cierra.",
        *("Su amarre", "2021-03-04", ""),
    ),
    "memo.md": (
        f"# Memo\n\nTo: All staff\nFrom: Ann Lee\nDate: 2021-03-04\nSubject: The quay\n\n{PROSE}",
        *("The quay", "2021-03-04", "Ann Lee"),
    ),
    "mail.eml": (
        'From: "Lee, Ann" <ann@example.org>\nSubject: The quay\n'
        "Date: Thu, 4 Mar 2021 23:30:00 -0800\n\nDate: next Friday\nAuthor: nobody\n",
        *("The quay", "2021-03-04", "Ann Lee"),
    ),
    "post.md": (
        f"# Tides\n\n*By Ann Lee and Bo Ek · 4 March 2021*\n\n{PROSE}",
        *("Tides", "2021-03-04", "Ann Lee; Bo Ek"),
    ),
    "article.html": (
        '<title>Journal</title><meta name="citation_title" content="On tides">'
        '<meta name="citation_author" content="Lee, Ann"><meta name="citation_author" '
        f'content="Bo Ek"><meta name="citation_date" content="2021/03"><p>{PROSE}',
        *("On tides", "2021-03", "Ann Lee; Bo Ek"),
    ),
    "site.html": (
        '<title>Tides | Port News</title><meta property="og:site_name" content="Port News">'
        f'<meta name="author" content="admin"><p>{PROSE}',
        *("Tides", None, ""),
    ),
    "Shopping.md": (f"Buy rope\n\n## Later\n\n{PROSE}", "", None, ""),
    "Plans.md": (f"## Prices\n\n{PROSE}\n\n## Limits\n\n{PROSE}", "", None, ""),
    "ch1.md": (f"## Tides\n\n{PROSE}\n\n## Summary\n\n{PROSE}", "Tides", None, ""),
    "cells.md": (
        "| Lee Ropes<br>Leeds | Invoice<br>Invoice #: 77<br>Date: June 12, 2023 |\n|---|---|\n",
        *("Invoice 77", "2023-06-12", ""),
    ),
    "joined.txt": (
        "Hafenamt\n\n4.3.2021\n\nIhr Liegeplatz\n\nLiebe Frau Roth, der Kai wird leider gesperrt.",
        *("Ihr Liegeplatz", "2021-03-04", ""),
    ),
    "board.md": (
        f"# Harbour Board\n\nDate: 4 March 2021\nPresent: Ann, Bo\n\n{PROSE}",
        *("Harbour Board (2021-03-04)", "2021-03-04", ""),
    ),
    "hall.md": (
        f"# Minutes\n\nMeeting held on 4 March 2021 at the village hall\n\n{PROSE}",
        *("Minutes (2021-03-04)", "2021-03-04", ""),
    ),
    "trust.md": ("# Trust\n\nThe minutes of 3 May 2020 were read and signed.", "Trust", None, ""),
    "fair.md": ("# Fair\n\nThe weekly fair began on 3 May 1850 in the square.", "Fair", None, ""),
    "due.md": (f"# Rope\n\nInvoice due 3 May 2020\n\n{PROSE}", "Rope", None, ""),
    "fenced.md": (f"1. Run\n   ```sh\n   # get the tool\n   ```\n\n{PROSE}", "", None, ""),
    "indented.md": (f"Run this:\n\n    # get the tool\n    make\n\n{PROSE}", "", None, ""),
    "Class.md": (f"# Limits\n\nSubject: Mathematics\n\n{PROSE}", "Limits", None, ""),
    "story.md": (f"# Mill\n\n{PROSE * 3}\n\nDate: 4 March 2021", "Mill", None, ""),
}


def read(name, text):
    return convert(text.encode(), format_of(name))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_title_date_and_authors(name):
    text, *expected = DOCUMENTS[name]
    date = date_of(converted := read(name, text), name.encode())
    title = distinct_title(compile_digest(converted).title, date, name.partition(".")[0])
    assert [title, date, "; ".join(converted.authors)] == expected


@pytest.mark.parametrize(
    ("title", "date", "added"),
    [
        ("Invoice from 3M", "2021-03-04", " (2021-03-04, a)"),
        ("Quote for Lee Ropes", None, " (a)"),
        ("Rechnung vom 04.03.2021", "2021-03-04", " (2021-03-04, a)"),
        ("Minutes of the Harbour Board", None, " (a)"),
        ("Minutes of the Harbour Board", "2021-03", " (2021-03, a)"),
        ("Minutes of the Harbour Board 2020/21", "2021-03-04", " (2021-03-04)"),
        (f"Minutes of the {'very ' * 20}long board", "2021-03-04", " (2021-03-04)"),
        ("Minutes of 4 March 2021", "2021-03-04", ""),
        ("Rechnung Nr. 17 vom 04.03.2021", "2021-03-04", ""),
        ("Invoice from 3M 70412", "2021-03-04", ""),
        ("Soup in 20 minutes", "2021-03-04", ""),
        ("Annual report 2021", "2022-03-04", ""),
    ],
)
def test_a_title_that_others_may_share_gets_what_tells_it_from_them(title, date, added):
    assert distinct_title(title, date, "a") == title + added


@pytest.mark.parametrize("name", ["header.txt", "header.rst"])
def test_a_header_block_reads_as_a_list_and_its_first_field_stays_first(name):
    converted = read(name, DOCUMENTS[name][0].replace("Created", "Status: Final\nCreated"))
    assert list(converted.properties.items()) == [("tr", "12"), ("status", "Final")]
    header, rest = converted.markdown.split("\n\n", 1)
    assert all(line.startswith("- ") for line in header.split("\n"))
    assert ("Bo Ek" in header, rest.endswith(f"{PROSE}\n")) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "Ann: Is it high tide\nBo: Not yet\n",
        "| Type | Meaning |\n|---|---|\n| Spring | Large |\n",
        "| Date | Author |\n|---|---|\n| 2021-03-04 | Ann |\n| 2021-03-05 | Bo |\n",
        "- Date: 2021-03-04\n- Rain: some\n- Date: 2021-03-05\n- Rain: none\n",
        "```\nTitle: An example\nDate: 2021-03-04\n```\n\nText\n",
    ],
)
def test_dialogue_data_and_code_are_no_header(text):
    converted = read("a.md", text)
    assert (converted.markdown, converted.date, converted.properties) == (text, None, {})


def test_a_note_below_the_header_is_no_field():
    converted = read("a.md", "Status: Final\nSeen: twice\n\n**Note:** It moved.\n")
    assert converted.markdown == "- Status: Final\n- Seen: twice\n\n**Note:** It moved.\n"
    assert list(converted.properties) == ["status", "seen"]


def test_front_matter_and_inline_tags():
    converted = read(
        "a.md",
        "---\nAliases: [Ebb]\nauthors:\n- name: Ann Lee\n- '[[Bo Ek]]'\ntags: sea moon\n"
        "up: [[Sea]]\nboat: {Length: 7}\ndate: 01/02/2024\nempty:\n---\n"
        + "#Sea and #port/north, but not #12, #00ff7f, a#b, [x](#y) or `#code`.\n\n[z]: #z\n",
    )
    assert (converted.authors, converted.tags) == (
        ("Ann Lee", "Bo Ek"),
        ("sea", "moon", "port/north"),
    )
    others = {"aliases": ("Ebb",), "up": ("[[Sea]]",), "boat.length": "7", "date": "01/02/2024"}
    assert (converted.date, converted.properties) == ("2024", others)


def test_a_message_has_the_ids_of_its_thread():
    ids = "Message-ID: <c@x>\nIn-Reply-To: <b@x>\nReferences: <a@x>\n <b@x>\n\nYes."
    thread = {"message-id": "<c@x>", "in-reply-to": "<b@x>", "references": ("<a@x>", "<b@x>")}
    assert read("a.eml", ids).properties == thread


def test_properties_are_bounded():
    fields = "".join(f"key{number}: x\n" for number in range(500))
    properties = read("a.md", f"---\nlong: {'word ' * 5000}\n{fields}---\nText").properties
    assert len(properties) == MOST_PROPERTIES
    assert len(properties["long"]) <= MAX_VALUE_CHARS


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("Minutes of the meeting that the board held on 4 March 2021.", "2021-03-04"),
        ("Purchase order 12 of 4 March 2021", "2021-03-04"),
        ("Rechnung vom 04.03.2021", "2021-03-04"),
        ("Minutes of the previous meeting, held on 4 March 2021, follow below.", None),
        ("The minutes of 4 March 2021 were approved as they stood.", None),
        ("minutes of the board can be found in https://example.org/2021-03-04-minutes.md", None),
        ("Next meeting, 4 March 2021", None),
        ("Rechnung gemäß Bestellung vom 04.03.2021", None),
        ("Invoice for your order of 4 March 2021", None),
        ("Lieferdatum 04.03.2021", None),
    ],
)
def test_the_date_of_something_else_is_not_the_documents(line, date):
    assert read("a.md", f"# Harbour\n\n{line}\n\n{PROSE}").date == date


@pytest.mark.parametrize(
    ("name", "content", "is_kept"),
    [
        ('name="description"', "Which quay boats should use during the repairs", True),
        ('property="og:description"', "Which quay boats should use during the repairs", True),
        ('name="citation_abstract"', "We explain why the north quay closed for repairs.", True),
        ('name="description"', "Your leading source of shipping news and weather", False),
        ('name="description"', "quay, boats, repairs, north, south", False),
        ('name="description"', "Works at the quay", False),
    ],
)
def test_a_web_page_describes_itself_unless_that_is_junk(name, content, is_kept):
    page = read(
        "a.html", f'<title>Works at the quay</title><meta {name} content="{content}">{PROSE}'
    )
    assert page.properties == ({"description": content} if is_kept else {})
    assert compile_digest(page).description.endswith(content if is_kept else PROSE)
