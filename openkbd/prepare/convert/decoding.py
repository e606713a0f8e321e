"""From bytes to text."""

import re
from contextlib import suppress

import chardet

from openkbd.prepare.convert.characters import clean
from openkbd.prepare.convert.errors import ConversionError

# A log copied from a terminal is full of these, and is text. ISO 2022's escapes must stay.
_TERMINAL_CONTROL = re.compile(rb"[\x07\x08\x1a\x1b](?![$(])")
# Programs give these labels to text in the larger character set, as browsers know.
_SUPERSETS = {
    "iso-8859-1": "cp1252",
    "latin1": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
}


def decode(data: bytes, declared: str = "") -> str:
    """Honour a declared charset, unless it is unknown or the bytes are not valid in it."""
    if declared:
        with suppress(LookupError, ValueError):
            return clean(data.decode(_SUPERSETS.get(declared, declared)))
    guess = chardet.detect(
        _TERMINAL_CONTROL.sub(b" ", data),
        max_bytes=len(data) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    if guess["encoding"] is None:
        raise ConversionError("the file holds binary data, not text; save it as UTF-8 text")
    return clean(data.decode(guess["encoding"], errors="replace"))
