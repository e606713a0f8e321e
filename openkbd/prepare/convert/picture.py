"""Scans and photographs of text: PNG, JPEG, and TIFF with any number of pages."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import X_RESOLUTION, Y_RESOLUTION, TiffImageFile

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.images import Images
from openkbd.prepare.convert.limits import MAX_IMAGE_BYTES, MAX_PAGES, MAX_PIXELS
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
    pages: list[tuple[Page, bytes]]  # each with its copy for browsers
    recognised: ocr.Ocr


def read(data: bytes, draft: Draft) -> str:
    reader = _Reader(data, draft.images)
    read_pages(reader, range(1, reader.count + 1), draft.helpers)
    pages, shown, recognised = reader.pages, reader.shown, reader.ocr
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
    def __init__(self, data: bytes, images: Images) -> None:
        self.pages: list[Page] = []
        self.shown: list[str] = []
        self.ocr = ocr.Ocr()
        self._data, self._images = data, images
        with _decoding():
            self._file = Image.open(io.BytesIO(data), formats=_FORMATS)
            self.count: int = getattr(self._file, "n_frames", 1) if self._is_tiff else 1
        if self.count > MAX_PAGES:
            raise ConversionError(f"the picture is over the limit of {MAX_PAGES:,} pages; split it")

    def read(self, number: int) -> None:
        self._add(*self._read(number))

    def read_apart(self, numbers: range) -> _Findings | None:
        self.ocr, pages, size = ocr.Ocr(self.ocr.learnt), [], 0
        for page, copy in map(self._read, numbers):
            pages.append((page, copy))
            if (size := size + len(copy)) > MAX_IMAGE_BYTES:  # too much to hold
                return None
        return _Findings(pages, self.ocr)

    def take(self, findings: _Findings) -> bool:
        if not self.ocr.can_take(findings.recognised):
            return False
        self.ocr.take(findings.recognised)
        for page, copy in findings.pages:
            self._add(page, copy)
        return True

    def _add(self, page: Page, copy: bytes) -> None:
        self.pages.append(page)
        self.shown.append(self._images.embed(copy, stem=f"p{page.number}"))

    def _read(self, number: int) -> tuple[Page, bytes]:
        with _decoding():
            self._file.seek(number - 1)
            if self._file.width * self._file.height > MAX_PIXELS:
                raise ConversionError(_TOO_LARGE)
            image = _as_seen(self._file)
        if not self.ocr.installed:
            raise ConversionError(f"a picture needs OCR; {ocr.HOW_TO_INSTALL}", passing=True)
        page = _recognise(image, number, self.ocr)
        if not self._is_tiff:
            return page, self._data
        image.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
        return page, encoded(image, is_photo=True)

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
    if isinstance(image, TiffImageFile):  # its `info` may be that of the page read before
        across, down = (float(image.tag_v2.get(tag, 0)) for tag in (X_RESOLUTION, Y_RESOLUTION))
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        image = image.point(lambda shade: shade / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if image.mode == "1" else "RGB")
    if down and 1.5 < across / down < 2.5:
        return image.resize((image.width, round(image.height * across / down)))
    return image


def _recognise(image: Image.Image, number: int, reader: ocr.Ocr) -> Page:
    enlarged = min(max(_SMALL_SIDE / max(image.size), 1), 3)
    zoom = min(enlarged, (_OCR_PIXELS / (image.width * image.height)) ** 0.5)
    grey = ImageOps.scale(image.convert("L"), zoom)
    scale = max(min(grey.height / _PAGE_HEIGHT, 4), 2)
    words = reader.read(grey, scale, number).words
    return Page(number, grey.height / scale, layout.lay_out(lines_of(words, []), []))
