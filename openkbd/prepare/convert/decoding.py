"""From bytes to text."""

import charset_normalizer

from openkbd.prepare.convert.characters import clean
from openkbd.prepare.convert.errors import ConversionError


def decode(data: bytes) -> str:
    # A text that merely mentions "charset=..." declares nothing, so the library must not look.
    match = charset_normalizer.from_bytes(data, preemptive_behaviour=False).best()
    if match is None:
        raise ConversionError("the file holds binary data, not text; save it as UTF-8 text")
    return clean(str(match))
