import io
import zipfile

import pytest

from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert.office import package
from tests.samples import WORD_PICTURE, archive, docx, png, word_document, word_paragraph, xlsx

BOOK = xlsx({"Stock": [["Item", "Count"], ["Rope", "4"]], "Notes": [["Order more"]]})


def office(data):
    return convert(data, "office")


def edited(data, part, old, new):
    source = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: source.read(name) for name in source.namelist()}
    return archive(parts | {part: parts[part].replace(old, new, 1)})


def test_an_image_stays_where_it_was():
    result = office(
        word_document(word_paragraph("Before") + WORD_PICTURE + word_paragraph("After"))
    )
    assert result.markdown == "Before\n\n![A dark square](openkbd-image:img_001.png)\n\nAfter\n"
    assert result.images == {"img_001.png": png()}


def test_an_image_that_cannot_be_shown_leaves_its_description_and_a_warning():
    result = office(word_document(WORD_PICTURE, {"word/media/image1.png": b"\1\0\0\0 EMF"}))
    assert (result.markdown, result.images, len(result.warnings)) == ("A dark square\n", {}, 1)


def test_text_that_looks_like_markup_stays_text():
    assert office(docx(["# [[a]] *b* <i> snake_case", "1. c"])).markdown == (
        "\\# \\[\\[a\\]\\] \\*b\\* \\<i> snake_case\n\n1\\. c\n"
    )


def test_runs_of_one_style_are_marked_once():
    bold = '<w:r><w:rPr><w:b/></w:rPr><w:t xml:space="preserve">{}</w:t></w:r>'
    body = f"<w:p>{bold.format('Har')}{bold.format('bour ')}<w:r><w:t>dues</w:t></w:r></w:p>"
    assert office(word_document(body)).markdown == "**Harbour** dues\n"


def test_rtf_keeps_its_code_page_and_footnotes():
    data = rb"{\rtf1\ansi\ansicpg1252 Caf\'e9{\super\chftn}{\footnote\pard By the quay.}\par}"
    assert office(data).markdown == "Café[^1]\n\n[^1]: By the quay.\n"


def test_an_epub_keeps_its_structure():
    chapter = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><body><h2>Knots</h2>'
        '<ol type="a"><li>Reef</li></ol><ol start="3"><li>Bowline</li></ol>'
        '<blockquote><p>See <a href="https://example.org/a">this</a>.</p></blockquote>'
        "<pre>tie()</pre></body></html>"
    )
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/>'
        "</rootfiles></container>",
        "book.opf": '<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>'
        '<dc:title>Ropework</dc:title></metadata><manifest><item id="a" href="a.xhtml"'
        ' media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine>'
        "</package>",
        "a.xhtml": chapter,
    }
    result = office(archive(book))
    assert result.title == "Ropework"
    assert result.markdown.replace("-  ", "- ").replace("3)", "3.") == (
        "# Ropework\n\n## Knots\n\n- a. Reef\n\n3. Bowline\n\n"
        "> See [this](https://example.org/a).\n\n```\ntie()\n```\n"
    )


def test_every_sheet_is_read():
    assert office(BOOK).markdown == (
        "## Stock\n\n| Item | Count |\n| --- | --- |\n| Rope | 4 |\n\n## Notes\n\nOrder more\n"
    )
    assert office(BOOK).warnings == ()


@pytest.mark.parametrize(
    ("part", "old", "new", "warning"),
    [
        ("xl/workbook.xml", b"visible", b"hidden", 'the hidden sheet "Stock" was left out'),
        ("xl/worksheets/sheet1.xml", b"<row>", b'<row hidden="1">', "hidden rows"),
        ("xl/worksheets/sheet1.xml", b"</row>", b"<", "sheet1.xml is damaged"),
    ],
)
def test_nothing_of_a_workbook_is_dropped_silently(part, old, new, warning):
    (given,) = office(edited(BOOK, part, old, new)).warnings
    assert warning in given


def test_xml_is_read_whatever_its_spelling():
    core = '<p xmlns:d="http://purl.org/dc/elements/1.1/"><d:title><![CDATA[A & B]]></d:title></p>'
    parts = archive({"docProps/core.xml": core.encode("utf-16")})
    assert package.Package(parts, pytest.fail).properties() == {"title": ("A & B",)}


def test_a_non_breaking_hyphen_stays():
    body = "<w:p><w:r><w:t>Berths 10</w:t><w:noBreakHyphen/><w:t>12</w:t></w:r></w:p>"
    assert office(word_document(body)).markdown == "Berths 10-12\n"


def test_a_web_page_exported_as_a_workbook_is_read():
    export = b"<table><tr><th>Item</th><th>Count</th></tr><tr><td>Rope</td><td>4</td></tr></table>"
    assert "| Rope | 4 |" in office(export).markdown


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (docx(["Cut short"])[:300], "damaged"),
        (docx([" "]), "no text"),
        (b"just some words", "not what the extension says"),
        (b"%PDF-1.4\n", "really a PDF"),
        (docx(["word " * 10_000]), "unpacks to over the limit"),
    ],
    ids=["cut", "blank", "text", "pdf", "expansion"],
)
def test_an_unreadable_document_is_refused_with_the_cause(data, cause, monkeypatch):
    monkeypatch.setattr(package, "MAX_EXPANDED_BYTES", 20_000)
    with pytest.raises(ConversionError, match=cause):
        office(data)
