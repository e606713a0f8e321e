"""From bytes to text."""

from collections.abc import Callable
from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from openkbd.text.characters import clean

# chardet's confidence in a code page is seldom over 0.5, and says more beside that in the next.
_LOW, _CLOSE = 0.1, 0.9
_RARE = ("mac-turkish", "mac-iceland", "mac-greek", "mac-latin2")  # they win short files by chance


class NotText(Exception):
    """The bytes are text in no encoding."""


def decode(data: bytes, declared: str = "", warn: Callable[[str], None] | None = None) -> str:
    """Read the bytes in the declared charset, which is UTF-8 by default, or else as detected."""
    # UTF-16 and ISO 2022 can be valid UTF-8 too.
    default = None if b"\0" in data or b"\x1b$" in data else webencodings.UTF8
    if encoding := webencodings.lookup(declared) or default:
        with suppress(UnicodeError):
            return clean(webencodings.decode(data, encoding, "strict")[0])
    import chardet  # it takes longer to load than most documents take to prepare

    era = chardet.EncodingEra
    best, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=era.ALL & ~era.MAINFRAME & ~era.LEGACY_REGIONAL,
        exclude_encodings=_RARE,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    if (name := best["encoding"]) is None:
        raise NotText("the file holds binary data, not text; save it as UTF-8 text")
    text = data.decode(name, "replace")
    rivals = (o["encoding"] for o in others if o["confidence"] > _CLOSE * best["confidence"])
    readings = (data.decode(rival, "replace") for rival in rivals if rival)
    if warn and (best["confidence"] < _LOW or any(other != text for other in readings)):
        warn(f"the encoding was guessed as {name}; if letters look wrong, save as UTF-8")
    return clean(text)
