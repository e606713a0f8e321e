import io
import struct
import zipfile

import pytest

from openkbd.prepare.convert import ConversionError, convert, package
from openkbd.prepare.convert.omissions import omissions
from tests.samples import WORD_PICTURE, archive, docx, png, word_document, word_paragraph, xlsx

BOOK = xlsx({"Stock": [["Item", "Count"], ["Rope", "4"]], "Notes": [["Order more"]]})


def office(data):
    return convert(data, "office")


def left_out(data):
    return list(omissions(package.Package(data)))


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
    assert result.markdown == (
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


def test_a_hidden_sheet_of_an_old_workbook_is_named():
    records = b"\x85\0\x0c\0\0\0\0\0\0\0\4\0Seen" + b"\x85\0\x0d\0\0\0\0\0\1\0\5\0Costs"
    assert left_out(records) == ['the hidden sheet "Costs" was left out']


@pytest.mark.parametrize(
    ("record", "what"),
    [
        (b"\x09\x08\x10\0\0\x06\x20\0", "charts"),
        (struct.pack("<HH12xH", 0x208, 16, 0x120), "hidden rows or columns"),
        (struct.pack("<HH12xH", 0x208, 16, 0x140), None),
        (struct.pack("<HH8xH", 0x7D, 12, 3), "hidden rows or columns"),
        (struct.pack("<HH8xH", 0x7D, 12, 2), None),
    ],
)
def test_what_an_old_workbook_loses_is_named(record, what):
    start = b"\x09\x08\x10\0\0\x06\x05\0"
    assert left_out(start + record) == [f"{what} were left out"] * bool(what)


def test_what_a_binary_workbook_hides_is_named():
    def sheet(state, name):
        body = struct.pack("<III", state, 1, 2) + "r1".encode("utf-16-le")
        body += struct.pack("<I", len(name)) + name.encode("utf-16-le")
        return b"\x9c\x01" + bytes([len(body)]) + body

    long_record, hidden_row = b"\x06\x80\x01" + b"\xff" * 128, b"\0\x0c" + bytes(11) + b"\x10"
    parts = {
        "xl/workbook.bin": sheet(0, "Seen") + sheet(2, "Coûts"),
        "xl/worksheets/sheet1.bin": long_record + hidden_row,
    }
    assert left_out(archive(parts)) == [
        'the hidden sheet "Coûts" was left out',
        "hidden rows or columns were left out",
    ]


def test_charts_and_pictures_of_a_workbook_are_not_dropped_silently():
    source = zipfile.ZipFile(io.BytesIO(BOOK))
    parts = {name: source.read(name) for name in source.namelist()}
    parts |= {"xl/charts/chart1.xml": "<chartSpace/>", "xl/media/image1.png": png()}
    assert office(archive(parts)).warnings == ("charts were left out", "pictures were left out")


def test_an_open_workbook_names_what_it_loses():
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet><table:table>"
        "<table:table-row><table:table-cell>"
        "<office:annotation><text:p>Why?</text:p></office:annotation><text:p>Rope</text:p>"
        "</table:table-cell></table:table-row>"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": content,
        "META-INF/manifest.xml": '<entry media-type="application/vnd.oasis.opendocument.chart"/>',
    }
    result = office(archive(parts))
    assert "Rope" in result.markdown
    assert result.warnings == ("charts were left out", "comments were left out")


def test_xml_is_read_whatever_its_spelling():
    core = '<p xmlns:d="http://purl.org/dc/elements/1.1/"><d:title><![CDATA[A & B]]></d:title></p>'
    book = '<b><!-- <sheet name="Old" state="hidden"/> --><sheet state="hidden" name="&#233;"/></b>'
    parts = archive({"docProps/core.xml": core.encode("utf-16"), "xl/workbook.xml": book})
    assert package.Package(parts).title() == "A & B"
    assert left_out(parts) == ['the hidden sheet "é" was left out']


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
