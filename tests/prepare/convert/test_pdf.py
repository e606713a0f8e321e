import os
import struct

import pytest

from openkbd.prepare.convert import ConversionError, convert, layout
from openkbd.prepare.convert import pdf as reader
from openkbd.prepare.convert.layout import BREAK, Hyphens
from tests.samples import encrypted_pdf, pdf, pdf_picture, pdf_text, scanned_pdf, text_pdf

PARTLY_SCANNED = pdf([pdf_text("The cover letter."), pdf_picture(), pdf_picture()])


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Hide any real tesseract, and return a function that installs a stand-in."""
    monkeypatch.setenv("PATH", os.fspath(tmp_path))

    def install(script):
        languages = r'[ "$1" = --list-langs ] && printf "List:\neng\nfra\nosd\n" && exit'
        (tmp_path / "tesseract").write_text(f"#!/bin/sh\n{languages}\n{script}\n")
        (tmp_path / "tesseract").chmod(0o755)

    return install


def test_every_page_is_marked_across_batches(monkeypatch):
    monkeypatch.setattr(reader, "_BATCH", 2)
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


def test_a_figure_keeps_its_resolution():
    result = convert(pdf([pdf_text("A small figure follows.") + pdf_picture(40, 40)]), "pdf")
    assert "![](openkbd-image:p1_img1.png)" in result.markdown
    assert struct.unpack(">II", result.images["p1_img1.png"][16:24]) == (64, 64)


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


def test_a_scan_without_tesseract_says_how_to_install_it(tesseract):
    with pytest.raises(ConversionError, match="needs OCR; install tesseract") as refusal:
        convert(scanned_pdf(), "pdf")
    assert refusal.value.passing


def test_scanned_pages_without_tesseract_are_named(tesseract):
    result = convert(PARTLY_SCANNED, "pdf")
    assert "The cover letter." in result.markdown
    assert result.warnings[0].startswith("OCR is needed for pages 2-3; install tesseract")


def test_a_scan_is_piped_to_tesseract_with_the_installed_languages(tesseract):
    tesseract(r'read magic rest; printf "Got $magic in $4 with hy-\nphens.\n\nNext.\n"')
    assert convert(scanned_pdf(), "pdf").markdown == (
        "<!-- page 1 -->\nGot P5 in eng+fra with hyphens.\n\nNext.\n"
    )


def test_a_stamp_does_not_hide_a_scan(tesseract):
    tesseract("echo The words of the scanned letter itself.")
    assert "letter itself" in convert(pdf([pdf_picture() + pdf_text("Copy 7")]), "pdf").markdown


def test_pages_on_which_ocr_finds_nothing_are_named(tesseract):
    tesseract("true")
    assert convert(PARTLY_SCANNED, "pdf").warnings == ("OCR found no text on pages 2-3",)
    with pytest.raises(ConversionError, match="OCR found no text"):
        convert(scanned_pdf(), "pdf")


def test_a_crash_of_tesseract_may_pass(tesseract):
    tesseract("exit 1")
    with pytest.raises(ConversionError, match="tesseract failed") as refusal:
        convert(PARTLY_SCANNED, "pdf")
    assert refusal.value.passing


@pytest.mark.parametrize(
    ("laid_out", "mended"),
    [
        ("It is the de\n\nfacto method.", "It is the de facto method."),
        ("## The plan\n\nis here.", "## The plan\n\nis here."),
        ("```\na b\n\nc d\n\ne f\n```", "```\na b\n\nc d\n\ne f\n```"),
        ("**2.1 High Water**\n\nText.", "## 2.1 High Water\n\nText."),
        (
            "### Springs These are the tides that follow a new\n\nmoon.",
            "Springs These are the tides that follow a new moon.",
        ),
        ("## Ann Lee†, Bo Chan\n\n## al@example.org", "Ann Lee†, Bo Chan\n\nal@example.org"),
        ("报告内容的真 实", "报告内容的真实"),
    ],
)
def test_layout_is_mended(laid_out, mended):
    assert layout.mend(laid_out, {"highwater": 2}) == mended


def test_a_number_sign_of_the_authors_is_no_heading():
    assert layout.mend("# of boats: 4", {}, "# of boats: 4") == "\\# of boats: 4"


@pytest.mark.parametrize(
    ("laid_out", "joined"),
    [
        ("The har- bour fills.", "The harbour fills."),
        ("The har-\n\n---\n\nbour fills.", "The harbour fills."),
        ("*The har-* *bour fills.*", "*The harbour fills.*"),
        ("The har*bour fills.*", "The *harbour fills.*"),
        ("**The har-** bour fills.", "**The harbour** fills."),
        ("A deepwater berth.", "A deep-water berth."),
        ("Fore- and aft.", "Fore- and aft."),
    ],
)
def test_a_word_broken_at_the_end_of_a_line_is_joined(laid_out, joined):
    page = f"har{BREAK}bour deep{BREAK}water"
    assert Hyphens([page, "Deep-water ports"]).rejoin(laid_out, page) == joined


def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line():
    text = "A deep-water port is one in which a ship finds a deep-\nwater berth in the har-\nbour."
    assert "a deep-water berth in the harbour" in convert(text_pdf([text]), "pdf").markdown


def test_a_backward_arabic_ligature_is_turned_round():
    assert layout.reflow_unmarked("\u0627\u0623\u0644\u0645") == "\u0627\u0644\u0623\u0645"
