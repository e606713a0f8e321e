"""From any characters to those that a page may hold."""

import re

from openkbd.text.marks import normalize

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0B])")
_LINE_END = re.compile("[\v\f\x85\u2028\u2029]")
# Controls, soft hyphens, direction overrides, surrogates, byte order marks and non-characters.
_UNWANTED = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _UNWANTED.search(text):
        text = _UNWANTED.sub("", _LINE_END.sub("\n", _TERMINAL_ESCAPE.sub("", text)))
    return normalize("NFC", text)
