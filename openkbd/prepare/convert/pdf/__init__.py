"""PDF. PDFium says what is drawn where, and tesseract reads scans.

A page is built from the words of its own text layer. Layout only groups and orders them, so a
wrong guess about it cannot drop or change one.
"""

import logging
from collections import defaultdict
from contextlib import closing, suppress

import pypdfium2  # type: ignore[import-untyped]

from openkbd.prepare.convert import links
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_PAGES
from openkbd.prepare.convert.pdf import ocr
from openkbd.prepare.convert.pdf.compose import compose
from openkbd.prepare.convert.pdf.glyphs import GlyphNames
from openkbd.prepare.convert.pdf.pages import BLANK, NEEDS_OCR, Reader
from openkbd.prepare.convert.pdf.sharing import read_pages
from openkbd.prepare.convert.syntax import letters, paragraphs
from openkbd.prepare.metadata.files import gather

_PROPERTIES = ("Author", "Keywords", "CreationDate")

logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # it advises programmers about XFA forms


def read(data: bytes, draft: Draft) -> str:
    data = data[max(0, data.find(b"%PDF-", 0, 1024)) :]  # readers allow junk before the header
    with closing(_open(data)) as document:
        reader = Reader(document, draft.images, GlyphNames(data))
        read_pages(reader, range(1, len(document) + 1), draft.helpers)
        pages = reader.pages
        draft.warnings += (f"page {n} is damaged, and was left out" for n in reader.damaged)
        outline, title = _outline(document), document.get_metadata_value("Title")
        draft.stated.file = gather((key, document.get_metadata_value(key)) for key in _PROPERTIES)
        with suppress(pypdfium2.PdfiumError):
            draft.stated.printed = document[0].get_textpage().get_text_bounded()
        if document.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
            draft.warnings.append("the PDF's XFA form was not read; print it to a new PDF")
    if not any(letters(block.text) for page in pages for block in page.blocks):
        if NEEDS_OCR in reader.doubts:
            reason = f"the PDF is a scan and needs OCR; {ocr.HOW_TO_INSTALL}"
            raise ConversionError(reason, passing=True)
        cause = (
            "OCR found no text in the PDF" if BLANK in reader.doubts else "the PDF holds no text"
        )
        raise ConversionError(f"{cause}; get a copy with legible text")
    draft.warnings.extend(reader.warnings())
    texts = compose(pages, outline)
    unshown = links.Unshown(paragraphs(texts))
    markdown = paragraphs(
        f"<!-- page {page.number} -->\n{paragraphs([text, unshown.listing(page.urls)])}".rstrip()
        for page, text in zip(pages, texts, strict=True)
    )
    draft.suggest_title(title, markdown)
    return markdown


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ConversionError("the PDF needs a password; save an unlocked copy") from None
        if b"%PDF" not in data[:1024]:
            raise ConversionError("the file is not a PDF; rename it or get a new copy") from None
        raise ConversionError("the PDF is damaged or cut short; get a new copy") from None
    if len(document) > MAX_PAGES:
        reason = f"the PDF has {len(document):,} pages, over the limit of {MAX_PAGES:,}; split it"
        raise ConversionError(reason)
    document.init_forms()
    return document


def _outline(document: pypdfium2.PdfDocument) -> defaultdict[int, dict[str, int]]:
    levels: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in document.get_toc():
        destination, key = bookmark.get_dest(), letters(bookmark.get_title())
        if key and destination and (index := destination.get_index()) is not None:
            levels[index + 1][key] = bookmark.level + 1
    return levels
