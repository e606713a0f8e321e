import pytest

from openkbd.prepare.convert import convert
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.survey import survey
from tests.harness import note


def survey_of(text):
    converted = convert(text.encode(), "markdown")
    return survey(converted, compile_digest(converted), b"mills.md")


def test_a_note():
    found = survey_of(note(0))
    assert (found.title, found.timestamp) == ("Notes on tidal power", None)
    assert found.entities == ("Harbour Institute",)
    assert {"tidalpower", "harborinstitute"} <= set(found.terms)
    assert found.embedding["tidal"] > found.embedding["harbor"]


def test_headings_and_links_to_files_are_read_outside_code():
    found = survey_of(
        "Mills\n=====\n\n"
        'See [weirs](weirs.md#top "Weirs"), [[Salt pans|pans]], [this](<a b.md>) and [that][1].\n'
        "Not `[code](code.md)`, ![a picture](p.png), [the web](https://example.org) or [it](#it).\n"
        "````\n```\n# a comment [x](x.md)\n````\n"
        "## Sluices ##\n\n[1]: ../that.html\n[^note]: Aside.\n"
    )
    assert found.headings == ("Mills", "Sluices")
    assert found.links == ("note:Salt pans", "path:../that.html", "path:a b.md", "path:weirs.md")


@pytest.mark.parametrize(
    ("text", "timestamp"),
    [
        ("---\ndate: 2021-03-04\n---\nMinutes.", "2021-03-04"),
        ("# Minutes\n\n**Date:** 2021-03-04\n", "2021-03-04"),
        ("# Minutes\n\n2021-13-04\n", None),
        ("The mill closed on 1921-03-04.", None),
    ],
)
def test_only_a_date_that_the_document_gives_itself_counts(text, timestamp):
    assert survey_of(text).timestamp == timestamp
