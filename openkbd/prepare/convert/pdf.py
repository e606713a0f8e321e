"""PDF. PDFium says what is on each page, liteparse lays it out, and tesseract reads scans."""

import ctypes
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import liteparse
import pypdfium2  # type: ignore[import-untyped]

from openkbd.kb.urls import LONGEST
from openkbd.prepare.convert import layout, links, ocr
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_PAGES
from openkbd.prepare.convert.syntax import escape_tags, letters, paragraphs

_BATCH = 250  # pages laid out at once, which bounds memory
_STAMP = 100  # letters: a scan may carry this much real text, such as a page number
_MIN_SIDE = 32  # pixels: smaller pictures are bullets and rules
_MAX_PIXELS = 16_000_000
_RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff\ufb1d-\ufdff\ufe70-\ufefc]")
_IMAGE_LINK = re.compile(r"!\[\]\((img_[\w.]+)\)")
_EMPTY_FENCE = re.compile(r"\A```\w*\s*```\s*\Z")


class _Page(NamedTuple):
    number: int
    text: str  # without layout
    scanned: bool  # it shows something that its text does not account for
    urls: list[str]


def read(data: bytes, draft: Draft) -> str:
    data = data[max(0, data.find(b"%PDF-", 0, 1024)) :]  # readers allow junk before the header
    with closing(_open(data)) as document:
        pages = list(_survey(document, draft))
        texts = _read_scans(document, pages, draft)
        outline = _outline(document)
        remaining = [page for page in pages if page.number not in texts]
        hyphens = layout.Hyphens(page.text for page in remaining)
        for start in range(0, len(remaining), _BATCH):
            for page, text in _lay_out(data, document, remaining[start : start + _BATCH], draft):
                joined = hyphens.rejoin(text, page.text)
                texts[page.number] = layout.mend(joined, outline[page.number], page.text)
        unshown = links.Unshown(paragraphs(texts.values()))
        for page in pages:
            texts[page.number] = paragraphs([texts[page.number], unshown.listing(page.urls)])
        markdown = paragraphs(f"<!-- page {n} -->\n{texts[n]}".rstrip() for n in sorted(texts))
        draft.suggest_title(document.get_metadata_value("Title"), markdown)
        if document.count_attachments():
            draft.warnings.append("the PDF's attachments were not read; add them as files")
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
    return document


def _survey(document: pypdfium2.PdfDocument, draft: Draft) -> Iterator[_Page]:
    for number in range(1, len(document) + 1):
        try:
            with closing(document[number - 1]) as page:
                text = page.get_textpage().get_text_range()
                yield _Page(number, text, _is_scan(page, len(letters(text))), list(_urls(page)))
        except pypdfium2.PdfiumError:
            draft.warnings.append(f"page {number} is damaged, and was left out")


def _urls(page: pypdfium2.PdfPage) -> Iterator[str]:
    raw = pypdfium2.raw
    position, link, url = ctypes.c_int(), raw.FPDF_LINK(), ctypes.create_string_buffer(LONGEST)
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and 0 < raw.FPDFAction_GetURIPath(page.pdf, action, url, LONGEST) <= LONGEST:
            yield url.value.decode(errors="replace")


def _is_scan(page: pypdfium2.PdfPage, letter_count: int) -> bool:
    if letter_count == 0:  # a picture, or text that is drawn or has no encoding
        return any(True for _ in page.get_objects())
    if letter_count > _STAMP:
        return False
    boxes = (image.get_bounds() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > 0.7 * page.get_width() * page.get_height())


def _read_scans(
    document: pypdfium2.PdfDocument, pages: list[_Page], draft: Draft
) -> dict[int, str]:
    """Return the text of the pages on which OCR finds more than the PDF holds."""
    scans = [page for page in pages if page.scanned]
    languages = ocr.installed_languages() if scans else ""
    texts = {}
    for scan in scans if languages else ():
        with closing(document[scan.number - 1]) as page:
            text = ocr.read_page(page, languages)
        if len(letters(text)) > 2 * len(letters(scan.text)):
            texts[scan.number] = text
    readable = texts or any(letters(page.text) for page in pages)
    if scans and not languages:
        if not readable:
            reason = f"the PDF is a scan and needs OCR; {ocr.HOW_TO_INSTALL}"
            raise ConversionError(reason, passing=True)
        draft.warnings.append(f"OCR is needed for {_named(scans)}; {ocr.HOW_TO_INSTALL}")
    elif not readable:
        cause = "OCR found no text in the PDF" if scans else "the PDF holds no text"
        raise ConversionError(f"{cause}; get a copy with legible text")
    elif unread := [scan for scan in scans if scan.number not in texts and not letters(scan.text)]:
        draft.warnings.append(f"OCR found no text on {_named(unread)}")
    return texts


def _named(pages: list[_Page]) -> str:
    """Such as "pages 2-5, 9"."""
    numbers = {page.number for page in pages}
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    runs = (f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
    return f"page{'s' * (len(pages) > 1)} {', '.join(runs)}"


def _outline(document: pypdfium2.PdfDocument) -> defaultdict[int, dict[str, int]]:
    levels: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in document.get_toc():
        destination, key = bookmark.get_dest(), letters(bookmark.get_title())
        if key and destination and (index := destination.get_index()) is not None:
            levels[index + 1][key] = bookmark.level + 1
    return levels


def _lay_out(
    data: bytes, document: pypdfium2.PdfDocument, pages: list[_Page], draft: Draft
) -> Iterator[tuple[_Page, str]]:
    parser = liteparse.LiteParse(
        ocr_enabled=False,  # its own OCR would download language data
        output_format="markdown",
        quiet=True,
        max_pages=MAX_PAGES,
        target_pages=",".join(str(page.number) for page in pages),
        continue_on_page_error=True,
        extract_images=draft.images.room > 0,
    )
    try:
        result = parser.parse(data)
    except liteparse.ParseError:
        draft.warnings.append(f"only plain text could be read from {_named(pages)}")
        result = liteparse.ParseResult(pages=[], text="")
    if result.image_error_count:
        draft.warnings.append("a damaged image was left out")
    laid_out = {page.page_num: _EMPTY_FENCE.sub("", page.markdown) for page in result.pages}
    images = {image.name: image for image in result.images}
    linked: dict[str, str] = {}

    def relink(link: re.Match[str]) -> str:
        image = images.get(link[1])
        if image is None or min(image.width, image.height) < _MIN_SIDE:
            return ""
        original = image.duplicate_of or image.id  # a logo may be on every page
        if original not in linked:
            picture = _sharpest(image, document)
            linked[original] = draft.images.embed(picture, stem=image.id.replace("_", "_img"))
        return linked[original]

    for page in pages:
        yield page, _IMAGE_LINK.sub(relink, _best_text(page, laid_out.get(page.number, "")))


def _best_text(page: _Page, markdown: str) -> str:
    """Prefer the plain text where layout lost half of it, or would scramble its word order."""
    count = len(letters(page.text))
    lost = 2 * len(letters(_IMAGE_LINK.sub("", markdown))) < count
    if lost or 5 * len(_RIGHT_TO_LEFT.findall(page.text)) > count:
        plain = layout.reflow_unmarked(page.text.replace(layout.BREAK, "").replace("\r\n", "\n"))
        return paragraphs([plain, *(link[0] for link in _IMAGE_LINK.finditer(markdown))])
    return escape_tags(markdown)


def _sharpest(image: liteparse.ExtractedImage, document: pypdfium2.PdfDocument) -> bytes:
    """liteparse copies a JPEG, but draws others at 72 dots per inch, which blurs a chart."""
    if image.format == "png" and image.width * image.height <= _MAX_PIXELS:
        position = int(image.id.rpartition("_")[2]) - 1
        with suppress(pypdfium2.PdfiumError), closing(document[image.page - 1]) as page:
            found = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))[position:]
            if found and found[0].get_px_size() == (image.width, image.height):
                return _png(found[0].get_bitmap(render=True))
    return bytes(image.bytes)


def _png(bitmap: pypdfium2.PdfBitmap) -> bytes:
    pixels = bytearray(bitmap.buffer)
    pixels[0::4], pixels[2::4] = pixels[2::4], pixels[0::4]  # BGRA to RGBA
    starts = range(0, len(pixels), bitmap.stride)
    rows = b"".join(b"\0" + pixels[start : start + 4 * bitmap.width] for start in starts)
    header = struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
