"""A PDF as a file, and what its words say."""

import pytest

from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert import pdf as reader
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
