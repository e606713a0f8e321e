"""Parts of speech for French and Spanish, from word lists, endings and neighbours."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

import stopwordsiso

from openkbd.prepare.embedded.tokens import CACHED_WORDS, TOKEN, Language, Word, is_word
from openkbd.prepare.embedded.words import read, tags_of

_ELISION = re.compile(r"(?i)((?:[cdjlmnst]|\w*qu)['’])(.+)")
_CLOSED = {
    "other function words": "F",
    "auxiliaries": "B",
    "before verbs": "M",
    "prepositions": "P",
    "links": "L",
    "determiners": "D",
    "titles": "H",
}
_OPEN = {"common nouns": "N", "vague nouns": "N", "weak modifiers": "W"}
_ENDINGS = {
    "noun endings": "N",
    "adjective endings": "A",
    "participles": "E",
    "infinitives": "G",
}
_ACCENTED = dict(zip("aeio", "áéíó", strict=True))
_PLAIN = str.maketrans("áéíóú", "aeiou", "-")
_PHRASE = re.compile("NA{0,2}(?:LNA?)?")


def _french_singular(word: str) -> str:
    if word.endswith("aux") and len(word) > 5:
        return word[:-1] if word.endswith("eaux") else word[:-2] + "l"
    return re.sub(r"(?<=..[^aiuoès])s$|(?<=.[jfi]eu)x$", "", word)


def _spanish_singular(word: str) -> str:
    if len(word) < 4 or not word.endswith(("as", "es", "os")):
        return word
    if word.endswith("ces") and word[-4] in "aeiouí" and not word.endswith("dices"):
        return word[:-3] + "z"
    if not re.search(r"[aeiouí][lrndyj]es$|[eí]ses$", word) or word.endswith("ajes"):
        return word[:-1]
    word = word[:-2]
    if word.endswith("en") and word.translate(_PLAIN) != word:  # imágenes, órdenes
        return word.translate(_PLAIN)
    if word[-1] in "ns" and len(word) > 4:  # regiones, intereses
        return word[:-2] + _ACCENTED.get(word[-2], word[-2]) + word[-1]
    return word


_LANGUAGES: dict[str, tuple[str, Callable[[str], str]]] = {
    "fr": ("french.txt", _french_singular),
    "es": ("spanish.txt", _spanish_singular),
}


class _Lexicon:
    """What a word is by itself: N, A, E, G and V are guesses by its ending, and X is no guess."""

    def __init__(self, code: str) -> None:
        file_name, self._singular = _LANGUAGES[code]
        self._lists = lists = read(file_name)
        self._closed, self._open = tags_of(lists, _CLOSED), tags_of(lists, _OPEN)
        self._stopwords = stopwordsiso.stopwords(code)
        self._endings = [(tuple(lists[section]), tag) for section, tag in _ENDINGS.items()]
        self._split = lru_cache(CACHED_WORDS)(self._read)

    def words(self, text: str) -> list[Word]:
        return [word for token in TOKEN.findall(text) for word in self._split(token)]

    def base_form(self, texts: list[str]) -> list[str]:
        """What follows "de" keeps its number, as in "base de données"."""
        links = (at for at, text in enumerate(texts) if text in self._lists["links"])
        end = next(links, len(texts))
        return [*map(self.singular, texts[:end]), *texts[end:]]

    def singular(self, word: str) -> str:
        if "-" in word:
            return "-".join(map(self.singular, word.split("-")))
        if word[:-1] in self._lists["plural in s"] and word[-1] == "s":
            return word[:-1]
        if word[:-1] in self._open and word[-1] == "s" and word not in self._open:
            return word[:-1]
        return word if word in self._lists["invariable"] else self._singular(word)

    def _read(self, token: str) -> tuple[Word, ...]:
        elided = _ELISION.fullmatch(token)
        return tuple(map(self._word, elided.groups() if elided else [token]))

    def _word(self, token: str) -> Word:
        lower = token.lower().replace("’", "'")
        capital = token != token.lower() and is_word(token)
        # With a stop, a letter is an initial, except for "M." as in Monsieur.
        is_title = token[-1] == "." and self._closed.get(lower[:-1]) == "H"
        if tag := "H" if is_title else self._closed.get(lower):
            return Word(token, lower, lower, tag, capital, listed=True)
        if not is_word(token) or len(token) < 2 or token.endswith("."):
            return Word(
                token, lower, lower, "D" if token.isdigit() and len(token) < 4 else ".", capital
            )
        base = self.singular(lower)
        tag = self._open.get(base, "")
        listed, vague = bool(tag), base in self._lists["vague nouns"]
        tag = tag or self._guess(lower, base)
        return Word(token, lower, base.translate(_PLAIN), tag, capital, listed, vague=vague)

    def _guess(self, lower: str, base: str) -> str:
        if lower in self._stopwords or lower.endswith(("amente", "emente", "lmente", "mment")):
            return "F"
        if len(lower) > 4 and lower.endswith(tuple(self._lists["verb endings"])):
            is_plural = lower.endswith(("ions", "ismos")) or base.endswith(("son", "çon"))
            if not is_plural:
                return "V"
        return next((tag for endings, tag in self._endings if base.endswith(endings)), "X")


def _tags(words: list[Word]) -> str:
    """A noun follows a determiner or preposition, and its adjectives follow the noun."""
    tags = ""
    for at, word in enumerate(words):
        tag = word.tag
        if tag in "NXAEGV":
            following = words[at + 1].tag if at + 1 < len(words) else "."
            tag = _in_context(word, words[at - 1], tags, following)
            if word.vague and following == "L":  # "type de moteur" is about the motor
                tag = "W"
        tags += tag
    return tags


def _in_context(word: Word, previous: Word, before: str, following: str) -> str:
    tag, last = word.tag, before[-1:]
    is_plural = word.lower.endswith(("s", "x"))
    if word.capital and before:
        return "V" if tag == "G" and last != "D" else "N"
    if last == "W":  # it may stand on either side of its noun
        last = before.rstrip("W")[-1:]
    if last == "D":
        return "V" if before.endswith("MD") else "N"
    if last in ("P", "L"):
        is_gerund = previous.lower == "en" and word.lower.endswith("ant")
        is_verb = is_gerund or (tag in "GV" and not is_plural) or (following == "D" and tag != "N")
        return "V" if is_verb else "N"
    if last in ("M", "B"):
        return "V"
    if last in ("N", "A") and not previous.capital:
        agrees = is_plural == previous.lower.endswith(("s", "x")) or before.endswith("LN")
        # A participle with a complement starts a clause, and a verb has an object.
        is_verb = tag in "VG" or (tag in "XE" and following in "DPM") or word.lower.endswith("ment")
        return "A" if agrees and not is_verb and not word.listed else "V"
    if not before:
        # An order has its object next, and a noun that opens a sentence has no article.
        is_noun = tag == "N" or following in ".LBAE" or (is_plural and following != "D")
        return "N" if is_noun and tag not in "GV" else "V"
    is_in_list = previous.lower in (",", "et", "ou", "y", "e", "o", "(", ":")
    return "N" if is_in_list and (tag == "N" or (tag == "X" and is_plural)) else "V"


@cache
def romance(code: str) -> Language:
    lexicon = _Lexicon(code)
    return Language(code, lexicon.words, _tags, _PHRASE, lexicon.base_form, head_first=True)
