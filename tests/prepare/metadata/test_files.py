"""A paper's first page, and the properties of files."""

import pytest

from openkbd.kb.stored import date_of
from openkbd.prepare.convert import convert
from tests.samples import pdf, word_document, word_paragraph
from tests.typesetting import at, block

BODY = ["We measured the tides of the north sea, and give a position on what this paper found."] * 6


def paper(*byline, info="", foot=""):
    page = at(72, 720, "Tides of the North Sea*", 18) + block(72, 690, byline, 11)
    page += at(72, 560, "Abstract", 12, "Other") + block(72, 540, BODY) + at(72, 90, foot or "1", 8)
    return convert(pdf([page], info=info), "pdf")


@pytest.mark.parametrize(
    "byline",
    [
        ["Ann B. Lee† and Bo van Ek‡", "†Leeds University, ‡Port Labs"],
        ["Position Paper", "ANN B. LEE, Senior Member, IEEE, AND Bo van Ek"],
        ["Ann B. Lee Bo van Ek", "TU Delft", "Santa Cruz, CA 95060"],
        ["Ann B. Lee and Bo van Ek", "Department of Tides, New Haven", "{ann,bo}@example.org"],
    ],
)
def test_a_paper_has_its_authors_without_marks_or_affiliations(byline):
    found = paper(*byline, info="/Title (paper.dvi) /Author (Cy Typist) /CreationDate (D:20090101)")
    assert (found.title, found.authors) == ("Tides of the North Sea", ("Ann B. Lee", "Bo van Ek"))
    assert date_of(found, b"a.pdf") is None


def test_a_paper_has_the_date_and_identifiers_that_it_states():
    found = paper("Ann Lee", foot="© 2019 The authors. https://doi.org/10.1234/tide.5.")
    assert (found.date, found.properties) == ("2019", {"doi": "10.1234/tide.5"})
    found = paper("Ann Lee", "Vol. 6, No. 10, October 2018", foot="arXiv:1810.01234v2 [cs.DC]")
    assert (found.date, found.properties) == ("2018-10", {"arxiv": "1810.01234"})


@pytest.mark.parametrize(
    ("author", "name", "expected"),
    [
        ("Lee, Ann", b"plan.docx", (("Ann Lee",), "2020-05-06")),
        ("Ann Lee", b"plan 2021-03-04.docx", (("Ann Lee",), "2021-03-04")),
        ("Microsoft Office User", b"plan.docx", ((), None)),
        ("alee", b"plan.docx", ((), None)),
    ],
)
def test_the_properties_of_a_template_are_not_believed(author, name, expected):
    core = (
        f'<p xmlns:dc="d" xmlns:dcterms="t"><dc:creator>{author}</dc:creator><keywords>sea; port'
        "</keywords><dcterms:created>2020-05-06T10:00:00Z</dcterms:created></p>"
    )
    found = convert(word_document(word_paragraph("Plan"), {"docProps/core.xml": core}), "office")
    assert (found.authors, date_of(found, name)) == expected
    assert found.tags == ("sea", "port")
