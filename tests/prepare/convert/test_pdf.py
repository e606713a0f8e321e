"""A PDF as a file, and what its words say."""

import pytest
from PIL import Image

from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert import pdf as reader
from openkbd.prepare.convert.pdf.glyphs import by_shape
from openkbd.prepare.convert.pdf.model import Box
from tests.samples import encrypted_pdf, pdf, pdf_text, text_pdf
from tests.typesetting import at, line_up, mapped_font, read, rule, standard_font


def test_every_page_is_marked():
    assert convert(text_pdf(["The café opens.", "", "It closes."]), "pdf").markdown == (
        "<!-- page 1 -->\nThe café opens.\n\n<!-- page 2 -->\n\n<!-- page 3 -->\nIt closes.\n"
    )


def test_a_page_is_not_lost_for_repeating_the_others():
    assert convert(text_pdf(["The same line."] * 6), "pdf").markdown.count("The same line.") == 6


def test_junk_before_the_header_changes_nothing():
    data = text_pdf(["The tide turns."])
    assert convert(b"\xef\xbb\xbf\n" + data, "pdf") == convert(data, "pdf")


def test_text_that_looks_like_a_page_mark_stays_text():
    assert "\\<!-- page 9" in convert(text_pdf(["<!-- page 9 -->"]), "pdf").markdown


@pytest.mark.parametrize(("title", "believed"), [("Tide Tables", "Tide Tables"), ("untitled", "")])
def test_a_title_in_metadata_is_believed_if_the_text_agrees(title, believed):
    data = pdf([pdf_text("TIDE TABLES")], info=f"/Title ({title})")
    assert convert(data, "pdf").title == believed


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encrypted_pdf(), "needs a password"),
        (text_pdf(["Cut short."])[:200], "damaged"),
        (b"<html>Please sign in</html>", "not a PDF"),
        (text_pdf([""]), "no text"),
        (text_pdf(["A page."] * 3), "3 pages, over the limit of 2"),
    ],
    ids=["locked", "cut", "other", "blank", "long"],
)
def test_an_unreadable_pdf_is_refused_for_good(data, cause, monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    with pytest.raises(ConversionError, match=cause) as refusal:
        convert(data, "pdf")
    assert not refusal.value.passing


def test_text_that_looks_like_markup_stays_text():
    assert read(at(72, 700, "2*3*4 #tag [[note]] <b>")) == r"2\*3\*4 \#tag \[\[note\]\] \<b>"
    assert read(at(72, 700, "# of boats: 4")) == r"\# of boats: 4"


def test_raised_and_lowered_text_stays_apart_from_its_number():
    drawing = line_up(
        "About 10", ("5", 4), " cells, 480", ("3", 4), " in H", ("2", -2), "O on the 4", ("th", 4)
    )
    assert read(drawing) == "About 10⁵ cells, 480³ in H₂O on the 4<sup>th</sup>"


@pytest.mark.parametrize(
    ("font", "code", "meant"),
    [
        (standard_font("Symbol"), "m", "µμ"),
        (mapped_font("SymbolMT", {"m": "\uf06d"}), "m", "μ"),
        (mapped_font("ABCDEF+OpenSymbol", {"m": "m"}), "m", "μ"),
        (mapped_font("Wingdings-Regular", {"x": "\uf0fe"}), "x", "☑"),
        (mapped_font("Serif", {"x": "\ufb01"}), "x", ["fi"]),
    ],
    ids=["standard", "private", "disguised", "tick", "ligature"],
)
def test_a_symbol_reads_as_it_looks(font, code, meant):
    text = read(
        f"BT 72 700 Td /Font 10 Tf (50 ) Tj /Other 10 Tf ({code}) Tj /Font 10 Tf (g) Tj ET",
        other=font,
    )
    assert text in [f"50 {sign}g" for sign in meant]


def test_a_glyph_without_a_name_is_not_passed_off_as_a_digit():
    font = mapped_font("Dingbats", {"7": "\uf037"})
    result = convert(pdf([at(72, 700, "Call") + at(95, 700, "7", font="Other")], other=font), "pdf")
    assert "Call \ufffd" in result.markdown
    assert result.warnings[0].startswith("fonts on page 1 do not name some characters")


def test_a_publishers_minus_is_not_passed_off_as_a_two():
    drawing = at(72, 700, "Down") + at(100, 700, "2", font="Other") + at(105.5, 700, "54.6%")
    assert read(drawing, other=mapped_font("AdvP4C4E74", {"2": "2"})) == "Down \ufffd54.6%"


def test_a_symbol_that_is_a_picture_leaves_a_sign():
    drawing = at(72, 700, "It goes to node") + "q 5 0 0 8 143 700 cm /Picture Do Q "
    assert read(drawing + at(152, 700, "and back")) == "It goes to node \ufffd and back"


def test_an_accent_joins_the_letter_under_it():
    assert read("BT /Font 10 Tf 72 700 Td [(G) -110 <a8> 443 (odel)] TJ ET") == "Gödel"


def test_arabic_is_in_reading_order_with_its_ligatures():
    font = mapped_font("Naskh", {"a": "م", "b": "لا", "c": "س", "d": "ع", "e": "ا"})
    drawing = (
        at(72, 700, "2024") + at(100, 700, "aed", font="Other") + at(125, 700, "abc", font="Other")
    )
    assert read(drawing, other=font) == "سلام عام 2024"


def test_struck_text_is_marked_and_underlined_text_is_not():
    words = at(72, 700, "Pay") + at(92, 700, "200") + at(112, 700, "150 now")
    assert read(words + rule(92, 703, 17) + rule(112, 698.5, 37)) == "Pay ~~200~~ 150 now"
    strike = "/Annots [<< /Subtype /StrikeOut /Rect [91 697 110 710] >>]"
    assert read(words, page=strike) == "Pay ~~200~~ 150 now"


def test_a_line_that_is_painted_over_strikes_nothing():
    hidden = rule(92, 703, 17) + "1 g 60 660 200 80 re f 0 g "
    assert read(hidden + at(72, 700, "Pay") + at(92, 700, "200")) == "Pay 200"


def test_a_bar_is_a_fraction_only_between_its_own_terms():
    third = at(92, 704, "1", 7) + at(92, 696, "3", 7) + rule(92, 702.5, 4)
    assert read(at(72, 700, "Add") + third + at(99, 700, "cup")) == "Add 1/3 cup"
    above, mean = at(72, 712, "the bound holds for every one of the samples"), at(72, 700, "x")
    text = read(above + mean + rule(72, 706.5, 5) + at(80, 700, "is their mean"))
    assert text == "the bound holds for every one of the samples x\u0305 is their mean"


def test_a_fraction_that_cannot_be_put_on_one_line_is_named():
    terms = at(95, 707, "54") + at(97, 693, "9") + at(97, 680, "3")
    drawing = at(72, 700, "x =") + terms + rule(90, 702.5, 30)
    assert convert(pdf([drawing]), "pdf").warnings[0].startswith("formulas on page 1 ")


def test_text_with_a_shadow_is_read_once():
    assert (
        read(
            at(72.4, 699.6, "Total 1100") + at(200, 600, "Paid") + at(72, 700, "Total 1100")
        ).count("1100")
        == 1
    )


@pytest.mark.parametrize("catalog", ["", "/AcroForm << /Fields [] >>"])
def test_a_forms_fields_stand_by_their_labels(catalog):
    fields = [
        "/FT /Btn /T (a) /V /Yes /AS /Yes /Rect [72 698 82 708]",
        "/FT /Btn /T (b) /V /Off /AS /Off /Rect [72 678 82 688]",
        "/FT /Tx /T (c) /V (Ada Lee) /Rect [110 656 250 670]",
        "/FT /Tx /T (d) /V (Unseen) /F 2 /Rect [300 656 400 670]",
    ]
    annotations = "".join(f"<< /Subtype /Widget {field} >>" for field in fields)
    labels = at(90, 700, "Projector") + at(90, 680, "Kitchen") + at(72, 660, "Name:")
    text = read(labels, page=f"/Annots [{annotations}]", catalog=catalog)
    assert text == "☒ Projector\n\n☐ Kitchen\n\nName: Ada Lee"


def test_printed_boxes_show_their_ticks():
    boxes = "72 699 9 9 re S 72 679 9 9 re S 73 704 m 76 701 l 80 707 l S "
    assert read(boxes + at(90, 700, "Ladders") + at(90, 680, "Baskets")) == "☒ Ladders\n\n☐ Baskets"


def test_what_readers_added_is_kept_or_named():
    added = (
        "<< /Subtype /Text /T (Ada) /Contents (Leave a *gap*.) /Rect [300 700 320 720] >>"
        "<< /Subtype /FreeText /Contents (Paid 4 May) /Rect [72 500 200 520] >>"
        "<< /Subtype /Ink /Rect [72 300 200 320] >>"
    )
    result = convert(pdf([pdf_text("The fence plan.")], page=f"/Annots [{added}]"), "pdf")
    assert result.markdown.endswith(
        "plan.\n\n> Note by Ada: Leave a \\*gap\\*.\n\n> Note: Paid 4 May\n"
    )
    assert result.warnings == ("stamps or drawings that were added to page 1 were left out",)


def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line():
    text = "A deep-water port is one in which a ship finds a deep-\nwater berth in the har-\nbour."
    assert "a deep-water berth in the harbour" in convert(text_pdf([text]), "pdf").markdown


def test_a_range_keeps_its_hyphen_at_the_end_of_a_line():
    text = "The harbour was dredged to its present depth in the years 1961-\n1964, and not since."
    assert "1961-1964" in read(pdf_text(text))


@pytest.mark.parametrize(
    ("end", "start", "meant"),
    [
        ("Ein-", "und Ausfahrt", "Ein- und Ausfahrt"),
        ("--dry-", "run", "--dry-run"),
        ("e-", "mail", "e-mail"),
        ("ada@deep-", "sea.example", "ada@deep-sea.example"),
    ],
)
def test_a_hyphen_that_means_something_stays_at_the_end_of_a_line(end, start, meant):
    text = f"The harbour was dredged to its present depth for {end}\n{start} and not since."
    assert meant in read(pdf_text(text))


def test_a_text_that_is_not_hyphenated_keeps_its_hyphens():
    text = "The harbour master has asked each of the tenants to re-\nsign the lease. "
    assert "re-sign" in read(pdf_text(text + "The tide comes in twice each day. " * 40))


@pytest.mark.parametrize(
    "shown",
    [
        "(the dis) Tj 29.46 0 Td 3 Tc [(kd) 300 (r) 300 (i) 300 (v) 300 (e)] TJ",
        "(the disk) Tj 36.3 0 Td (drive) Tj",
    ],
    ids=["letter spacing", "crowded"],
)
def test_words_are_apart_wherever_they_look_so(shown):
    assert read(f"BT /Font 10 Tf 72 700 Td {shown} ET") == "the disk drive"


def glyph_font(name, glyphs):
    widths = f"/FirstChar 0 /LastChar 255 /Widths [{'550 ' * 256}]"
    encoding = f"/Encoding << /Differences [46 /period {glyphs}] >>"
    return f"/Subtype /Type1 /BaseFont /{name} {widths} {encoding}", ""


def test_a_glyph_that_is_named_like_a_line_end_stays_a_letter():
    entries, _ = glyph_font("F12", "97 /CP 99 /CR 108 /D0 /D1 111 /D3")
    drawn = "/Type3 /FontMatrix [0.001 0 0 0.001 0 0] /FontBBox [0 0 550 700] /CharProcs << >>"
    font = entries.replace("/Type1", drawn), "1 beginbfrange <63> <63> <000d> endbfrange"
    assert read("BT /Other 10 Tf 72 700 Td (local calm) Tj ET", other=font) == "local calm"


@pytest.mark.parametrize(
    ("font", "codes", "meant"),
    [
        (glyph_font("ABCDEF+CMSY10", "8 /prime"), "08", "′"),
        (glyph_font("MSAM10", "2 /greaterorequalslant"), "02", "≥"),
        (glyph_font("CMMI10", "178 /epsilon1"), "b2", "ϵ"),
        (glyph_font("CMSY10", "50 /element 54 /negationslash"), "3632", "∉"),
        (glyph_font("CMSY10", "33 /arrowright 55 /mapsto"), "3721", "↦"),
    ],
)
def test_a_glyphs_name_tells_its_sign(font, codes, meant):
    shown = f"/Font 10 Tf (for x ) Tj /Other 10 Tf <{codes}2e> Tj /Font 10 Tf ( y) Tj"
    assert read(f"BT 72 700 Td {shown} ET", other=font) == f"for x {meant}. y"


@pytest.mark.parametrize(
    ("codes", "hanging", "meant"),
    [
        ("dbc\x14e", "dbc\x14e", "⌈⌊⌋≤⌉"),
        ("b=c", "=", "b/c"),
        ("bed", "", None),
        ("\1\2b", "", "���"),
    ],
)
def test_the_shapes_of_a_nameless_font_tell_whether_it_holds_letters(codes, hanging, meant):
    encoding = by_shape(codes, lambda code: Box(0, -7, 3, 2.5 * (code in hanging)))
    assert (encoding and "".join(encoding.get(ord(c), "�") for c in codes)) == (meant or {})


@pytest.mark.parametrize(("shown", "meant"), [("%3.5", "3.5%"), ("5-", "-5"), ("20-10", "10-20")])
def test_signs_stay_on_their_side_of_a_number_in_arabic(shown, meant):
    font = mapped_font("Naskh", {"a": "م", "d": "ع", "e": "ا"})
    drawing = (
        at(97 - 5 * len(shown), 700, shown)
        + at(102, 700, "aed", font="Other")
        + at(125, 700, "aed", font="Other")
    )
    assert read(drawing, other=font) == f"عام عام {meant}"


def test_boxes_that_follow_their_labels_show_their_ticks():
    labels = at(72, 720, "Question") + at(200, 720, "Yes") + at(260, 720, "No")
    labels += at(72, 700, "Do you drive?") + at(72, 680, "Any claims?")
    boxes = "".join(f"{x} {y} 9 9 re S " for x in (200, 260) for y in (699, 679))
    ticks = "201 704 m 204 701 l 208 707 l S 261 684 m 264 681 l 268 687 l S "
    watermark = "BT /Font 90 Tf 0.8 0.6 -0.6 0.8 100 590 Tm (DRAFT) Tj ET"
    assert "| Do you drive? | ☒ | ☐ |\n| Any claims? | ☐ | ☒ |" in read(
        labels + boxes + ticks + watermark
    )


def test_a_letter_that_is_a_picture_is_no_box_to_tick():
    cup = Image.new("L", (16, 16), "black")
    cup.paste(255, (2, 0, 14, 14))
    picture = "/Width 16 /Height 16 /Filter /ASCIIHexDecode", cup.tobytes()
    drawing = at(72, 700, "It goes to node") + "q 7 0 0 7 143 700 cm /Picture Do Q "
    assert read(drawing + at(154, 700, "and back"), picture=picture) == "It goes to node � and back"
