"""What an XML or RTF file of the Office family says beside its bare words."""

import io
import zipfile

import pytest

from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert.office import slides
from openkbd.prepare.convert.office.reading import TRACKED
from openkbd.prepare.convert.office.sheets import UNCALCULATED
from tests.samples import (
    OFFICE,
    RELATIONSHIPS,
    archive,
    epub,
    office_package,
    open_document,
    png,
    relationships,
    word_document,
    word_paragraph,
    xlsx,
)

SAID = "10⁵ H₂O ~~40~~ 50 μg ☐"
WORD = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main"'
DRAWING = f'xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATIONSHIPS}"'
LETTER = (
    "Pay[^1] now.\n\nIn a box\n\n---\n\n**Page header:** Case 24/117\n\n"
    "[^1]: **Comment by Ann:** Why?\n"
)


def read(data):
    result = convert(data, "office")
    return result.markdown.strip(), *result.warnings


def extended(data, more):
    source = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: source.read(name) for name in source.namelist()}
    return archive(parts | {n: p(parts[n].decode()) if callable(p) else p for n, p in more.items()})


def runs(template, raised, lowered, struck, symbol, wingdings):
    looks = ("", raised, "", lowered, "", struck, "", symbol, "", wingdings)
    texts = ("10", "5", " H", "2", "O ", "40", " 50 ", "m", "g ", "\uf0a8")
    return "".join(map(template.format, looks, texts))


def run(content, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


def field(instruction, data=""):
    start = f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>'
    end = '<w:fldChar w:fldCharType="end"/>'
    return run(start) + run(f"<w:instrText>{instruction}</w:instrText>") + run(end)


def shape(content, top=0, holder=""):
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr/><p:nvPr>{holder}</p:nvPr></p:nvSpPr><p:spPr><a:xfrm>"
        f'<a:off x="0" y="{top}"/><a:ext cx="9" cy="1"/></a:xfrm></p:spPr><p:txBody><a:p>'
        + (content if content.startswith("<") else f"<a:r><a:t>{content}</a:t></a:r>")
        + "</a:p></p:txBody></p:sp>"
    )


def page(shapes, tag="p:sld"):
    spaces = f'xmlns:p="{OFFICE}/presentationml/2006/main" {DRAWING}'
    return f"<{tag} {spaces}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></{tag}>"


def pptx(*contents, parts=None):
    names = [f"s{number}.xml" for number in range(len(contents))]
    ids = "".join(f'<p:sldId r:id="r{number + 1}"/>' for number in range(len(names)))
    own = {f"ppt/{name}": page(shapes) for name, shapes in zip(names, contents, strict=True)}
    own["ppt/presentation.xml"] = page("", "p:presentation").replace(
        "<p:cSld>", f"<p:sldIdLst>{ids}</p:sldIdLst><p:cSld>"
    )
    own["ppt/_rels/presentation.xml.rels"] = relationships(*(("slide", name) for name in names))
    return office_package(
        "ppt/presentation.xml", "presentationml.presentation", own | (parts or {})
    )


def sheet(cells, after="", parts=None):
    def filled(xml):
        return f"{xml.partition('<sheetData>')[0]}<sheetData>{cells}</sheetData>{after}</worksheet>"

    return extended(xlsx({"Stock": []}), {"xl/worksheets/sheet1.xml": filled} | (parts or {}))


def test_every_format_keeps_the_look_that_has_meaning():
    fonts = ("Symbol", "Wingdings")
    word = runs(
        run('<w:t xml:space="preserve">{1}</w:t>', "{0}"),
        '<w:rStyle w:val="Up"/>',
        '<w:vertAlign w:val="subscript"/>',
        "<w:dstrike/>",
        *map('<w:rFonts w:ascii="{}"/>'.format, fonts),
    )
    up = '<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    drawn = runs(
        "<a:r><a:rPr {}</a:rPr><a:t>{}</a:t></a:r>",
        *('baseline="30000">', 'baseline="-8000">', 'strike="sngStrike">'),
        *('><a:latin typeface="Symbol"/>', '><a:sym typeface="Wingdings"/>'),
    ).replace("<a:rPr </a:rPr>", "")
    cell = runs(
        "<r><rPr>{}</rPr><t>{}</t></r>",
        *('<vertAlign val="superscript"/>', '<vertAlign val="subscript"/>', "<strike/>"),
        *map('<rFont val="{}"/>'.format, fonts),
    )
    properties = ['text-position="super 58%"', 'text-position="-33% 58%"']
    properties += ['text-line-through-type="single"', *map('font-name="{}"'.format, fonts)]
    styles = "".join(
        f'<style:style style:name="T{number}" style:family="text">'
        f"<style:text-properties style:{text}/></style:style>"
        for number, text in enumerate(properties)
    )
    spans = runs('<text:span text:style-name="T{}">{}</text:span>', *range(5))
    rich = runs("{{{} {}}}", r"\super", r"\dn6", r"\strike", r"\f1", r"\f2")
    rich = rich.replace("{ ", "{").replace("\uf0a8", r"\u-3928?")
    web = "<p>10<span class='up'>5</span> H<sub>2</sub>O <s>40</s> 50 μg ☐</p>"
    documents = [
        word_document(
            f"<w:p>{word}</w:p>", {"word/styles.xml": f"<w:styles {WORD}>{up}</w:styles>"}
        ),
        sheet(f'<row><c t="inlineStr"><is>{cell}</is></c></row>'),
        open_document("text", f"<text:p>{spans}</text:p>", styles),
        rb"{\rtf1{\fonttbl{\f1\fcharset2 Symbol;}{\f2 Wingdings;}}%b}" % rich.encode(),
        epub(web, ".up {vertical-align: super}"),
    ]
    assert list(map(read, documents)) == [(SAID,)] * len(documents)
    assert read(pptx(shape(drawn))) == (f"<!-- page 1 -->\n\n{SAID}",)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☒"),
        (field("FORMCHECKBOX", '<w:checkBox><w:default/><w:checked w:val="0"/></w:checkBox>'), "☐"),
        (
            field(
                "FORMDROPDOWN",
                '<w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/>'
                '<w:listEntry w:val="b"/></w:ddList>',
            ),
            "b",
        ),
        (field(r'SYMBOL 179 \f "Symbol"'), "≥"),
        (run('<w:sym w:font="Symbol" w:char="F06D"/>'), "μ"),
        (run("<w:noBreakHyphen/><w:t>3</w:t>", '<w:vertAlign w:val="superscript"/>'), "⁻³"),
        (
            run(
                f"<w:ruby><w:rt>{run('<w:t>b</w:t>')}</w:rt><w:rubyBase>{run('<w:t>a</w:t>')}</w:rubyBase></w:ruby>"
            ),
            "a(b)",
        ),
        (
            f'<w:sdt><w:sdtPr><w:checkbox><w:checked w:val="1"/></w:checkbox></w:sdtPr>'
            f"<w:sdtContent>{run('<w:t>x</w:t>')}</w:sdtContent></w:sdt>",
            "☒",
        ),
        (
            f'<m:oMath xmlns:m="{OFFICE}/officeDocument/2006/math">'
            "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num>"
            "<m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
            r"$\frac{1}{2}$",
        ),
    ],
)
def test_what_word_stores_outside_its_text(content, text):
    body = f"<w:p>{run('<w:t>Is </w:t>')}{content}</w:p>"
    assert read(word_document(body)) == (f"Is {text}",)


def test_the_fields_of_rtf():
    box = rb"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\ffres25\ffdefres1}}}{\fldrslt}}"
    sign = rb'{\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\fs20}}'
    assert read(rb"{\rtf1 %b 50 %bg}" % (box, sign)) == ("☒ 50 μg",)


def test_a_sign_that_is_not_known_is_no_letter():
    text, warning = read(
        word_document(
            "<w:p>" + run('<w:t>a</w:t><w:sym w:font="Webdings" w:char="F0C4"/>') + "</w:p>"
        )
    )
    assert (text, "could not be read" in warning) == ("a\ufffd", True)


def test_a_row_in_a_content_control_stays():
    row = "<w:tr><w:tc>{}</w:tc></w:tr>".format(word_paragraph("Rope"))
    body = f"<w:tbl><w:sdt><w:sdtContent>{row}</w:sdtContent></w:sdt></w:tbl>"
    assert read(word_document(body)) == ("Rope",)


def test_tracked_changes_are_accepted_with_a_warning():
    word = f'<w:del w:id="1">{run("<w:delText>40</w:delText>")}</w:del>{run("<w:t>30</w:t>")}'
    gone = "<text:tracked-changes><text:p>40</text:p></text:tracked-changes>"
    documents = [
        word_document(f"<w:p>{word}</w:p>"),
        open_document("text", f"{gone}<text:p>30</text:p>"),
        rb"{\rtf1{\deleted 40}{\revised 30}}",
    ]
    assert list(map(read, documents)) == [("30", TRACKED)] * 3


def test_a_letter_keeps_its_header_comments_and_boxes():
    box = f"<w:pict><w:txbxContent>{word_paragraph('In a box')}</w:txbxContent></w:pict>"
    mark = '<w:commentReference w:id="{}"/>'.format
    body = run(f"<w:t>Pay</w:t>{mark(1)}<w:t> now.</w:t>{box}") + run(mark(2), "<w:vanish/>")
    used = '<w:headerReference w:type="default" r:id="r1"/><w:footerReference r:id="r2"/>'
    used += '<w:headerReference w:type="first" r:id="r3"/>'
    note = '<w:comment w:id="{}" w:author="Ann">{}</w:comment>'.format
    notes = note(1, word_paragraph("Why?")) + note(2, word_paragraph("secret"))
    word = word_document(
        f"<w:p>{body}</w:p><w:sectPr>{used}</w:sectPr>",
        {
            "word/_rels/document.xml.rels": relationships(
                ("header", "h.xml"), ("footer", "f.xml"), ("header", "off.xml")
            ),
            "word/h.xml": f"<w:hdr {WORD}>{word_paragraph('Case 24/117') * 2}</w:hdr>",
            "word/f.xml": f"<w:ftr {WORD}>{word_paragraph('Page 1 of 2')}</w:ftr>",
            "word/off.xml": f"<w:hdr {WORD}>{word_paragraph('secret')}</w:hdr>",
            "word/comments.xml": f"<w:comments {WORD}>{notes}</w:comments>",
        },
    )
    text = open_document(
        "text",
        "<text:p>Pay<office:annotation><text:creator>Ann</text:creator><text:p>Why?</text:p>"
        "</office:annotation> now.<draw:rect><text:p>In a box</text:p></draw:rect></text:p>",
    )
    masters = "".join(
        f'<style:master-page style:name="{name}"><style:header><text:p>{header}</text:p>'
        "</style:header></style:master-page>"
        for name, header in (("Standard", "Case 24/117"), ("Unused", "secret"))
    )
    masters = f"<office:master-styles>{masters}</office:master-styles>"
    text = extended(
        text,
        {"styles.xml": lambda xml: xml.replace("<office:styles>", f"{masters}<office:styles>")},
    )
    rich = (
        rb"{\rtf1{\header Case 24/117\par}{\headerf secret}"
        rb"Pay{\*\atnauthor Ann}{\*\annotation Why?}"
        rb"{\shp{\*\shpinst{\shptxt\pard In a box\par}}{\shprslt In a box}} now.\par}"
    )
    assert [convert(data, "office").markdown for data in (word, text, rich)] == [LETTER] * 3


def test_slides_are_told_apart_and_read_from_the_top():
    footer = shape("Harbour", 9, '<p:ph type="ftr"/>')
    first = footer + shape("Last", 5) + shape("First", 2) + shape("Rope", 3, '<p:ph type="title"/>')
    parts = {
        "ppt/_rels/s0.xml.rels": relationships(
            ("notesSlide", "n.xml"), ("slideLayout", "l.xml"), ("comments", "c.xml")
        ),
        "ppt/n.xml": page(shape("Smile"), "p:notes"),
        "ppt/l.xml": page(shape("Draft") + shape("Click here", holder="<p:ph/>"), "p:sldLayout"),
        "ppt/c.xml": "<cmLst><cm><text>Why?</text></cm></cmLst>",
    }
    assert read(pptx(first, shape("End") + footer, parts=parts))[0].split("\n\n") == [
        *("<!-- page 1 -->", "## Rope", "First", "Last", "**Page footer:** Harbour"),
        *("**Comment:** Why?", "> **Speaker's notes:** Smile", "---", "<!-- page 2 -->", "End"),
        *("---", "**Slide master:** Draft"),
    ]


def test_open_slides_are_read_from_the_top():
    box = '<draw:circle draw:x="0cm" draw:y="{}"><text:p>{}</text:p></draw:circle>'.format
    body = f"<draw:page>{box('1in', 'Last')}{box('2cm', 'First')}</draw:page>"
    assert read(open_document("presentation", body)) == ("<!-- page 1 -->\n\nFirst\n\nLast",)


def test_a_deck_of_blank_slides_is_refused():
    with pytest.raises(ConversionError, match="no text"):
        read(pptx("", ""))


@pytest.mark.parametrize(("made", "order"), [("dcba", "acbd"), ("abcd", "abcd"), ("acbd", "acbd")])
def test_columns_are_read_whole_unless_they_were_made_as_rows(made, order):
    boxes = {"a": (0, 0, 4, 1), "b": (6, 0, 4, 1), "c": (0, 1, 4, 5), "d": (6, 1, 4, 5)}
    placed = [slides.Placed(name, boxes[name], False, name) for name in made]
    assert "".join(slides.in_reading_order(placed)) == order


def test_a_chart_keeps_each_value_with_its_label_and_smartart_its_outline():
    point = '<pt idx="{}"><v>{}</v></pt>'.format
    chart = (
        f"<chartSpace><title><v>Catch</v></title><ser><tx><v>Cod</v></tx><cat>{point(0, 'May')}"
        f"{point(1, 'June')}</cat><val><formatCode>0%</formatCode>{point(1, 0.07)}</val></ser>"
        "</chartSpace>"
    )
    node = '<pt modelId="{0}"><t><p><r><t>{0}</t></r></p></t></pt>'.format
    link = '<cxn srcId="{}" destId="{}" srcOrd="{}"/>'.format
    diagram = f'<model><pt modelId="0" type="doc"/>{node("c")}{node("b")}{node("a")}'
    diagram += f"{link(0, 'c', 1)}{link(0, 'a', 0)}{link('a', 'b', 0)}</model>"
    frames = '<p:graphicFrame><a:chart r:id="r1"/><a:relIds r:dm="r2"/></p:graphicFrame>'
    parts = {"ppt/c.xml": chart, "ppt/d.xml": diagram}
    parts["ppt/_rels/s0.xml.rels"] = relationships(("chart", "c.xml"), ("diagramData", "d.xml"))
    assert read(pptx(frames, parts=parts)) == (
        "<!-- page 1 -->\n\n**Chart:** Catch\n\n|  | Cod |\n| --- | --- |\n| May |  |\n"
        "| June | 7% |\n\n- a\n  - b\n- c",
    )


def test_a_formula_without_a_result_is_shown():
    book = sheet("<row><c><v>1</v></c><c><f>A1*2</f><v/></c><c><f>A1</f><v>1</v></c></row>")
    assert read(book) == ("| 1 | `=A1*2` | 1 |\n| --- | --- | --- |", UNCALCULATED)
    asks = {
        "xl/workbook.xml": lambda xml: xml.replace(
            "</sheets>", '</sheets><calcPr fullCalcOnLoad="1"/>'
        )
    }
    assert read(sheet("<row><c><f>NOW()</f><v>0</v></c></row>", parts=asks)) == (
        "`=NOW()`",
        UNCALCULATED,
    )
    cell = '<table:table-row><table:table-cell table:formula="of:=NOW()"/></table:table-row>'
    assert read(open_document("spreadsheet", f"<table:table>{cell}</table:table>")) == (
        "`=NOW()`",
        UNCALCULATED,
    )


def test_a_sheet_keeps_its_struck_cells_comments_drawings_and_header():
    space = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
    note = '<comment ref="{}" authorId="0"><text><t>{}</t></text></comment>'.format
    folded = f"<from><row>1</row></from><to><row>1</row></to>{shape('secret')}"
    parts = {
        "xl/styles.xml": f"<styleSheet {space}><fonts><font/><font><strike/></font></fonts>"
        '<cellXfs><xf/><xf fontId="1" numFmtId="2"/></cellXfs></styleSheet>',
        "xl/worksheets/_rels/sheet1.xml.rels": relationships(
            ("comments", "../c.xml"), ("drawing", "../d.xml")
        ),
        "xl/c.xml": f"<c><author>Ann</author>{note('A1', 'Ann: Why?')}{note('A2', 'secret')}</c>",
        "xl/d.xml": f'<d>{shape("In a box")}<a:blip r:embed="r1"/><a>{folded}</a></d>',
        "xl/_rels/d.xml.rels": relationships(("image", "p.png")),
        "xl/p.png": png(),
    }
    cells = '<row><c s="1"><v>40</v></c></row><row r="2" hidden="1"><c><v>9</v></c></row>'
    header = (
        '<headerFooter><oddHeader>&amp;L&amp;"Arial"Case 7&amp;R&amp;P</oddHeader></headerFooter>'
    )
    assert read(sheet(cells, header, parts))[0].split("\n\n") == [
        *("~~40.00~~[^1]", "In a box", "![](openkbd-image:img_001.png)", "---"),
        *("**Page header:** Case 7", "[^1]: **Comment by Ann:** Why?"),
    ]


def test_a_book_keeps_its_pictures_and_formulas_and_no_dead_link():
    body = '<p><a href="b.xhtml#x">See</a> <img src="../p.png"/> '
    body += "<math><msup><mi>x</mi><mn>2</mn></msup></math></p>"
    book = extended(epub(body), {"p.png": png()})
    assert read(book) == ("See ![](openkbd-image:img_001.png) $x^{2}$",)
    with pytest.raises(ConversionError, match="protected"):
        read(extended(book, {"META-INF/encryption.xml": '<e><c URI="text/a.xhtml"/></e>'}))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"{\b a}{\i b}{\b\i c} in{\b (side)}word", "**a**b***c*** in(side)word"),
        (r"({\b Note:}) {\b Note:}a un{\i like}ly", "(**Note:**) Note:a un*like*ly"),
        (r"was{\strike (40)}30 {\strike a}{\strike\b b}", "was ~~(40)~~ 30 ~~a**b**~~"),
        (r"__init__ a_b", r"\_\_init\_\_ a_b"),
        (r"{\mmath{\*\moMath{\mr x}}}5", "$x$ 5"),
    ],
)
def test_marks_stand_only_where_they_act(source, text):
    assert read(rb"{\rtf1 %b}" % source.encode()) == (text,)


def test_a_bullet_that_is_a_tick_box_stays_one():
    level = '<w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="\uf0a8"/>'
    level += '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr></w:lvl>'
    numbering = f'<w:numbering {WORD}><w:abstractNum w:abstractNumId="1">{level}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>'
    item = f'<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{run("<w:t>Oars</w:t>")}'
    style = '<text:list-style style:name="L"><text:list-level-style-bullet text:level="1" '
    style += 'text:bullet-char="☐"/></text:list-style>'
    listed = '<text:list text:style-name="L"><text:list-item><text:p>Oars</text:p></text:list-item>'
    rich = (
        rb"{\rtf1{\fonttbl{\f1 Wingdings;}}{\*\listtable{\list{\listlevel\levelnfc23\levelnfcn23"
        rb"{\leveltext\leveltemplateid7\'01\u-3928 ?;}{\levelnumbers;}\f1}\listid1}}"
        rb"{\*\listoverridetable{\listoverride\listid1\ls1}}%b}"
    )
    documents = [
        word_document(f"{item}</w:p>", {"word/numbering.xml": numbering}),
        open_document("text", f"{listed}</text:list>", style),
        rich % rb"{\listtext\u-3928?\tab}\pard\ls1 Oars\par",
    ]
    assert list(map(read, documents)) == [("- ☐ Oars",)] * 3
    assert read(rich % rb"{\listtext\intbl\f1\'a8\tab}\intbl\ls1 Oars\cell\row") == ("☐ Oars",)
    bullet = '<a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="¨"/></a:pPr>'
    assert read(pptx(shape(f"{bullet}<a:r><a:t>Oars</a:t></a:r>")))[0].endswith("\n- ☐ Oars")


def test_a_numbered_heading_is_no_item_of_a_list():
    style = '<text:list-style style:name="L"><text:list-level-style-number text:level="1" '
    style += 'style:num-format="I" style:num-suffix="."/></text:list-style>'
    body = '<text:list text:style-name="L"><text:list-item><text:h text:outline-level="2">Rope'
    body += "</text:h></text:list-item></text:list>"
    assert read(open_document("text", body, style)) == ("## I. Rope",)


@pytest.mark.parametrize(
    ("code", "shown"), [("0.0;[Red]0.0", "-5.0"), ("0;[Red]-0", "-5"), ("0;[Red](0)", "(5)")]
)
def test_a_number_that_is_only_red_keeps_its_minus(code, shown):
    styles = f'<styleSheet xmlns="{OFFICE}/spreadsheetml/2006/main"><numFmts>'
    styles += f'<numFmt numFmtId="170" formatCode="{code}"/></numFmts>'
    styles += '<cellXfs><xf/><xf numFmtId="170"/></cellXfs></styleSheet>'
    cell = '<table:table-cell office:value-type="float" office:value="-5">'
    cell += f"<text:p>{shown.replace('-5.', '5.')}</text:p></table:table-cell>"
    table = f"<table:table><table:table-row>{cell}</table:table-row></table:table>"
    book = sheet('<row><c s="1"><v>-5</v></c></row>', parts={"xl/styles.xml": styles})
    assert read(book) == read(open_document("spreadsheet", table)) == (shown,)
