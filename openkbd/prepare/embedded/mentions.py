"""The phrases that a document uses, and the abbreviations that it defines.

Any of them may be another document's term. So the whole text is read, however long it is and
whoever wrote its digest, and without a tagger, which is slow and would miss some.
"""

import heapq
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from openkbd.kb.digest import Digest, Usage
from openkbd.prepare.embedded.abbreviations import defined_in
from openkbd.prepare.embedded.languages import detect
from openkbd.prepare.embedded.tokens import CACHED_WORDS, MAX_WORD_CHARS, Language
from openkbd.prepare.embedded.words import ENGLISH
from openkbd.text.parts import parts
from openkbd.text.terms import term_key

MAX_WORDS = 4
MAX_PHRASES = 100_000  # the most used ones, of a huge document
MAX_TIMES = 99
_PART_CHARS = 1_000_000
_CACHED_RUN_CHARS = 60

_LINKING = frozenset(("of", "de", "di"))
_FUNCTION_WORDS = frozenset().union(
    *(ENGLISH[kind] for kind in ("determiners", "prepositions", "before verbs", "auxiliaries")),
    *(ENGLISH[kind] for kind in ("objects", "other function words")),
) - {*_LINKING, "zero", "two", "three"}
# "US" and "WHO" are names. A token is empty if it is no word.
_BREAKS = dict.fromkeys(("", *_FUNCTION_WORDS, *map(str.title, _FUNCTION_WORDS)), "|")
_NO_TERMS = ENGLISH["verbs"] | ENGLISH["irregular pasts"] | ENGLISH["weak modifiers"] | _LINKING
_MARKUP = re.compile(r"\]\([^()\n]{0,500}\)|https?://\S+|<!-- page \d+ -->|[\[\]*`]")
_LETTER = r"(?:[^\W_]++|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"""\ *+(?: ([A-Za-z]++(?=[ ,]) | (?:[A-Z]\.){{1,6}}(?!\w)
               | (?!\d++(?![^\W_]|-[A-Za-z])){_LETTER}++(?:(?:[-‐&]|['’](?!s\b)){_LETTER}++)*+
                 (?:\+\+|\#(?!\w))? (?:['’]s\b)?)
             | \n\n | \d++ | [^\w\s]++ | _ )""",
    re.VERBOSE,
)
_LONG_NAME = re.compile(
    r"[A-Z][\w'’.-]++(?: (?:(?:of|for|and|the|on|in|v[ao]n|der?) ){0,2}[A-Z][\w'’-]++){1,7}"
)
_HEADING = re.compile(r"\n#{1,6} [\d. ]*+(.{1,80})(?=\n)")
# What stands outside sentences: lines with no stop, the words that open a paragraph or a field,
# a table's head, and the entries of a bibliography.
_APART = re.compile(
    r"""\n(?: (?<=\n\n)[^\W\d_](?:.{0,50}+(?:\n.{1,50}+){0,9}+(?<![.?])(?=\n\n)|[\w -]{0,24})
            | [\w -]{1,30}+:(?=\ )
            | \|.*+(?=\n\|[ :]*-)
            | (?=.{0,60}?\b[A-Z]\.[ ,]).{0,500}\b(?:19|20)\d\d\b.{0,80}+(?=\n) )""",
    re.VERBOSE,
)


def with_mentions(digest: Digest, markdown: str) -> Digest:
    """Return the digest as it is stored: its incidental terms become mere mentions."""
    terms = (*digest.concepts, *digest.entities, *digest.runners_up)
    reading = _Reading(detect(markdown[len(markdown) // 2 :][:400] + markdown[:400]))
    for part in parts([markdown], _PART_CHARS):
        reading.read(_MARKUP.sub("", f"\n\n{part}\n\n"))
    abbreviations = defined_in(markdown, terms)
    return replace(
        digest,
        concepts=tuple(term for term in digest.concepts if not term.incidental),
        entities=tuple(term for term in digest.entities if not term.incidental),
        usage=reading.usage(itertools.chain((term.name for term in terms), *abbreviations)),
        abbreviations=abbreviations,
    )


class _Reading:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._times: Counter[str] = Counter()
        self._apart: Counter[str] = Counter()
        self._headings: set[str] = set()
        self._plain: set[str] = set()  # words that it has in lower case
        self._capitalised: set[str] = set()

    def read(self, text: str) -> None:
        if len(self._times) > 10 * MAX_PHRASES:
            self._forget_rare_ones()
        runs, headings = self._runs(text), _HEADING.findall(text)
        times = Counter(_keys_in(runs))
        names = (name for name in _LONG_NAME.findall(text) if name.count(" ") > 1)
        times.update([key for key in map(term_key, names) if key not in times])
        self._times.update(times)
        self._apart.update(_keys_in(self._runs(" | ".join(_APART.findall(text) + headings))))
        self._headings.update(map(term_key, headings))
        for word in set(runs.split()):
            (self._plain if word.islower() else self._capitalised).add(_word(word).alone)

    def usage(self, names: Iterable[str]) -> tuple[Usage, ...]:
        """Of what is used once, only the document's terms, abbreviations and headings are kept."""
        times, headings = self._times, self._headings
        kept = {key for key, count in times.items() if count > 1} | (headings & times.keys())
        if len(kept) > MAX_PHRASES:
            kept = set(heapq.nlargest(MAX_PHRASES, kept, key=lambda key: (times[key], key)))
        for name in names:
            kept.add(key := term_key(name))
            if len(name) > len("WHO") and _FUNCTION_WORDS.issuperset(name.lower().split()):
                self._apart[key] = times[key] + 1  # capitals for emphasis
        plain = self._plain - self._capitalised
        groups: dict[tuple[int, bool, bool], list[str]] = defaultdict(list)
        for key in sorted(kept - {""}):
            count = times.get(key, 1)
            # A section may well repeat its heading once.
            is_apart = count <= self._apart.get(key, 0) + (key in headings)
            groups[min(count, MAX_TIMES), is_apart, key not in plain].append(key)
        return tuple(Usage(*how, " ".join(keys)) for how, keys in groups.items())

    def _runs(self, text: str) -> str:
        """Return its words, with a "|" for whatever no phrase reaches across."""
        language, breaks = self._language, _BREAKS
        if not language.space:
            lines = (language.words(f"{line}。") for line in text.split("\n"))
            text = " ".join(word.text for words in lines for word in words)
        tokens = _TOKEN.findall(text)
        if language.code != "en":
            lower = (token for token in set(tokens) - _LINKING if token.islower())
            small = (t for t in lower if all(w.tag in "DPTMBOF" for w in language.words(t)))
            breaks = dict.fromkeys(("", *small), "|")
        return " ".join(map(breaks.get, tokens, tokens)).replace("-", " ").replace("‐", " ")

    def _forget_rare_ones(self) -> None:
        """Only a huge table has so many, and memory must stay bounded."""
        self._times = Counter(dict(self._times.most_common(5 * MAX_PHRASES)))
        self._apart = Counter({k: n for k, n in self._apart.items() if k in self._times})
        for keys in (self._headings, self._plain, self._capitalised):
            keys.intersection_update(self._times)


class _Word(NamedTuple):
    """What a word adds to the key of a phrase, by its place there."""

    alone: str
    inner: str
    last: str


@lru_cache(CACHED_WORDS)
def _word(word: str) -> _Word:
    if len(word) > MAX_WORD_CHARS:
        return _Word("", "", "")
    alone = "" if word in _NO_TERMS else term_key(word.removesuffix("'s").removesuffix("’s"))
    last = "" if word in _LINKING else term_key(f"qqq {word}")[3:]
    return _Word(alone, term_key(f"{word} qqq")[:-3], last)


def _keys_in(runs: str) -> Iterable[str]:
    found = (run for run in runs.split("|") if len(run) > 1)
    keys = ((_cached_keys if len(run) < _CACHED_RUN_CHARS else _keys)(run) for run in found)
    return itertools.chain.from_iterable(keys)


def _keys(run: str) -> list[str]:
    """Return the key of each phrase in it, as `term_key` would, but faster."""
    keys: list[str] = []
    ended: list[str] = []  # with the last word
    starts: list[str] = []  # of the phrases that end with the next word
    for word in run.split():
        alone, inner, last = _word(word)
        if word == "of":  # the word before it bears the phrase's number
            starts, ended = [key + word for key in ended[2 - MAX_WORDS :] if key], []
        elif starts and inner:
            ended = [start + last for start in starts if last] + [alone]
            starts = [start + inner for start in starts[2 - MAX_WORDS :]] + [inner]
        else:
            starts, ended = [inner] if inner else [], [alone]
        keys += ended
    return keys


_cached_keys = lru_cache(CACHED_WORDS)(_keys)
