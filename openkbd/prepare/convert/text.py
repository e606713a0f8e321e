"""Plain text, which reads as Markdown almost as it is."""

import re

from openkbd.prepare.convert.draft import Draft
from openkbd.text.decoding import decode

_TAG = re.compile(r"<(?=[A-Za-z/!?])")


def read(data: bytes, draft: Draft) -> str:
    return to_markdown(decode(data))


def to_markdown(text: str) -> str:
    """Escape only what a viewer would hide: tags and images."""
    return _TAG.sub(r"\\<", text).replace("![", "!\\[")
