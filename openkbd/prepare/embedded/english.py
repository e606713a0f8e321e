"""Parts of speech for English, from word lists, endings and neighbours."""

import re
from functools import lru_cache

from openkbd.prepare.embedded.tokens import CACHED_WORDS, TOKEN, Language, Word, is_word, own_tags
from openkbd.prepare.embedded.words import ENGLISH as LISTS
from openkbd.prepare.embedded.words import tags_of
from openkbd.text.terms import regular_form

_TAGS = tags_of(
    LISTS,
    {
        "common nouns": "N",
        "vague nouns": "N",
        "not adjectives": "N",
        "verbs": "V",
        "nouns or verbs": "X",
        "irregular pasts": "E",
        "adjectives": "A",
        "weak modifiers": "W",
        "other function words": "F",
        "objects": "O",
        "auxiliaries": "B",
        "before verbs": "M",
        "prepositions": "P",
        "determiners": "D",
    },
) | {"to": "T"}
_VERBS = LISTS["verbs"] | LISTS["nouns or verbs"]
_ADJECTIVE_ENDINGS = (
    *("able", "ible", "ous", "ful", "less", "ive", "ic", "ical", "ial", "ual"),
    *("enal", "onal", "ntal", "rtal", "ural", "ular"),
)
_VERB_ENDINGS = ("ize", "ify")
_ADDS_ES = re.compile(r"(?:ss|x|zz|ch|sh|o|[^aeo]us|ias)es$")
_IDENTIFIER = re.compile(r"`[A-Za-z]{2,20}`")
_VARIABLE = re.compile(r".|[a-z]\d|.[₀-₉]+")

_VERB_IN_CONTEXT = re.compile(
    r"""(?=[NXSsAGE])(?:
        (?<=M)[NXSs] | (?<=MF)[NXSs] | (?<=O)S   # we test, will not scale, it returns
      | (?<=T)X(?![NXsSG][PB.]) | (?<=T)[NA](?=[DO])   # to test, to parse the
      | (?<![DAW])[XSG](?=[DOW])                 # checks the
      | (?<=[NXKC])S(?=[NXAsSEGKCT])             # the compiler checks types
      | (?<=[sS])[XG]                            # programs use
      | (?<=B)[GE] | (?<=BF)[GE]                 # is running, has studied
      | (?<=[NXsSKC])E(?![NXsS])                 # the results obtained
      | ^X(?=[AKC])                              # Use simple words
    )""",
    re.VERBOSE,
)
_NOUN_IN_CONTEXT = re.compile(r"V(?<=[DA]V)(?=[NXsS])")
_IN_DOUBT = re.compile(r"V(?<=[NA]V)(?![DOW])|G(?<=[NX]G)(?=F)")


def singular(noun: str) -> str:
    """Return the singular of a noun, or the noun if it has none."""
    lower = noun.lower()
    if (regular := regular_form(lower)) != lower:
        return regular
    if not noun.endswith("s"):
        return noun
    if len(noun) > 2 and noun[:-1].isupper():
        return noun[:-1]
    if len(noun) < 4 or noun[-2] in "sui" or "." in noun or lower in LISTS["plural only"]:
        return noun
    if lower.endswith("ics") and lower[:-1] not in LISTS["not adjectives"]:
        return noun
    if lower[-2] != "e" or lower[:-1] in LISTS["singular in e"]:
        return noun[:-1]
    if lower.endswith("ies"):
        return noun[:-3] + "y"
    if lower.endswith(("yses", "theses", "gnoses")):
        return noun[:-2] + "is"
    return noun[:-2] if _ADDS_ES.search(lower) else noun[:-1]


def is_listed(lower: str, stem: str, tag: str) -> bool:
    return lower in _TAGS or (_is_verb_form(lower) if tag in "GE" else stem in _TAGS)


def _is_verb_form(lower: str) -> bool:
    root = lower.removesuffix("ing").removesuffix("ed")
    return not _VERBS.isdisjoint((root, root + "e", root[:-1], root[:-1] + "y"))


def _tag(token: str, lower: str) -> str:
    if lower in _TAGS:
        return "N" if token in ("US", "IT", "WHO") else _TAGS[lower]
    if not is_word(token) or token.endswith(".") or _VARIABLE.fullmatch(token):
        return "C" if _IDENTIFIER.fullmatch(token) else "."
    if lower.endswith(("n't", "'ll", "'d")):
        return "M"
    if lower.endswith(("'re", "'ve", "'m")):
        return "B"
    if "-" in lower:
        last = lower.rpartition("-")[2]
        tag = _tag(last, last)
        return tag if tag in "NsG" else {"X": "N", "S": "s"}.get(tag, "A")
    base = singular(lower)
    if len(base) > 5 and base.endswith(_VERB_ENDINGS):
        return "V"
    if base != lower:
        return {"V": "V", "X": "S"}.get(_TAGS.get(base, ""), "s")
    if len(lower) > 4 and lower.endswith(("ly", "ing")):
        return "F" if lower.endswith("ly") else "G"
    if len(lower) > 3 and lower.endswith("ed"):
        return "E"
    return "A" if len(lower) > 4 and lower.endswith(_ADJECTIVE_ENDINGS) else "N"


@lru_cache(CACHED_WORDS)
def _word(token: str) -> Word:
    lower = token.lower().replace("’", "'")
    tag = _tag(token, lower)
    if tag == "C":
        lower = lower[1:-1]
        vague = lower in LISTS["vague nouns"]
        return Word(token[1:-1], lower, lower, tag, False, lower in _TAGS, vague=vague)
    capital = token != token.lower() and is_word(token)
    stem = singular(token).lower() if tag in "sSN" else lower
    stem = stem.replace("-", "").replace(".", "")
    listed = is_listed(lower, stem, tag)
    return Word(token, lower, stem, tag, capital, listed, vague=stem in LISTS["vague nouns"])


def _words(text: str) -> list[Word]:
    return list(map(_word, TOKEN.findall(text)))


def _tags(words: list[Word]) -> str:
    tags = _VERB_IN_CONTEXT.sub("V", _NOUN_IN_CONTEXT.sub("N", own_tags(words)))
    for match in _IN_DOUBT.finditer(tags):
        at = match.start()
        previous, word = words[at - 1], words[at]
        if match[0] == "G":
            tag = "V" if words[at + 1].lower == "that" else "G"  # an algorithm assuming that
        else:  # with no -s, it cannot be the verb of "atomic" or "two-phase"
            is_modified = previous.tag == "A" or "-" in previous.lower
            tag = "N" if is_modified and word.lower in _VERBS else "V"
        tags = tags[:at] + tag + tags[at + 1 :]
    return tags


def _base_form(texts: list[str]) -> list[str]:
    head = texts.index("of") - 1 if "of" in texts[1:] else len(texts) - 1
    return [*texts[:head], singular(texts[head]), *texts[head + 1 :]]


_PHRASE = re.compile(r"[ANXKCGE]{0,8}(?:[sS](?=N))?(?:[NXsS]|(?<=[NXAG])G)|(?<![TMV])G")

ENGLISH = Language("en", _words, _tags, _PHRASE, _base_form)
