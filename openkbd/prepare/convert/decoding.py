"""From bytes to text."""

import re
from contextlib import suppress

from openkbd.prepare.convert.characters import clean
from openkbd.prepare.convert.errors import ConversionError

_TERMINAL_CONTROL = re.compile(rb"[\x07\x08\x1a\x1b](?![$(])")  # but not ISO 2022's escapes
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")  # as in UTF-16, ISO 2022 and binary data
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
    if not (_CONTROL.search(data) or data.startswith(b"%PDF")):
        with suppress(UnicodeDecodeError):
            return clean(data.decode("utf-8-sig"))
    import chardet  # it takes longer to load than most documents take to prepare

    guess = chardet.detect(
        _masked(data),
        encoding_era=~chardet.EncodingEra.MAINFRAME,
        exclude_encodings=("hz", "utf-7"),  # extinct, and plain ASCII can look like them
        max_bytes=len(data) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    if guess["encoding"] is None:
        raise ConversionError("the file holds binary data, not text; save it as UTF-8 text")
    return clean(data.decode(guess["encoding"], errors="replace"))


def _masked(data: bytes) -> bytes:
    """Hide what makes chardet call a text binary: a log's escapes, or "BMW" as a bitmap's "BM"."""
    return _TERMINAL_CONTROL.sub(b" ", b"  " + data[2:] if data[:2].isalnum() else data)
