"""Delimited text, as a table."""

import anydoc

from openkbd.prepare.convert.decoding import decode
from openkbd.prepare.convert.draft import Draft


def read(data: bytes, draft: Draft) -> str:
    return anydoc.to_markdown_bytes(decode(data).encode(), "csv", ocr="reject")
