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


class Gallery:
    """Each figure shows once, since a logo may be on every page."""

    def __init__(self, images: Images) -> None:
        self._images = images
        self._seen: set[object] = set()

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
                if not self._is_new((len(data), zlib.crc32(data))):
                    return ""
                if filters == ["DCTDecode"] and largest.is_plain and _is_opaque_rgb(largest):
                    return self._images.embed(data, stem=stem)
        if not is_one_picture(figure):
            box = Box(box.left - 2, box.top - 2, box.right + 2, box.bottom + 2)
            scale = max(scale, _SCALE)
        image = frame.render(box, scale)
        shown = self._images.embed(encoded(image, is_photo=is_photo), stem=stem)
        return shown if self._is_new(shown) else ""

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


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
