"""Scans and pictures, with a stand-in for tesseract and with the real one."""

import io
import os
import re
import shutil
import zlib

import pypdfium2
import pytest
from PIL import Image, TiffImagePlugin

from openkbd.prepare.convert import ConversionError, convert, picture
from tests.samples import hocr, pdf, pdf_picture, pdf_text, png, scanned_pdf
from tests.typesetting import at

PARTLY_SCANNED = pdf([pdf_text("The cover letter."), pdf_picture(), pdf_picture()])
GERMAN = "Die Gebthr ist nicht mehr an der Kasse zu zahlen, sondern wird von uns eingezogen."
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="it needs tesseract")


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Hide any real tesseract, and return a function that installs a stand-in."""
    monkeypatch.setenv("PATH", os.fspath(tmp_path))

    def install(output, languages="eng fra osd", status=0):
        listing = f'[ "$1" = --list-langs ] && printf "%s\\n" List: {languages} && exit'
        (tmp_path / "tesseract").write_text(f'#!/bin/sh\n{listing}\necho "{output}"; exit {status}')
        (tmp_path / "tesseract").chmod(0o755)

    return lambda output, **options: install(output.replace('"', "'"), **options)


def printed(drawing):
    """The top of a page, as a scanner sees it."""
    page = pypdfium2.PdfDocument(pdf([drawing]))[0]
    return page.render(scale=2.5, crop=(0, 592, 212, 0)).to_pil().convert("L")


def saved(image, kind, **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"), [(scanned_pdf(), "pdf"), (png(), "picture")], ids=["pdf", "png"]
)
def test_a_scan_without_tesseract_says_how_to_install_it(tesseract, data, kind):
    with pytest.raises(ConversionError, match="needs OCR; install tesseract") as refusal:
        convert(data, kind)
    assert refusal.value.passing


def test_scanned_pages_without_tesseract_are_named(tesseract):
    result = convert(PARTLY_SCANNED, "pdf")
    assert "The cover letter." in result.markdown
    assert result.warnings[0].startswith("OCR is needed for pages 2-3; install tesseract")


def test_a_scan_is_read_in_the_installed_languages(tesseract):
    tesseract(hocr("Read in $4 with hy-", "phens."))
    assert "Read in eng+fra with hyphens." in convert(scanned_pdf(), "pdf").markdown


def test_among_many_languages_the_one_that_the_page_needs_is_added(tesseract):
    tesseract(hocr(GERMAN, "$4"), languages="afr deu eng fra ita spa")
    result = convert(png(), "picture")
    assert ("deu+eng" in result.markdown, result.warnings) == (True, ())


@pytest.mark.parametrize(
    ("output", "warning"),
    [
        (hocr(GERMAN), "OCR lacks the language of page 1.*apt install tesseract-ocr-deu,"),
        (hocr("Tbe rnill pond", confidence=50), "OCR has low confidence in page 1.*apt install"),
        (
            hocr("The pond then held some 40 eels").replace('95">40', '50">40'),
            "OCR is unsure of some numbers",
        ),
    ],
    ids=["language", "confidence", "number"],
)
def test_doubt_is_a_warning_and_the_picture_is_shown(tesseract, output, warning):
    tesseract(output)
    result = convert(scanned_pdf(), "pdf")
    assert re.match(warning, *result.warnings)
    assert len(result.images) == 1


def test_pages_on_which_ocr_finds_nothing_are_named(tesseract):
    tesseract(hocr())
    assert convert(PARTLY_SCANNED, "pdf").warnings == ("OCR found no text on pages 2-3",)
    for data, kind in ((scanned_pdf(), "pdf"), (png(), "picture")):
        with pytest.raises(ConversionError, match="OCR found no text"):
            convert(data, kind)


def test_a_crash_of_tesseract_may_pass(tesseract):
    tesseract("", status=1)
    with pytest.raises(ConversionError, match="tesseract failed") as refusal:
        convert(PARTLY_SCANNED, "pdf")
    assert refusal.value.passing


def test_a_text_layer_or_a_plain_backdrop_needs_no_ocr(tesseract):
    tesseract("", status=1)
    words = "The tenant shall paint the slipway every second spring. " * 4
    backdrop = (
        "/Width 256 /Height 256 /Filter /ASCIIHexDecode",
        Image.linear_gradient("L").tobytes(),
    )
    layered = pdf([pdf_picture() + "3 Tr " + pdf_text(words)])
    for data in (layered, pdf([pdf_picture() + pdf_text("The slipway")], picture=backdrop)):
        assert "slipway" in convert(data, "pdf").markdown


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>", "not a picture"),
        (png(size=90)[:60], "damaged"),
        (png(size=101), "over the limit"),
    ],
    ids=["other", "cut", "large"],
)
def test_an_unreadable_picture_is_refused_for_good(tesseract, monkeypatch, data, cause):
    tesseract(hocr("Words"))
    monkeypatch.setattr(picture, "MAX_PIXELS", 10_000)
    with pytest.raises(ConversionError, match=cause) as refusal:
        convert(data, "picture")
    assert not refusal.value.passing


@pytest.mark.parametrize(
    ("text", "confidence", "mode"),
    [("Plain words of prose", 95, 3), ("Plain words of prose", 70, 1), ("9000 600 8069", 95, 1)],
)
def test_the_way_up_is_looked_for_unless_words_read_well(tesseract, text, confidence, mode):
    tesseract(hocr(f"{text} psm$8", confidence=confidence))
    picture = saved(Image.new("L", (90, 60), 200), "PNG")
    assert f"psm{mode}" in convert(picture, "picture").markdown


def test_only_a_page_with_oblong_pixels_is_stretched(tesseract):
    tesseract(hocr("A fax."))
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as tiff:
        for shade, options in enumerate([{"dpi": (200, 100)}, {"resolution_unit": 1}]):
            Image.new("L", (90, 60), 200 + shade).save(tiff, "TIFF", **options)
            tiff.newFrame()
    shown = convert(file.getvalue(), "picture").images
    assert [Image.open(io.BytesIO(copy)).size for copy in shown.values()] == [(90, 120), (90, 60)]


@needs_tesseract
def test_a_stamp_does_not_hide_a_scan():
    scan = printed(pdf_text("The tenant shall paint the slipway every second spring.\n" * 3))
    entries = f"/Width {scan.width} /Height {scan.height} /Filter [/ASCIIHexDecode /FlateDecode]"
    stamp = "Exhibit 9, lodged with the registry on 6 May 2024 among the applicant's papers. " * 2
    drawing = "1 0 0 1 0 400 cm " + pdf_picture(600, 300) + pdf_text(stamp, top=350)
    text = convert(pdf([drawing], picture=(entries, zlib.compress(scan.tobytes()))), "pdf").markdown
    assert (text.count("paint the slipway"), text.count("Exhibit 9")) == (3, 2)


@needs_tesseract
def test_each_page_of_a_tiff_is_read_and_shown():
    rows = [("Item", "Amount"), ("Grafting wax", "18.60"), ("Total", "358.60")]
    bill = printed(
        "".join(
            at(72, 720 - 20 * n, a, 12) + at(280, 720 - 20 * n, b, 12)
            for n, (a, b) in enumerate(rows)
        )
    )
    note = printed(pdf_text("The landlord keeps the key to the upper loft.\n" * 4))
    data = saved(bill, "TIFF", save_all=True, append_images=[note.rotate(90, expand=True)])
    result = convert(data, "picture")
    first, second = result.markdown.split("<!-- page 2 -->")
    assert "| Total | 358.60 |" in first
    assert "The landlord keeps the key to the upper loft." in second
    assert sorted(result.images) == ["p1.jpg", "p2.jpg"]


@needs_tesseract
@pytest.mark.parametrize("angle", [0, 180, 270])
def test_a_scan_is_read_whichever_way_it_lies(angle):
    line = "The landlord keeps the key to the upper loft."
    scan = printed(pdf_text(f"{line}\n" * 4)).rotate(angle, expand=True)
    assert convert(saved(scan, "PNG"), "picture").markdown.count(line) == 4


@needs_tesseract
def test_dark_text_on_a_transparent_picture_is_read():
    image = Image.new("RGBA", (1000, 500))
    image.putalpha(printed(pdf_text("The winch stays in place.")).point(lambda shade: 255 - shade))
    result = convert(data := saved(image, "PNG"), "picture")
    assert result.markdown == "The winch stays in place.\n\n![](openkbd-image:p1.png)\n"
    assert result.images == {"p1.png": data}
