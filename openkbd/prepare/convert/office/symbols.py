"""Text in fonts that draw signs for letters. A sign that is not known is marked as unread."""

import re

from openkbd.prepare.convert.symbol_fonts import SYMBOL_FONTS

_UNREAD = re.compile("[\uf020-\uf0ff]")  # where Office keeps the codes of any such font
_UNKNOWN = dict.fromkeys([*range(0x21, 0x100), *range(0xF021, 0xF100)], "\ufffd")
_TABLES = {
    name: _UNKNOWN | {0xA0: " ", 0xF020: " "} | SYMBOL_FONTS.get(name, {})
    for name in (*SYMBOL_FONTS, "wingdings 3", "webdings")
}


def font(name: str | None) -> str:
    """Return the name by which `read` knows a font, or nothing if it draws letters."""
    name = (name or "").strip("'\" ").lower().removesuffix(" mt")
    return name if name in _TABLES else ""


def read(text: str, font: str) -> str:
    return text.translate(_TABLES[font]) if font else text


def sign(code: int, font: str) -> str:
    """Return a character that is given by its code in a font."""
    return read(chr(code), font) if 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE else "\ufffd"


def read_private(text: str, font: str) -> str:
    """PowerPoint has a second font for the private codes among ordinary text."""
    return _UNREAD.sub(lambda code: read(code[0], font), text)


def without_private(markdown: str) -> str:
    """Mark what no known font explains as unread. The usual bullets need no explaining."""
    return _UNREAD.sub(lambda code: "•" if code[0] in "\uf0b7\uf0a7" else "\ufffd", markdown)
