"""Plain text, which reads as Markdown as it is."""

from openkbd.prepare.convert.decoding import decode
from openkbd.prepare.convert.draft import Draft


def read(data: bytes, draft: Draft) -> str:
    return decode(data)
