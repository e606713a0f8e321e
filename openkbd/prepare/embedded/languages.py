"""Which language a text is in, and how to read those other than English.

Their libraries take longer to load than a document takes to compile, so each loads on first use.
"""

import re
from functools import cache, lru_cache

from openkbd.prepare.embedded.english import ENGLISH, is_listed
from openkbd.prepare.embedded.tokens import (
    CACHED_WORDS,
    TOKEN,
    Language,
    Word,
    is_word,
    own_tags,
)

_ELISION = re.compile(r"\b([cdjlmnst]|qu|dell|all|nell|un)['’](?=\w)", re.IGNORECASE)
_ONLY_ENGLISH = frozenset(
    ("the", "and", "of", "that", "this", "with", "which", "from", "it", "you")
)
_ROMANCE = ("ca", "es", "fr", "it", "pt", "ro")
_CANDIDATES = (
    *_ROMANCE,
    *("ar", "bg", "cs", "da", "de", "el", "et", "fa", "fi", "he", "hi", "hr", "hu", "id", "ko"),
    *("lt", "lv", "nl", "no", "pl", "ru", "sk", "sl", "sv", "tr", "uk"),
)
_CHINESE_NAMES = {
    "nr": "person",
    "nrfg": "person",
    "ns": "place",
    "nt": "organization",
    "nrt": "other",
}
_CHINESE_TAGS = {"n": "N", "nz": "N", "vn": "N", "eng": "N", "l": "N", "v": "V", "b": "A"}


def detect(sample: str) -> Language:
    """Return the language whose script or function words the sample uses most."""
    if max(sample, default="") >= "\u3040":
        han = sum("\u3400" <= char <= "\u9fff" for char in sample)
        kana = sum("\u3040" <= char <= "\u30ff" for char in sample)
        if han + kana > sum(map(str.isalpha, sample)) / 4:
            return _japanese() if kana > han / 10 else _chinese()
    pieces = sample.split()
    signs = [piece for piece in pieces if piece in _ONLY_ENGLISH]
    if len(set(signs)) > 2 and len(signs) > len(pieces) / 10:
        return ENGLISH
    words = [word for word in ENGLISH.words(sample) if word.tag != "."]
    # Distinct words count, since a frequent one such as "a" or "in" is in many languages.
    distinct = {word.lower: word for word in words if len(word.lower) > 1}
    english = sum(word.listed for word in distinct.values())
    if english >= 0.3 * len(distinct):
        return ENGLISH
    hits, code = max((len(distinct.keys() & _stopwords(code)), code) for code in _CANDIDATES)
    return _language(code) if hits > max(english, len(distinct) / 10, 1) else ENGLISH


def _language(code: str) -> Language:
    if code == "de":
        from openkbd.prepare.embedded.german import GERMAN

        return GERMAN
    if code in ("es", "fr"):
        from openkbd.prepare.embedded.romance import romance

        return romance(code)
    return _spaced(code)


@cache
def _stopwords(code: str) -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(code))


@cache
def _spaced(code: str) -> Language:
    """Any word that is not a function word may be a noun: repetition has to decide."""
    import Stemmer  # type: ignore[import-not-found]

    stopwords = _stopwords(code)
    has_stemmer = code not in ("bg", "he", "hr", "ko", "lv", "sk", "sl", "uk")
    stem = Stemmer.Stemmer(code).stemWord if has_stemmer else str

    @lru_cache(CACHED_WORDS)
    def word(token: str) -> Word:
        lower = token.lower()
        capital = token != lower and is_word(token)
        if code in _ROMANCE and lower in ("de", "di"):
            tag = "L"
        elif lower in stopwords:
            tag = "F"
        elif not is_word(token) or len(token) < (2 if code == "ko" else 3):
            tag = "."
        else:
            tag = "N"
        root = stem(lower)
        return Word(token, lower, root, tag, capital, is_listed(lower, root, tag))

    def words(text: str) -> list[Word]:
        return list(map(word, TOKEN.findall(_ELISION.sub(r"\1 ", text))))

    return Language(code, words, own_tags, re.compile("N{1,6}(?:LN{1,3})?"))


@cache
def _chinese() -> Language:
    import rjieba

    stopwords = _stopwords("zh")

    def word(token: str, part: str) -> Word:
        is_term = len(token) > 1 and is_word(token) and token not in stopwords
        tag = _CHINESE_TAGS.get(part, "F") if is_term else "."
        name_type = _CHINESE_NAMES.get(part, "") if is_term else ""
        return Word(token, token.lower(), token.lower(), tag, False, name_type=name_type)

    def words(text: str) -> list[Word]:
        return [word(token, part) for token, part in rjieba.tag(text)]

    # A verb beside a noun often completes a term, as in 机器学习.
    return Language("zh", words, own_tags, re.compile("A?N{1,6}(?:V(?!N)|VN(?!N))?"), space="")


@cache
def _japanese() -> Language:
    """Nouns are written in kanji and katakana, and the grammar between them in hiragana."""
    token = re.compile(r"([\u3400-\u9fff々\u30a1-\u30fa\u30fc]{2,20}|[A-Za-z]{2,20})|[ぁ-ゟ]+|\S")

    def words(text: str) -> list[Word]:
        return [
            Word(match[0], match[0].lower(), match[0].lower(), "N" if match[1] else "F", False)
            for match in token.finditer(text)
        ]

    return Language("ja", words, own_tags, re.compile("N"), space="")
