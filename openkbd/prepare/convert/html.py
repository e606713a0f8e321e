"""Web pages."""

import html_to_markdown

from openkbd.prepare.convert.decoding import decode
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.markdown import with_images

_OPTIONS = html_to_markdown.ConversionOptions(
    extract_metadata=False,
    compact_tables=True,
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)


def read(data: bytes, draft: Draft) -> str:
    return to_markdown(decode(data), draft)


def to_markdown(page: str, draft: Draft) -> str:
    return with_images(html_to_markdown.convert(page, _OPTIONS).content or "", draft)
