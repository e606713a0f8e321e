"""The pictures in a PDF, at full resolution."""

import struct
import zlib
from contextlib import closing, suppress

import pypdfium2  # type: ignore[import-untyped]
from liteparse.types import ExtractedImage

MIN_SIDE = 32  # pixels: smaller pictures are bullets and rules
_MAX_PIXELS = 16_000_000


def sharpest(image: ExtractedImage, document: pypdfium2.PdfDocument) -> bytes:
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
