"""From bytes to text."""

from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from openkbd.text.characters import clean


class NotText(Exception):
    """The bytes are text in no encoding."""


def decode(data: bytes, declared: str = "") -> str:
    """Read the bytes in the declared charset, which is UTF-8 by default, or else as detected."""
    # UTF-16 and ISO 2022 can be valid UTF-8 too.
    default = None if b"\0" in data or b"\x1b$" in data else webencodings.UTF8
    if encoding := webencodings.lookup(declared) or default:
        with suppress(UnicodeError):
            return clean(webencodings.decode(data, encoding, "strict")[0])
    import chardet  # it takes longer to load than most documents take to prepare

    guess = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False)
    if guess["encoding"] is None:
        raise NotText("the file holds binary data, not text; save it as UTF-8 text")
    return clean(data.decode(guess["encoding"], errors="replace"))
