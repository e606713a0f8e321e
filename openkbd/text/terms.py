"""When two spellings are one term, and what its page is called."""

import re
import unicodedata
from functools import lru_cache

from openkbd.text.marks import normalize

MAX_SLUG_BYTES = 100

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_SIGNS = re.compile(r"(?<=[^\W\d_])(?:\++|#)(?!\w)|['’]")
# A hyphen between digits stays, or version 1.12 would be version 11.2.
_HYPHEN = re.compile(r"-(?:(?<!\d-)|(?!\d))")
_IRREGULAR_PLURALS = {
    "appendices": "appendix",
    "automata": "automaton",
    "bacteria": "bacterium",
    "buses": "bus",
    "calves": "calf",
    "children": "child",
    "corpora": "corpus",
    "crises": "crisis",
    "criteria": "criterion",
    "equilibria": "equilibrium",
    "feet": "foot",
    "formulae": "formula",
    "fungi": "fungus",
    "gases": "gas",
    "geese": "goose",
    "halves": "half",
    "indices": "index",
    "knives": "knife",
    "leaves": "leaf",
    "lenses": "lens",
    "lives": "life",
    "matrices": "matrix",
    "maxima": "maximum",
    "men": "man",
    "mice": "mouse",
    "minima": "minimum",
    "nuclei": "nucleus",
    "phenomena": "phenomenon",
    "quizzes": "quiz",
    "radii": "radius",
    "shelves": "shelf",
    "spectra": "spectrum",
    "stimuli": "stimulus",
    "teeth": "tooth",
    "theses": "thesis",
    "vertices": "vertex",
    "wives": "wife",
    "wolves": "wolf",
    "women": "woman",
}
# Without the final s, each of these is another word.
_NOT_PLURALS = frozenset({"aids", "corps", "https", "news"})
# Spelling cannot tell "caches" from "matches", so both numbers lose what might be an ending.
_NUMBER_ENDING = re.compile(
    r"""(?:
        (?<=..[^s])s                          # trait-s
      | (?:(?<=ss|ch|sh)|(?<=..[xzoi]))es?    # class-es, cach-e, box-es, movi-e
      | (?<=..[aiu])ses?                      # viru-ses, as viru-s
      | (?<=..[yeo])s[ei]s | (?<=..[yeo])se   # analy-sis, analy-ses
    )$""",
    re.VERBOSE,
)
# Inside other words they do no harm, so long as those stay unlike any third word.
_AMERICAN = {
    **{f"{stem}our": f"{stem}or" for stem in ("behavi", "col", "fav", "flav", "harb", "hon")},
    **{f"{stem}our": f"{stem}or" for stem in ("hum", "lab", "neighb", "rum", "tum", "vap")},
    **{f"{stem}re": f"{stem}er" for stem in ("cent", "fib", "met", "theat")},
    **{f"{stem}nce": f"{stem}nse" for stem in ("defe", "lice", "offe")},
    **{f"{stem}logue": f"{stem}log" for stem in ("ana", "cata", "dia")},
    **{f"{stem}lling": f"{stem}ling" for stem in ("labe", "mode", "signa", "trave", "tunne")},
    **{f"{end}ise{to}": f"{end}ize{to}" for end in "lmnt" for to in "dr"},
    "isation": "ization",
    "aluminium": "aluminum",
    "sulphur": "sulfur",
}
_BRITISH = re.compile("|".join(_AMERICAN))


def slug(name: str) -> str:
    """Return the file name for a term's page, or "" if it has no letters or digits."""
    text = normalize("NFKC", normalize("NFKC", name).casefold())
    if not text.isalnum():
        text = "-".join(_words(_SIGNS.sub(_spell_sign, text)))
    return text.encode()[:MAX_SLUG_BYTES].decode(errors="ignore").rstrip("-")


@lru_cache(1 << 14)
def term_key(name: str) -> str:
    """Return what all spellings of a term share. It depends on `slug(name)` alone."""
    head, of, rest = american(slug(name)).partition("-of-")
    return _without_number(head) + ("of" + _without_number(rest) if of else "")


def american(text: str) -> str:
    """Return what the British and the American spelling of a slug share."""
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], text)


def regular_form(word: str) -> str:
    """Return the singular of an irregular English plural, and any other word unchanged."""
    return _IRREGULAR_PLURALS.get(word, word)


def _spell_sign(sign: re.Match[str]) -> str:
    return " sharp" if sign[0] == "#" else " plus" * sign[0].count("+")


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    kept = [" "]
    for char in text:
        # Indic scripts and Thai write their vowels as marks, which `\w` would drop.
        is_mark = kept[-1] != " " and unicodedata.category(char) in ("Mn", "Mc")
        kept.append(char if char.isalnum() or is_mark else " ")
    return "".join(kept).split()


def _without_number(words: str) -> str:
    start, hyphen, last = words.rpartition("-")
    joined = _HYPHEN.sub("", start + hyphen + regular_form(last))
    if joined in _NOT_PLURALS:
        return joined
    ending = _NUMBER_ENDING.search(joined, len(joined) - 3)
    stem = joined[: ending.start()] if ending else joined
    return stem[:-1] + "i" if len(stem) > 2 and stem[-1] == "y" else stem
