"""German nouns, known by their capital, and their base forms, by their ending or last part."""

import re
from collections.abc import Iterator
from functools import lru_cache

import stopwordsiso

from openkbd.prepare.embedded.capitals import KNOWN
from openkbd.prepare.embedded.tokens import CACHED_WORDS, TOKEN, Language, Word, is_word, own_tags
from openkbd.prepare.embedded.words import read, tags_of

_LISTS = read("german.txt")
_TAGS = dict.fromkeys(stopwordsiso.stopwords("de") - {"ag"}, "F") | tags_of(
    _LISTS,
    {
        "other function words": "F",
        "auxiliaries": "B",
        "prepositions": "P",
        "determiners": "D",
        "titles": "H",
    },
)
# A gender is written as the ending that it gives an adjective.
_GENDERS = tags_of(
    _LISTS,
    {"vague nouns": "", "plural in er": "", "masculine": "er", "feminine": "e", "neuter": "es"},
)
_DERIVED = re.compile(
    r"""(?<=...)(?:(?P<e>ung|heit|keit|schaft|ion|tät|enz|anz|ik|tur|[^aeiou]ei|iz)(?:en)?
      | (?P<er>ismus|ling|ist|tor)(?:en|s)? | (?P<es>ment|tum)(?:e|en|s|es)?
      | (?P<nis>nis)(?:se[ns]?)? | (?P<ie>(?:log|graf|graph|nom|er|rg|or|ap|om)ie)n?
      | (?P<in>erin|tin)nen | (?P<ent>ent|ant|aut|eur)en)$""",
    re.VERBOSE,
)
_DERIVED_GENDERS = {"nis": "", "ie": "e", "in": "e", "ent": "er"}
_ADJECTIVE = re.compile(rf"(.{{3,}}(?:{'|'.join(_LISTS['classifying endings'])}))e[mnrs]?")
_ENDING = re.compile(r"(?<=...)(?:e[mnrs]|[ens])$")
_SURE_ENDING = re.compile(r"(?<=...e[lr])[ns]$|(?<=...en|...um)s$")
_NOUN_ENDING = re.compile(r"(?<=...)(?:e[ns]|[es])$")
_UMLAUT = re.compile(r"(?:au|[aou])(?=[^aeiou]*(?:e[lnr])?$)")
_NO_NOUN = re.compile(r"(?:[est]|en|end)$")
_ADVERB = re.compile(r".{3,}(?:ig|lich|isch|bar|weise)")
_SHORTEST_HEAD = 4


def _inflections(noun: str) -> Iterator[str]:
    changed = _UMLAUT.sub(lambda v: "äöü"["aou".index(v[0][0])] + v[0][1:], noun)
    if noun in _LISTS["plural in er"]:
        yield from (changed + "er", changed + "ern", noun + "es", noun + "s")
    elif noun.endswith(("e", "el", "en", "er")):
        yield from (noun + "n", noun + "s")
    else:
        yield from (noun + ending for ending in ("e", "en", "s", "es"))
        yield from (changed + "e", changed + "en")


_NOUNS = {form: noun for noun in sorted(_GENDERS) for form in _inflections(noun)}
_NOUNS |= {noun: noun for noun in _GENDERS}


def _noun(lower: str) -> tuple[str, str] | None:
    """Return the base form and gender of a word that has the shape of a common noun."""
    for at in (0, *range(2, len(lower) - _SHORTEST_HEAD + 1)):
        if head := _NOUNS.get(lower[at:]):
            return lower[:at] + head, _GENDERS[head]
    if (derived := _DERIVED.search(lower)) and (group := derived.lastgroup):
        return lower[: derived.end(group)], _DERIVED_GENDERS.get(group, group)
    return None


@lru_cache(CACHED_WORDS)
def _word(token: str) -> Word:
    """N is a common noun, and X a word with a capital that may be a noun or a name."""
    lower = token.lower()
    capital = token != lower and is_word(token)
    tag = _TAGS.get(lower.rstrip("."), "")
    if tag and not (tag == "F" and capital and lower in _NOUNS):
        return Word(token, lower, lower, tag, capital, listed=True)
    if not is_word(token) or len(token) < 2 or token.endswith("."):
        return Word(token, lower, lower, ".", capital)
    if not capital or (token[0].islower() and "-" in token and token[-1].islower()):
        tag = "A" if _ADJECTIVE.fullmatch(lower) else "W" if _ENDING.search(lower) else "V"
        return Word(token, lower, _ENDING.sub("", lower), tag, capital=False)
    is_known = lower in KNOWN or token.isupper()
    if not is_known and (noun := _noun(lower)):
        base = noun[0]
        is_vague = base in _LISTS["vague nouns"]
        return Word(token, lower, base.replace("-", ""), "N", True, base in _NOUNS, vague=is_vague)
    stem = lower if is_known else _NOUN_ENDING.sub("", _SURE_ENDING.sub("", lower))
    return Word(token, lower, stem.replace("-", ""), "X", capital=True)


def _words(text: str) -> list[Word]:
    return list(map(_word, TOKEN.findall(text)))


def _tags(words: list[Word]) -> str:
    tags = own_tags(words)
    # The first word has its capital whatever it is.
    if len(words) > 2 and tags[0] == "X" and (first := words[0].lower) not in KNOWN:
        if tags[1] in "NX" and _ENDING.search(first):
            tags = ("A" if _ADJECTIVE.fullmatch(first) else "W") + tags[1:]
        elif _ADVERB.fullmatch(first) or (tags[1] in "DPF." and _NO_NOUN.search(first)):
            tags = "V" + tags[1:]
    # An adjective joins a term only if it can be given the right ending.
    return re.sub("A(?=N)", lambda a: "A" if _gender(words[a.end()].lower) else "W", tags)


def _gender(lower: str) -> str:
    return noun[1] if (noun := _noun(lower)) else ""


def _base_form(texts: list[str]) -> list[str]:
    """The noun of a name stays plural, as in "Vereinigte Staaten"."""
    *adjectives, noun = texts
    lower = noun.lower()
    base, ending = _noun(lower) or (_SURE_ENDING.sub("", lower), "")
    if adjectives and adjectives[0].istitle() and base != lower and lower[-1] != "s":
        base, ending = lower, "e"
    if len(lower) == len(noun):  # the base keeps the capitals
        noun = "".join(c.upper() if n.isupper() else c for c, n in zip(base, noun, strict=False))
    return [*(_ENDING.sub(ending, word) if ending else word for word in adjectives), noun]


GERMAN = Language("de", _words, _tags, re.compile("A?N|X"), _base_form, capitalises_nouns=True)
