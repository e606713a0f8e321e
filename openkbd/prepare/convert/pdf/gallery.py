"""Making the image files of a document's figures."""

import io
import zlib

from PIL.Image import Image

from openkbd.prepare.convert.images import Images
from openkbd.prepare.convert.pdf.figures import Figure, is_one_picture
from openkbd.prepare.convert.pdf.frame import Frame, raw
from openkbd.prepare.convert.pdf.graphics import Picture
from openkbd.prepare.convert.pdf.model import Box

_SCALE, _MAX_SCALE = 1.75, 3  # pixels to the point

Seen = dict[bytes | tuple[int, int], str]  # stems, by a file or by a stream's length and checksum


class Gallery:
    """Each figure shows once, since a logo may be on every page."""

    def __init__(self, images: Images) -> None:
        self._images = images
        self.seen: Seen = {}

    def show(self, frame: Frame, figure: Figure, stem: str) -> str:
        box = figure.within(frame.whole)
        if self._images.room <= 0 or min(box.width, box.height) < 1:
            return ""
        pictures = [part for part in figure.parts if isinstance(part, Picture)]
        largest = max(pictures, key=lambda picture: picture.area, default=None)
        scale, is_photo = _SCALE, False
        if largest and sum(picture.area for picture in pictures) > box.area / 4:
            filters = largest.image.get_filters(skip_simple=True)
            is_photo = bool({"DCTDecode", "JPXDecode"} & set(filters))
            width, height = largest.image.get_px_size()
            scale = min(max((width * height / largest.area) ** 0.5, 1), _MAX_SCALE)
            if len(figure.parts) == 1 and not figure.labels:
                data = bytes(largest.image.get_data(decode_simple=is_photo))
                if (stream := (len(data), zlib.crc32(data))) in self.seen:
                    return ""
                self.seen[stream] = stem
                if filters == ["DCTDecode"] and largest.is_plain and _is_opaque_rgb(largest):
                    return self._embed(data, stem)
        if not is_one_picture(figure):
            box = Box(box.left - 2, box.top - 2, box.right + 2, box.bottom + 2)
            scale = max(scale, _SCALE)
        return self._embed(encoded(frame.render(box, scale), is_photo=is_photo), stem)

    def take(self, later: Seen) -> bool:
        """Add what a copy has shown, unless one of those would not have been shown here."""
        files = {data: stem for data, stem in later.items() if isinstance(data, bytes)}
        if sum(map(len, files)) >= self._images.room or not self.seen.keys().isdisjoint(later):
            return False
        for data, stem in files.items():
            self._embed(data, stem)
        self.seen |= later
        return True

    def _embed(self, data: bytes, stem: str) -> str:
        if data in self.seen:
            return ""
        self.seen[data] = stem
        return self._images.embed(data, stem=stem)


def _is_opaque_rgb(picture: Picture) -> bool:
    has_mask = raw.FPDFPageObj_HasTransparency(picture.image)
    return not has_mask and picture.image.get_metadata().bits_per_pixel in (8, 24)


def encoded(image: Image, *, is_photo: bool) -> bytes:
    out = io.BytesIO()
    if is_photo:
        image.save(out, "JPEG", quality=85)
    else:
        image.save(out, "PNG", compress_level=2)
    return out.getvalue()
