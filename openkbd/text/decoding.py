"""From bytes to text."""

from collections.abc import Callable
from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from openkbd.text.characters import clean

_SURE = 0.9  # chardet has less confidence in any code page, even in a wrong one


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

    guess = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False)
    if guess["encoding"] is None:
        raise NotText("the file holds binary data, not text; save it as UTF-8 text")
    if warn and guess["confidence"] < _SURE:
        warn(
            f"the encoding was guessed as {guess['encoding']}; if letters look wrong, save as UTF-8"
        )
    return clean(data.decode(guess["encoding"], errors="replace"))
