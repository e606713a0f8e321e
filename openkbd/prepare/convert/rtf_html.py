"""The HTML that Outlook wraps in RTF, which is often the only rich body that a message has."""

import codecs
import re

_TOKEN = re.compile(
    rb"""\\(?P<word>[a-z]{1,32})(?P<number>-?\d{1,10})?\ ? | \\'(?P<hex>[0-9a-fA-F]{2})
       | \\(?P<symbol>.) | (?P<brace>[{}]) | (?P<text>[^\\{}\r\n]++)""",
    re.VERBOSE | re.DOTALL,
)
_CODE_PAGE = re.compile(rb"\\ansicpg(\d{1,5})")
_FONT = re.compile(rb"\\f(\d{1,10})[^{};]{0,80}?\\fcharset(\d{1,3})")
_FONT_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_FONT_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_TABLES = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext")
_CHARACTERS = {b"par": "\n", b"line": "\n", b"tab": "\t", b"~": "\xa0", b"_": "-", b"bullet": "•"}
_CHARACTERS |= {b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”"}
_CHARACTERS |= {b"endash": "–", b"emdash": "—", b"\\": "\\", b"{": "{", b"}": "}"}


def unwrap(rtf: bytes) -> str | None:
    """Return None if it is RTF of its own. What only serves an RTF reader is marked `htmlrtf`."""
    if b"\\fromhtml1" not in rtf[:200]:
        return None
    default = int(found[1]) if (found := _CODE_PAGE.search(rtf)) else 1252
    pages = {int(font): _FONT_PAGES.get(int(kind), default) for font, kind in _FONT.findall(rtf)}
    pieces: list[str] = []
    pending = bytearray()  # a character may take several escapes
    outer: list[tuple[bool, bool, int, int]] = []
    is_skipped, is_muted, page, stand_ins, to_drop = False, False, default, 1, 0
    for token in _TOKEN.finditer(rtf):
        is_shown = not (is_skipped or is_muted)
        if data := token["text"] or bytes.fromhex((token["hex"] or b"").decode()):
            pending += data[to_drop:] * is_shown
            to_drop = max(0, to_drop - len(data))
            continue
        if pending:
            pieces.append(_decode(pending, page))
            pending.clear()
        word, number, to_drop = token["word"] or token["symbol"], int(token["number"] or 1), 0
        if token["brace"] == b"{":
            outer.append((is_skipped, is_muted, page, stand_ins))
        elif token["brace"] and outer:
            is_skipped, is_muted, page, stand_ins = outer.pop()
        elif word == b"*" or word in _TABLES:
            is_skipped = True
        elif word == b"htmltag":
            is_skipped, is_muted, page = False, False, default
        elif word == b"htmlrtf":
            is_muted = bool(number)
        elif word == b"f":
            page = pages.get(number, default)
        elif word == b"uc":
            stand_ins = max(0, number)
        elif word == b"u":
            pieces.append(chr(number % 2**16) * is_shown)
            to_drop = stand_ins
        elif is_shown:
            pieces.append(_CHARACTERS.get(word, ""))
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _decode(data: bytearray, page: int) -> str:
    try:
        return codecs.decode(data, f"cp{page}", "replace")
    except LookupError:
        return data.decode("cp1252", "replace")
