"""Reading the text and the images that OpenKB stored for a document."""

import contextlib
import os
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from openkbd.kb.digest import IMAGE_SCHEME, Converted
from openkbd.kb.layout import SOURCE, WIKI, image_folder, page_file
from openkbd.prepare.convert import ConversionError, front_matter
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.job import OpenkbText
from openkbd.text.decoding import decode


class _Image(Struct):
    path: str


class _Page(Struct):
    page: int
    content: str = ""
    images: list[_Image] = []


def read_openkb_text(openkb_text: OpenkbText) -> Converted | None:
    """Return None if OpenKB's text is gone."""
    base, folder = Path(os.fsdecode(openkb_text.base)), image_folder(openkb_text.name)
    source = base / page_file(SOURCE.page(openkb_text.name))
    draft, images = Draft(None), {}

    def take_image(reference: re.Match[str]) -> str:
        path = base / WIKI / folder / reference[1]
        with contextlib.suppress(OSError):
            if not path.is_symlink():
                images[reference[1]] = path.read_bytes()
                return f"]({IMAGE_SCHEME}{reference[1]})"
        return reference[0]

    if (long_source := source.with_suffix(".json")).is_file():
        text = _pages(long_source)
    elif source.is_file():
        text = front_matter.absorb(decode(source.read_bytes()), draft)
    else:
        return None
    text = re.sub(rf"\]\({re.escape(folder)}/([\w.-]+)\)", take_image, text)
    return msgspec.structs.replace(draft.finish(text, "text"), images=images)


def _pages(source: Path) -> str:
    try:
        pages = msgspec.json.decode(source.read_bytes(), type=list[_Page])
    except msgspec.DecodeError as error:
        raise ConversionError(f"OpenKB's {source.name} is damaged ({error}); restore it") from None
    parts: list[str] = []
    for page in pages:
        unshown = (image.path for image in page.images if image.path not in page.content)
        parts += (f"<!-- page {page.page} -->", page.content, *(f"![]({p})" for p in unshown))
    return "\n\n".join(parts)
