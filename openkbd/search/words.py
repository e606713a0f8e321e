"""Text as *terms*: words without case, accents or English endings.

Pages, queries and snippets all pass through here, so they agree. In scripts that use no spaces
each character is a term, and a word is found as a phrase of them.
"""

import re
import unicodedata
from itertools import chain

import Stemmer  # type: ignore[import-not-found]

from openkbd.text.marks import normalize

# Whatever can change a text's terms. An index that another edition made is thrown away.
EDITION = f"2 unicode-{unicodedata.unidata_version} snowball-{Stemmer.version()}"

HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9d"
_SPACELESS = (
    f"{HAN}{KATAKANA}\u3041-\u3096\uac00-\ud7a3"  # and hiragana, and Korean with its particles
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
)
_IGNORED = "\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d"
_MARKS = f"{_IGNORED}\u0900-\u0963\u0966-\u0df3"  # Indic vowels are no letters to `re`
# A raised number is a word of its own, since it is a power or a footnote's mark, except in a unit.
_RAISED = "⁰¹²³⁴-⁹ⁿ"
WORD = re.compile(
    rf"""( [{_SPACELESS}][\u3099\u309a\uff9e\uff9f]?
         | [a-zA-Z](?:\+\+|\#(?![a-zA-Z0-9]))
         | (?:[kcdm]?m|ft|[a-zA-Z])[²³](?![{_RAISED}])[A-Z]?(?![a-z])
         | [{_RAISED}]++ | [0-9]++(?=[₀-₉])
         | (?:[^\W_{_SPACELESS}{_RAISED}]|[{_MARKS}])++
         )(?:['’][sS]\b)?""",
    re.VERBOSE,
)
_DROPPED = re.compile(rf"[{_IGNORED}]|[^a-z0-9+#\x80-\U0010ffff]|\s")
_STROKES = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)
_stem = Stemmer.Stemmer("english", 0).stemWord

_LONGEST_WORD = 64


class _Memo(dict[str, tuple[str, ...]]):
    """Terms by the run of text between two spaces. Most runs recur, which makes this fast."""

    size = 100_000

    def __missing__(self, run: str) -> tuple[str, ...]:
        words = WORD.findall(run)
        if words == [run]:
            found = tuple(_term(run).split())
        else:
            found = tuple(chain.from_iterable(map(self.__getitem__, words)))
        if len(self) >= self.size:
            self.clear()
        if len(run) <= _LONGEST_WORD:
            self[run] = found
        return found


_memo = _Memo()


def tokens(text: str) -> list[str]:
    return list(chain.from_iterable(map(_memo.__getitem__, text.split())))


def remember_at_most(runs: int) -> None:
    _memo.size = runs


def term_of(word: str) -> str:
    return "".join(_memo[word])


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return normalize("NFKD", text).casefold().translate(_STROKES)


def _term(word: str) -> str:
    bare = unicodedata.normalize("NFC", _DROPPED.sub("", folded(word[:_LONGEST_WORD])))
    return str(_stem(bare))


STOP_TERMS = frozenset(
    tokens(
        """a about an and are as at be but by did do does for from had has have how i in is it of
        on or that the their there these they this to was were what when where which who why with"""
    )
)
