"""PDF."""

import liteparse
import pypdfium2  # type: ignore[import-untyped]

from openkbd.prepare.convert import ocr
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.syntax import paragraphs


def read(data: bytes, draft: Draft) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise ConversionError("the PDF needs a password; save an unlocked copy") from None
        raise ConversionError("the PDF is damaged or cut short; get a new copy") from None
    parser = liteparse.LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        quiet=True,
        max_pages=len(document),
        image_mode="off",
    )
    texts = []
    for page, parsed in zip(document, parser.parse(data).pages, strict=True):
        if page.get_textpage().get_text_range().strip():
            texts.append(parsed.markdown)
        elif ocr.available():
            texts.append(ocr.read_page(page))
        else:
            texts.append("")
            draft.warnings.append(f"page {len(texts)} needs OCR; {ocr.HOW_TO_INSTALL}")
    if not any(texts):
        if not ocr.available():
            raise ConversionError(
                f"the PDF is a scan and needs OCR; {ocr.HOW_TO_INSTALL}", passing=True
            )
        return ""
    return paragraphs(f"<!-- page {number} -->\n{text}" for number, text in enumerate(texts, 1))
