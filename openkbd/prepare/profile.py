"""What a document is compared with others by: its commonest words, and a sketch of its text.

Neither depends on the compiler, so a model changes no topic and no near-copy.
"""

import re
from collections import Counter

import msgspec

from openkbd.kb.stored import WordCount
from openkbd.prepare.embedded.languages import detect
from openkbd.prepare.embedded.words import ENGLISH
from openkbd.text.sketch import sketch

MOST_WORDS = 50
_READ_CHARS = 60_000  # of a longer text: its opening, and samples of the rest
_SAMPLES = 12
_PIECE = 2**20  # characters, to keep memory flat
_OPENING_WORDS, _OPENING_WEIGHT = 12, 2  # they are mostly the title
_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
# Where a link leads differs between a document and its page, from which a salvage reads it.
_ADDRESS = re.compile(r"\[\[[^\[\]|\n]*\||\]\([^()\n]*\)|<[^<>\n]*>")
_NOUN_TAGS = "NsXS"


def text_sketch(markdown: str) -> bytes:
    pieces = (markdown[start : start + _PIECE] for start in range(0, len(markdown), _PIECE))
    return sketch(_ADDRESS.sub(" ", piece) for piece in pieces)


def packed_words(markdown: str) -> bytes:
    return msgspec.msgpack.encode(common_words(markdown))


def common_words(markdown: str) -> list[WordCount]:
    """Return its commonest nouns, with the usual spelling of each."""
    text = _ADDRESS.sub(" ", _excerpt(_CODE.sub("", markdown).strip() or markdown))
    middle = text[len(text) // 3 :]
    words = detect(f"{text[:300]} {middle[:500]}").words(text)
    words += words[:_OPENING_WORDS] * _OPENING_WEIGHT
    nouns = Counter([(word.stem, word.text) for word in words if word.tag in _NOUN_TAGS])
    stems: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for (stem, spelling), count in nouns.most_common():
        if stem not in ENGLISH["vague nouns"]:
            stems[stem] = stems.get(stem, 0) + count
            spellings.setdefault(stem, spelling)
    return [WordCount(stem, n, spellings[stem]) for stem, n in stems.most_common(MOST_WORDS)]


def _excerpt(text: str) -> str:
    if len(text) <= _READ_CHARS:
        return text
    starts = range(0, len(text), len(text) // _SAMPLES + 1)
    return "\n".join(text[start : start + _READ_CHARS // _SAMPLES] for start in starts)
