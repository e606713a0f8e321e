"""What a document hides is left out, with a warning."""

import io
import struct
import zipfile
from email.message import EmailMessage

import pytest

from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert.office.reading import TRACKED
from tests.harness import tree, write
from tests.samples import (
    OFFICE,
    RELATIONSHIPS,
    archive,
    compound_file,
    epub,
    office_package,
    open_document,
    relationships,
    word_document,
    word_paragraph,
    xlsx,
)

TEXT, CELLS = "hidden text was left out", "hidden rows or columns were left out"
SECRET_URL = "https://example.org/secret"
WORD = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main"'


def read(data, format="office"):
    result = convert(data, format)
    return " ".join(result.markdown.split()), *result.warnings


def links(*urls):
    listed = relationships(*(("hyperlink", url) for url in urls))
    return listed.replace('"/>', '" TargetMode="External"/>')


def style(name, family, properties, parent=""):
    inherits = f' style:parent-style-name="{parent}"' * bool(parent)
    attributes = f'style:name="{name}" style:family="{family}"{inherits}'
    return f"<style:style {attributes}>{properties}</style:style>"


def odt(body):
    hides = '<style:text-properties text:display="none"/>'
    shows = '<style:text-properties text:display="true"/>'
    styles = style("T1", "text", hides) + style("T2", "text", shows)
    styles += style("P1", "paragraph", "", parent="Draft")
    return open_document("text", body, styles, style("Draft", "paragraph", hides))


@pytest.mark.parametrize(
    "body",
    [
        '<text:p>Open <text:span text:style-name="T1">secret </text:span>end</text:p>',
        '<text:p>Open</text:p><text:p text:style-name="P1">secret</text:p><text:p>end</text:p>',
        '<text:p text:style-name="P1">secret<text:span text:style-name="T2">Open end</text:span>'
        "secret</text:p>",
        '<text:p>Open <text:hidden-text text:condition="1">secret</text:hidden-text>end</text:p>',
        '<text:p>Open end</text:p><text:p><text:hidden-paragraph text:is-hidden="true"/>'
        "secret</text:p>",
        '<text:section text:display="none"><text:p>secret</text:p></text:section>'
        "<text:p>Open end</text:p>",
        '<text:section text:display="condition" text:condition="1"><text:p>secret</text:p>'
        "</text:section><text:p>Open end</text:p>",
        f'<text:p>Open <text:a xlink:href="{SECRET_URL}"><text:span text:style-name="T1">secret'
        "</text:span></text:a>end</text:p>",
        '<text:p>Open <text:span text:style-name="T1"><text:note text:id="n"><text:note-body>'
        "<text:p>secret</text:p></text:note-body></text:note></text:span>end</text:p>",
    ],
    ids=[
        "span",
        "style",
        "shown span",
        "field",
        "paragraph",
        "section",
        "condition",
        "link",
        "note",
    ],
)
def test_an_open_text(body):
    assert read(odt(body)) == ("Open end", TEXT)


def test_a_condition_that_does_not_hold_hides_nothing():
    body = '<text:p><text:hidden-paragraph text:is-hidden="false"/>Open end</text:p>'
    assert read(odt(body)) == ("Open end",)


def test_an_open_workbook():
    def row(*cells, visibility="visible"):
        written = "".join(
            f"<table:table-cell><text:p>{c}</text:p></table:table-cell>" for c in cells
        )
        return f'<table:table-row table:visibility="{visibility}">{written}</table:table-row>'

    link = f'<text:a xlink:href="{SECRET_URL}">secret</text:a>'
    body = (
        '<table:table table:name="Stock"><table:table-column/><table:table-column-group>'
        '<table:table-column table:visibility="collapse" table:number-columns-repeated="2"/>'
        "</table:table-column-group><table:table-column/>"
        + row("Item", "secret", "secret", "Count")
        + row(link, visibility="collapse")
        + row("secret", visibility="filter")
        + row("Rope", "secret", link, "4")
        + '</table:table><table:table table:name="Pay" table:style-name="ta">'
        + f"{row(link)}</table:table>"
    )
    hides = style("ta", "table", '<style:table-properties table:display="false"/>')
    assert read(open_document("spreadsheet", body, hides)) == (
        "| Item | Count | | --- | --- | | Rope | 4 |",
        'the hidden sheet "Pay" was left out',
        CELLS,
    )


def test_open_slides():
    frame = "<draw:frame {}><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>".format
    body = (
        f"""<draw:page>{frame("", "Open")}{frame('draw:display="none"', "secret")}</draw:page>"""
        f'<draw:page draw:style-name="dp">{frame("", "secret")}'
        f"<presentation:notes>{frame('', 'secret')}</presentation:notes></draw:page>"
    )
    hides = '<style:drawing-page-properties presentation:visibility="hidden"/>'
    assert read(open_document("presentation", body, style("dp", "drawing-page", hides))) == (
        "<!-- page 1 --> Open",
        "the hidden slide 2 was left out",
        "hidden shapes were left out",
    )


def run(properties, content="<w:t>secret</w:t>"):
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


@pytest.mark.parametrize(
    "hidden",
    [
        f"<w:p>{run('<w:vanish/>')}</w:p>",
        "<w:p>" + run('<w:rStyle w:val="Child"/>') + "</w:p>",
        f'<w:p><w:pPr><w:pStyle w:val="Child"/></w:pPr>{run("")}</w:p>',
        f'<w:p><w:hyperlink r:id="r1">{run("<w:vanish/>")}</w:hyperlink></w:p>',
        "<w:p>" + run("<w:vanish/>", '<w:footnoteReference w:id="2"/>') + "</w:p>",
        f"<w:tbl><w:tr><w:trPr><w:hidden/></w:trPr><w:tc><w:p>{run('')}</w:p></w:tc></w:tr></w:tbl>",
    ],
    ids=["run", "character style", "paragraph style", "link", "note", "row"],
)
def test_a_word_document(hidden):
    parts = {
        "word/_rels/document.xml.rels": links(SECRET_URL),
        "word/styles.xml": f'<w:styles {WORD}><w:style w:styleId="Draft"><w:rPr><w:vanish/></w:rPr>'
        '</w:style><w:style w:styleId="Child"><w:basedOn w:val="Draft"/></w:style></w:styles>',
    }
    if "footnote" in hidden:
        note = f'<w:footnote w:id="2">{word_paragraph("secret")}</w:footnote>'
        parts["word/footnotes.xml"] = f"<w:footnotes {WORD}>{note}</w:footnotes>"
    shown = run('<w:rStyle w:val="Draft"/><w:vanish w:val="0"/>', "<w:t>end</w:t>")
    body = f"{word_paragraph('Open')}{hidden}<w:p>{shown}</w:p>"
    assert read(word_document(body, parts)) == ("Open end", TEXT)


def test_a_document_that_hides_everything_is_refused_with_that_cause():
    with pytest.raises(ConversionError, match=TEXT):
        read(word_document(f"<w:p>{run('<w:vanish/>')}</w:p>"))


def test_powerpoint_slides():
    spaces = f'xmlns:p="{OFFICE}/presentationml/2006/main"'
    spaces += f' xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATIONSHIPS}"'

    def shape(text, hidden=0):
        return (
            f'<p:sp><p:nvSpPr><p:cNvPr id="2" name="" hidden="{hidden}"/></p:nvSpPr>'
            f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
        )

    def slide(shapes, show=1, tag="p:sld"):
        return (
            f'<{tag} {spaces} show="{show}"><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></{tag}>'
        )

    parts = {
        "ppt/presentation.xml": f'<p:presentation {spaces}><p:sldIdLst><p:sldId id="1" r:id="r2"/>'
        '<p:sldId id="2" r:id="r1"/></p:sldIdLst></p:presentation>',
        "ppt/_rels/presentation.xml.rels": relationships(
            ("slide", "slides/a.xml"), ("slide", "slides/b.xml")
        ),
        "ppt/slides/a.xml": slide(shape("secret"), show=0),
        "ppt/slides/_rels/a.xml.rels": relationships(
            ("notesSlide", "../notes.xml"), ("hyperlink", SECRET_URL)
        ),
        "ppt/notes.xml": slide(shape("secret"), tag="p:notes"),
        "ppt/slides/b.xml": slide(shape("Open") + shape("secret", hidden=1)),
    }
    deck = office_package("ppt/presentation.xml", "presentationml.presentation", parts)
    assert read(deck) == (
        "<!-- page 1 --> Open",
        "hidden shapes were left out",
        "the hidden slide 2 was left out",
    )


def test_the_links_of_hidden_cells_and_sheets():
    book = xlsx({"Stock": [["Open"], ["secret"]], "Pay": [["secret"]]}, hidden=["Pay"])
    source = zipfile.ZipFile(io.BytesIO(book))
    parts = {name: source.read(name).decode() for name in source.namelist()}
    link = f'<hyperlink xmlns:r="{RELATIONSHIPS}" ref="A{{0}}" r:id="r{{0}}"/>'.format
    parts["xl/worksheets/sheet1.xml"] = (
        parts["xl/worksheets/sheet1.xml"]
        .replace("</row><row>", '</row><row hidden="1">')
        .replace("</sheetData>", f"</sheetData><hyperlinks>{link(1)}{link(2)}</hyperlinks>")
    )
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = links("https://example.org/a", SECRET_URL)
    parts["xl/worksheets/_rels/sheet2.xml.rels"] = links(SECRET_URL)
    assert read(archive(parts))[0] == "[Open](https://example.org/a)"


@pytest.mark.parametrize(
    "body",
    [
        rb"Open {\v secr\'e9t \u1078?\tab}end",
        rb"Open \v secret\v0 end",
        rb"Open \v secret\plain end",
        rb"{\v secret {\v0 Open end} secret}",
        rb"{\stylesheet{\s1\v Draft;}{\s2\sbasedon1 Child;}}Open\par{\s2 secret\par}end",
        rb"Open {\v\chftn{\footnote\pard\plain secret}}end",
        rb"Open {\v{\pict\pngblip\bin2 }}}secret}end",
    ],
)
def test_rtf(body):
    assert read(rb"{\rtf1\ansi " + body + rb"\par}") == ("Open end", TEXT)


def test_an_index_entry_is_no_cause_for_a_warning():
    assert read(rb"{\rtf1\ansi Open {\xe\v rope}end\par}") == ("Open end",)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize(
    ("formatting", "warning"), [(b"\x3c\x08\x01", TEXT), (b"\x00\x08\x01", TRACKED)]
)
def test_a_word_97_document(encoding, formatting, warning):
    text, start, width = "Open secret end\r", 1024, len("a".encode(encoding))
    edges = (start + width * position for position in (0, 5, 12, len(text)))
    page = struct.pack("<4I3B", *edges, 0, 100, 0).ljust(200, b"\0") + b"\3" + formatting
    place = start if width == 2 else 2 * start | 1 << 30
    pieces = struct.pack("<BI2IHIH", 2, 16, 0, len(text), 0, place, 0)
    pages = struct.pack("<3I", start, start + width * len(text), 3)
    header = bytearray(start)
    struct.pack_into("<HH6xH", header, 0, 0xA5EC, 0xC1, 0x200)
    struct.pack_into("<I", header, 0x4C, len(text))
    struct.pack_into("<2I", header, 0x1A2, 0, len(pieces))
    struct.pack_into("<2I", header, 0xFA, len(pieces), len(pages))
    main = header + text.encode(encoding).ljust(512, b"\0") + page.ljust(511, b"\0") + b"\3"
    assert read(compound_file({"WordDocument": main, "1Table": pieces + pages})) == (
        "Open end",
        warning,
    )


@pytest.mark.parametrize(
    "hidden",
    [
        "<p hidden>secret",
        '<div style="DISPLAY : none !important">secret</div>',
        '<div style="visibility:hidden">secret</div>',
        '<div style="opacity:0">secret</div>',
        '<div style="font-size:0px">secret</div>',
        '<div style="max-height:0;overflow:hidden">secret</div>',
        '<style>.a b, q {display:none} b {display:inline}</style><p class="a"><b>secret</b>',
        '<style>@media screen {#a {display:none}}</style><p id="a">secret',
        "<table><tr hidden><td>secret<td>secret</table>",
    ],
)
def test_a_page_and_an_email(hidden):
    page, message = f"<p>Open</p>{hidden}<p>end", EmailMessage()
    message.set_content(page, subtype="html")
    assert read(page.encode(), "html") == read(bytes(message), "mail") == ("Open end", TEXT)


@pytest.mark.parametrize(
    "page",
    [
        "<style>@media print {p {display:none}}</style><p>Open end",
        "<style>p {display:none} @media (min-width:9em) {p {display:block}}</style><p>Open end",
        '<style>p {display:none}</style><p style="display:block">Open end',
        "<style>body {display:none} p::after, p:what {display:none}</style><p>Open end",
        "<style>br {display:none}</style><p>Open<br>end",
        '<script></script><p style="opacity:0">Open end',
        '<div style="font-size:0"><p style="font-size:12px">Open end</div>',
        '<div style="height:0;padding-bottom:50%;overflow:hidden">Open end</div>',
        "<nav><p hidden>Menu</p></nav><div hidden/><p>Open end",
    ],
)
def test_what_a_browser_shows_stays_with_no_warning(page):
    assert read(page.encode(), "html") == ("Open end",)


def test_a_book():
    body = '<p>Open</p><p hidden="">secret</p><div class="a"><p>secret</p></div><p>end &amp;</p>'
    assert read(epub(body, ".a > p {visibility:hidden}")) == ("Open end &", TEXT)


def test_the_command_warns_and_publishes_none_of_it(kb, docs):
    body = '<text:p>Rope is dear. <text:span text:style-name="T1">A secret.</text:span></text:p>'
    report = kb.json("add", write(docs, {"a.odt": odt(body)}))
    assert report["documents"][0]["warnings"] == [TEXT]
    assert "Rope is dear." in kb.page("sources/a")
    assert not any(b"secret" in (data or b"") for data in tree(kb.wiki).values())
