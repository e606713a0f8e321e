"""Files that hold other files. Only workers open them; this module just tells them by name.

An *archive* is nothing but its members, like a folder. An e-mail or a PDF is a document as well.
"""

import os
import re

from openkbd.kb.layout import INSIDE
from openkbd.prepare.convert import format_of

_ARCHIVES = (b".zip", b".mbox", b".mbx", b"/mbox")  # the last is how Apple Mail exports one
_CONTAINERS = (*_ARCHIVES, b".eml", b".mht", b".mhtml", b".msg", b".pdf")
_NAMESAKE = re.compile(rb"~[0-9a-f]{8}(?=(?:\.[^./]*)?$)")


def is_archive(path: bytes) -> bool:
    return _ending(path).endswith(_ARCHIVES)


def is_container(path: bytes) -> bool:
    return _ending(path).endswith(_CONTAINERS)


def is_supported(path: bytes) -> bool:
    return format_of(os.fsdecode(path)) is not None or is_archive(path)


def as_packed(path: bytes) -> bytes:
    """Return a member's path without the mark that tells it from a namesake."""
    return _NAMESAKE.sub(b"", path) if INSIDE in path else path


def _ending(path: bytes) -> bytes:
    return b"/" + path[-8:].lower()
