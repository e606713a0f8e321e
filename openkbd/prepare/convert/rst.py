"""reStructuredText."""

from openkbd.prepare.convert.decoding import decode
from openkbd.prepare.convert.draft import Draft


def read(data: bytes, draft: Draft) -> str:
    return decode(data)
