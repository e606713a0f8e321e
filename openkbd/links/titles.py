"""Matching a bibliography's entries with titles, whatever their case, hyphens and accents."""

import re
from collections.abc import Iterator

from openkbd.text.marks import normalize

LEAST_WORDS = 3  # a shorter title is as likely a journal's name, or a phrase
_MOST_CLAUSES = 8
# A stretch of an entry between full stops, quotation marks, italics or brackets.
PHRASE = re.compile(
    r"""[^\W_] (?: [^.?!"“”„«»*_\[\]<>|`$\n] | \.(?=\d) | (?<=\bvs)\.
                 | \n(?![\ \t]*+(?:[-*+>\#\n]|\d+[.)]\ )) )*+""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[,:;()\u2013\u2014]|\s-+\s|(?<!\w)['\u2018]|['\u2019](?!\w)")
_NOT_LETTERS = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W\d_]{2,}")


def cited_title(phrase: str) -> str | None:
    """Return the reference for a phrase that may be a title, or may hold one between commas."""
    clauses = [clause for clause in map(_words, _CLAUSE_END.split(phrase)) if clause]
    is_names = len(clauses) > 1 and all(len(_WORD.findall(clause)) < 2 for clause in clauses)
    if is_names or len(_WORD.findall(phrase)) < LEAST_WORDS or len(phrase) > 400:
        return None
    return "title:" + ",".join(clauses[-_MOST_CLAUSES:])


def possible_titles(cited: str) -> list[str]:
    """Return the key of each run of clauses, longest first."""
    clauses = cited.split(",")
    ends = range(1, len(clauses) + 1)
    runs = (" ".join(clauses[start:end]) for end in ends for start in range(end))
    return sorted(set(_keys(runs)), key=lambda key: (-len(key), key))


def own_titles(title: str) -> Iterator[str]:
    """A title is also cited without its subtitle, and an entry is cut at a full stop in it."""
    main = re.split(r"[:?.!]\s|\s[-\u2013\u2014]+\s", title, maxsplit=1)[0]
    return _keys(iter({_words(title), _words(main)}))


def _keys(titles: Iterator[str]) -> Iterator[str]:
    """Spaces are left out, since a word may be broken at the end of a line."""
    return (f"title:{t.replace(' ', '')}" for t in titles if len(_WORD.findall(t)) >= LEAST_WORDS)


def _words(text: str) -> str:
    plain = text if text.isascii() else re.sub("[\u0300-\u036f]", "", normalize("NFKD", text))
    return _NOT_LETTERS.sub(" ", plain.casefold()).strip()
