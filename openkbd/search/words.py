"""Text as *terms*: words without case, accents or endings.

Pages, queries and snippets all pass through here, so they agree. In scripts that use no spaces
each character is a term, and a word is found as a phrase of them. A word in Latin letters is
stemmed in its text's language, and tagged with that unless it is English: the German stem of
"corner" must not find "corn".
"""

import functools
import re
import unicodedata
from collections.abc import Callable
from itertools import chain

import Stemmer  # type: ignore[import-not-found]

from openkbd.text.marks import normalize

# Whatever can change a text's terms. An index that another edition made is thrown away.
EDITION = f"3 unicode-{unicodedata.unidata_version} snowball-{Stemmer.version()}"

Phrase = tuple[str, ...]  # terms that follow one another

ENGLISH = "en"
UNKNOWN = ""  # the language of a text that is too short to tell; it is stemmed as English
TAG, TAG_END = "@", ":"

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
# Any other script tells a word's language by itself, or one that is near enough.
_SCRIPTS = {"GREEK": "el", "CYRILLIC": "ru", "ARMENIAN": "hy", "ARABIC": "ar"}
_SCRIPTS |= {"DEVANAGARI": "hi", "TAMIL": "ta"}
# Accents are dropped before stemming, since people omit them. These endings need theirs back.
_ACCENTED_ENDINGS = {
    "fr": {"ee": "ée", "ees": "ées", "iere": "ière", "ieres": "ières"},
    "pl": {"ow": "ów"},
    "pt": {"cao": "ção", "coes": "ções"},
}
_LONGEST_WORD = 64


class _Memo(dict[str, tuple[str, ...]]):
    """Terms by the run of text between two spaces. Most runs recur, which makes this fast."""

    size = 100_000  # of all languages together
    used = 0

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, run: str) -> tuple[str, ...]:
        words = WORD.findall(run)
        found: tuple[str, ...]
        if words == [run]:
            found = (term,) if (term := stemmed(bare(run), self._language)) else ()
        else:
            found = tuple(chain.from_iterable(map(self.__getitem__, words)))
        if _Memo.used >= _Memo.size:
            _Memo.used = 0
            for memo in list(_memos.values()):
                memo.clear()
        if len(run) <= _LONGEST_WORD:
            self[run] = found
            _Memo.used += 1
        return found


_memos: dict[str, _Memo] = {}


def terms_by_run(language: str) -> Callable[[str], tuple[str, ...]]:
    """Return a function that gives the terms of a text without spaces."""
    if language not in _memos:
        _memos[language] = _Memo(language)
    return _memos[language].__getitem__


def tokens(text: str, language: str = ENGLISH) -> list[str]:
    return list(chain.from_iterable(map(terms_by_run(language), text.split())))


def remember_at_most(runs: int) -> None:
    _Memo.size = runs


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return normalize("NFKD", text).casefold().translate(_STROKES).replace("и\u0306", "й")


def bare(word: str) -> str:
    """Without case or accents, but with its ending."""
    return unicodedata.normalize("NFC", _DROPPED.sub("", folded(word[:_LONGEST_WORD])))


def stemmed(word: str, language: str) -> str:
    """Return the term for a bare word."""
    if word >= "\u0370":
        script = _SCRIPTS.get(unicodedata.name(word[0], "").partition(" ")[0])
        return (script and _stemmer(script)(word)) or word
    if language == ENGLISH or len(word) < 2 or not word.isalpha():
        return _stemmer(ENGLISH)(word)
    return tag(language) + stem(word, language)


def stem(word: str, language: str) -> str:
    for plain, accented in _ACCENTED_ENDINGS.get(language, {}).items():
        if word.endswith(plain):
            word = word.removesuffix(plain) + accented
    found = _stemmer(language or ENGLISH)(word) or word
    return found if found.isascii() else bare(found)


def tag(language: str) -> str:
    return "" if language == ENGLISH else TAG + language + TAG_END


def untagged(term: str) -> str:
    return term.rpartition(TAG_END)[2]


def language_of(term: str) -> str:
    return term[1:].partition(TAG_END)[0] if term.startswith(TAG) else ENGLISH


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    stem_word: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return stem_word
