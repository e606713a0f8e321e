"""Scans and photographs of text: PNG, JPEG, and TIFF with any number of pages."""

import io
import warnings
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_PAGES, MAX_PIXELS
from openkbd.prepare.convert.pdf import layout, ocr
from openkbd.prepare.convert.pdf.compose import compose, named
from openkbd.prepare.convert.pdf.gallery import encoded
from openkbd.prepare.convert.pdf.lines import lines_of
from openkbd.prepare.convert.pdf.model import Page
from openkbd.prepare.convert.syntax import paragraphs

_TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS:,} pixels; save a smaller copy"
_PAGE_HEIGHT = 800  # points: the resolution that a file states is seldom true
_SMALL_SIDE = 1800  # pixels: tesseract misreads the letters of a smaller picture
_OCR_PIXELS = 25_000_000  # and is slow on a larger one
_SHOWN_SIDE = 1600  # pixels, of a copy for browsers


def read(data: bytes, draft: Draft) -> str:
    reader, pages, shown = ocr.Ocr(), [], []
    for number, (image, is_tiff) in enumerate(_pages(data), 1):
        if not reader.installed:
            raise ConversionError(f"a picture needs OCR; {ocr.HOW_TO_INSTALL}", passing=True)
        pages.append(_read(image, number, reader))
        if is_tiff:
            image.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
        copy = encoded(image, is_photo=True) if is_tiff else data
        shown.append(draft.images.embed(copy, stem=f"p{number}"))
    blank = [page.number for page in pages if not page.blocks]
    if len(blank) == len(pages):
        raise ConversionError("OCR found no text in the picture; get a copy with legible text")
    draft.warnings += [*reader.warnings(), *[f"OCR found no text on {named(blank)}"] * bool(blank)]
    texts = [paragraphs(page) for page in zip(compose(pages, {}), shown, strict=True)]
    if len(texts) == 1:
        return texts[0]
    return paragraphs(f"<!-- page {number} -->\n{text}" for number, text in enumerate(texts, 1))


def _pages(data: bytes) -> Iterator[tuple[Image.Image, bool]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            file = Image.open(
                io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP")
            )
        is_tiff = file.format == "TIFF"
        if is_tiff and getattr(file, "n_frames", 1) > MAX_PAGES:
            raise ConversionError(f"the picture is over the limit of {MAX_PAGES:,} pages; split it")
        for frame in ImageSequence.Iterator(file) if is_tiff else [file]:
            if frame.width * frame.height > MAX_PIXELS:
                raise ConversionError(_TOO_LARGE)
            with warnings.catch_warnings(action="ignore"):
                image = _as_seen(frame)
            yield image, is_tiff
    except Image.DecompressionBombError:
        raise ConversionError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise ConversionError("the file is not a picture; rename it or get a new copy") from None
    except (
        OSError,
        ValueError,
        TypeError,
        SyntaxError,
        EOFError,
    ):  # all are Pillow's for bad bytes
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
