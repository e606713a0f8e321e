"""Words, and the one-letter tags that let a regular expression find phrases among them.

N noun        s plural noun    A adjective   G -ing form   E past form    V verb
X noun or verb, S with -s      W weak modifier             C inline code  K part of a name
D determiner  P preposition    T "to"        M comes before a verb        B auxiliary
O object      F other function word          L links two nouns            H title, as "Mme"
. anything else
"""

import re
from collections.abc import Callable

from msgspec import Struct

from openkbd.text.runs import RAISED

FUNCTION_TAGS = "DPTMBOFL"


class Word(Struct, frozen=True, gc=False):
    text: str
    lower: str
    stem: str  # shared by the word's inflections
    tag: str
    capital: bool  # it has a capital letter
    listed: bool = False  # it is an everyday word, in any inflection
    name_type: str = ""  # set where the language's own tagger recognises names
    vague: bool = False  # it is never a subject, as "example" and "week" are not


class Language(Struct, frozen=True):
    code: str
    words: Callable[[str], list[Word]]
    tags: Callable[[list[Word]], str]  # one for each word, in the light of its neighbours
    phrase: re.Pattern[str]  # over tags: a noun phrase
    base_form: Callable[[list[str]], list[str]] = list  # of a noun phrase
    space: str = " "
    capitalises_nouns: bool = False
    head_first: bool = False  # a noun comes before its adjectives


# `\w` lacks the combining marks of Hebrew, Arabic and the Indic scripts. It has raised digits,
# which are no part of a word.
_LETTERS = (
    rf"(?:[^\W{RAISED}]++|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
)
TOKEN = re.compile(
    rf"""\ ?+(?:`(?=\$[^`]+\$`))?(  # a formula is no code, which could be part of a term
        et\ al\b | GmbH\ &\ Co\.?\ KG(?:aA)?\b | AG\ &\ Co\.?\ KG\b | [A-Za-z]++(?=[ ,]) | ,
      | e\.\ [VK]\. | S\.\ [AL]\.(?!\ [A-Z])
      | (?<=`)\$[^`]+\$` | `[^`]+`
      | (?:https?://|www\.)\S+ | [\w.+-]{{1,64}}+@[\w.-]+
      | [\w.-]{{1,64}}+(?:/[\w-]{{1,64}}+){{1,9}}\.[a-z]+
      | (?:[A-Za-z]\.){{2,}} | [JS]r\.
      | (?:[A-Z]|Mrs?|Ms|Dra?|Srt?a|Dña|Hr|Prof|St|Mt|Gen|Sen|Gov|Rev)\.(?=\ \w)
      | [Ll]et['’]s\b | ['’]s\b
      | {_LETTERS}+(?:(?:[-&]|\.(?=[a-z\d])|['’](?!s\b)){_LETTERS}+)*(?:\+\+|\#(?!\w))?
      | \S
    )""",
    re.VERBOSE,
)
MAX_WORD_CHARS = 40
# Enough for the vocabulary of a long book; it bounds a long-lived worker's memory.
CACHED_WORDS = 1 << 15

_NOT_A_WORD = re.compile(r"[_@/]|^\W|^\d(?![A-Z]+$)|\d{4}|\d[a-f]+\d|^[a-z-]{2,}\.[a-z]")
_NO_SPACE = re.compile(r" (?=,|['’]s\b)|(?<=\b[cdjlmnstCDL]['’]) ")


def is_word(token: str) -> bool:
    """Tell words from numbers, signs, addresses and identifiers."""
    return len(token) <= MAX_WORD_CHARS and (token.isalpha() or not _NOT_A_WORD.search(token))


def own_tags(words: list[Word]) -> str:
    return "".join([word.tag for word in words])


def join(texts: list[str], space: str = " ") -> str:
    """Put words together as they were written."""
    text = space.join(texts)
    return text if text.replace(" ", "").isalnum() else _NO_SPACE.sub("", text)
