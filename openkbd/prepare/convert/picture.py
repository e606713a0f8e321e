"""Scans and photographs of text: PNG, JPEG, and TIFF with any number of pages."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_PAGES, MAX_PIXELS
from openkbd.prepare.convert.pdf import layout, ocr
from openkbd.prepare.convert.pdf.compose import compose, named
from openkbd.prepare.convert.pdf.gallery import encoded
from openkbd.prepare.convert.pdf.lines import lines_of
from openkbd.prepare.convert.pdf.model import Page
from openkbd.prepare.convert.pdf.sharing import read_pages
from openkbd.prepare.convert.syntax import paragraphs

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP")
_TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS:,} pixels; save a smaller copy"
_PAGE_HEIGHT = 800  # points: the resolution that a file states is seldom true
_SMALL_SIDE = 1800  # pixels: tesseract misreads the letters of a smaller picture
_OCR_PIXELS = 25_000_000  # and is slow on a larger one
_SHOWN_SIDE = 1600  # pixels, of a copy for browsers


class _Findings(NamedTuple):
    pages: list[Page]
    copies: list[bytes]
    recognised: ocr.Ocr


def read(data: bytes, draft: Draft) -> str:
    reader = _Reader(data)
    read_pages(reader, range(1, reader.count + 1), draft.helpers)
    pages, copies, recognised = reader.pages, reader.copies, reader.ocr
    shown = [draft.images.embed(copy, stem=f"p{n}") for n, copy in enumerate(copies, 1)]
    blank = [page.number for page in pages if not page.blocks]
    if len(blank) == len(pages):
        raise ConversionError("OCR found no text in the picture; get a copy with legible text")
    draft.warnings += recognised.warnings()
    draft.warnings += [f"OCR found no text on {named(blank)}"] * bool(blank)
    texts = [paragraphs(page) for page in zip(compose(pages, {}), shown, strict=True)]
    if len(texts) == 1:
        return texts[0]
    return paragraphs(f"<!-- page {number} -->\n{text}" for number, text in enumerate(texts, 1))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.pages: list[Page] = []
        self.copies: list[bytes] = []  # for browsers
        self.ocr = ocr.Ocr()
        self._data = data
        with _decoding():
            self._file = Image.open(io.BytesIO(data), formats=_FORMATS)
            self.count: int = getattr(self._file, "n_frames", 1) if self._is_tiff else 1
        if self.count > MAX_PAGES:
            raise ConversionError(f"the picture is over the limit of {MAX_PAGES:,} pages; split it")

    def read(self, number: int) -> None:
        with _decoding():
            self._file.seek(number - 1)
            if self._file.width * self._file.height > MAX_PIXELS:
                raise ConversionError(_TOO_LARGE)
            image = _as_seen(self._file)
        if not self.ocr.installed:
            raise ConversionError(f"a picture needs OCR; {ocr.HOW_TO_INSTALL}", passing=True)
        self.pages.append(_read(image, number, self.ocr))
        if self._is_tiff:
            image.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
        self.copies.append(encoded(image, is_photo=True) if self._is_tiff else self._data)

    def read_apart(self, numbers: range) -> _Findings:
        self.pages, self.copies, self.ocr = [], [], ocr.Ocr(self.ocr.learnt)
        for number in numbers:
            self.read(number)
        return _Findings(self.pages, self.copies, self.ocr)

    def take(self, findings: _Findings) -> bool:
        if not self.ocr.can_take(findings.recognised):
            return False
        self.ocr.take(findings.recognised)
        self.pages += findings.pages
        self.copies += findings.copies
        return True

    @property
    def _is_tiff(self) -> bool:
        return self._file.format == "TIFF"


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise ConversionError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise ConversionError("the file is not a picture; rename it or get a new copy") from None
    except (OSError, ValueError, TypeError, SyntaxError, EOFError):  # Pillow's for bad bytes
        raise ConversionError("the picture is damaged or cut short; get a new copy") from None


def _as_seen(image: Image.Image) -> Image.Image:
    """Upright, on white, and with square pixels, which a fax does not have."""
    across, down = map(float, image.info.get("dpi", (1, 1)))
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        image = image.point(lambda shade: shade / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if image.mode == "1" else "RGB")
    if down and 1.5 < across / down < 2.5:
        return image.resize((image.width, round(image.height * across / down)))
    return image


def _read(image: Image.Image, number: int, reader: ocr.Ocr) -> Page:
    enlarged = min(max(_SMALL_SIDE / max(image.size), 1), 3)
    zoom = min(enlarged, (_OCR_PIXELS / (image.width * image.height)) ** 0.5)
    grey = ImageOps.scale(image.convert("L"), zoom)
    scale = max(min(grey.height / _PAGE_HEIGHT, 4), 2)
    words = reader.read(grey, scale, number).words
    return Page(number, grey.height / scale, layout.lay_out(lines_of(words, []), []))
