"""Hidden text in RTF, and text that a tracked change deletes."""

import re
from collections.abc import Iterator

from openkbd.prepare.convert.hidden import HIDDEN_TEXT, Styles

_SIGN = re.compile(rb"\\(?:v|deleted)(?![a-zA-Z])")
_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.?|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = frozenset(
    b"u tab line emdash endash emspace enspace bullet lquote rquote "
    b"ldblquote rdblquote chftn".split()
)
_STRUCTURE = (b"\\*", b"\\\n", b"\\\r")
_OBJECTS = frozenset(b"footnote pict shppict shp object mmath".split())  # they go whole
_ENTRIES = (b"xe", b"tc")  # for an index or contents: always hidden, and missed by nobody
# Groups that hold no running text, and so stay as they are.
_NOT_TEXT = frozenset(
    b"fonttbl colortbl stylesheet listtable listoverridetable info fldinst "
    b"bkmkstart bkmkend".split()
)


def strip(data: bytes, warnings: list[str]) -> bytes:
    if not _SIGN.search(data):
        return data
    styles, kept = Styles(), bytearray()
    # By each open group: what hides its text, and the kind of group that it is in.
    stack: list[tuple[frozenset[bytes], bytes]] = []
    causes: frozenset[bytes] = frozenset()
    style: dict[bytes, int] = {}  # the one that is being defined
    group, has_words = b"", False
    for token, word, number in _tokens(data):
        if token == b"{":
            stack.append((causes, group))
        elif token == b"}":
            if style:
                key = style.get(b"s", style.get(b"cs", 0))
                styles.define(
                    key, style[b"v"] != 0 if b"v" in style else None, style.get(b"sbasedon")
                )
                style = {}
            causes, group = stack.pop() if stack else (causes, group)
        elif group == b"stylesheet":
            if word in (b"s", b"cs", b"v", b"sbasedon"):
                style[word] = number
        elif group in _OBJECTS:
            has_words = True
            continue
        elif group in _NOT_TEXT:
            pass
        elif word in _NOT_TEXT or word in _ENTRIES:
            group = word
        elif causes and word in _OBJECTS:
            group = word
            continue
        elif word in (b"v", b"deleted"):
            causes = causes | {word} if number else causes - {word}
        elif word == b"plain":
            causes = frozenset()
        elif word in (b"s", b"cs") and styles.hides(number):
            causes |= {b"v"}
        elif causes and (word in _CHARACTERS or not (word or token in _STRUCTURE)):
            has_words |= bool(token.strip()) and group not in _ENTRIES
            continue
        kept += token
    if has_words:
        warnings.append(HIDDEN_TEXT)
    return bytes(kept)


def _tokens(data: bytes) -> Iterator[tuple[bytes, bytes, int]]:
    """Yield each piece, with its control word and that word's number."""
    position = 0
    while token := _TOKEN.match(data, position):
        word, number = token[1] or b"", int(token[2] or 1)
        start, position = position, token.end() + (max(0, number) if word == b"bin" else 0)
        yield data[start:position], word, number
