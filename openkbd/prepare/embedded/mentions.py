"""The phrases that a document uses, and the abbreviations that it defines.

Any of them may be another document's term. So the whole text is read, however long it is and
whoever wrote its digest, and without a tagger, which is slow and would miss some.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from openkbd.kb.digest import Digest, Usage
from openkbd.prepare.embedded.abbreviations import defined_in
from openkbd.prepare.embedded.languages import detect
from openkbd.prepare.embedded.tokens import CACHED_WORDS, MAX_WORD_CHARS, Language
from openkbd.prepare.embedded.words import ENGLISH
from openkbd.text.parts import parts
from openkbd.text.terms import phrase_key, term_key

MAX_WORDS = 4
MAX_PHRASES = 100_000  # the most used ones, of a huge document
MAX_TIMES = 99
_PART_CHARS = 1_000_000
_HEADING_WEIGHT = 3  # as many uses inside sentences outweigh a heading

_LINKING = frozenset(("of", "de", "di"))
_BREAKS = frozenset(
    form
    for section in (
        *("determiners", "prepositions", "before verbs", "auxiliaries", "objects"),
        "other function words",
    )
    for word in ENGLISH[section] - _LINKING - {"two", "three", "zero"}
    for form in (word, word.title())  # but "US" and "WHO" are names
)
_NO_TERMS = ENGLISH["verbs"] | ENGLISH["irregular pasts"] | ENGLISH["weak modifiers"] | _LINKING
_MARKUP = re.compile(r"\]\([^()\s]*+[^()\n]{0,200}\)|://\S+|<!-- page \d+ -->|[\[\]*`]")
_LETTER = r"[^\W_]++|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_TOKEN = re.compile(
    rf""" \ ?+( [A-Za-z]++(?=[ ,]) | (?:[A-Z]\.){{1,6}}(?!\w)
        | (?:{_LETTER})++(?:(?:[-‐&]|['’](?!s\b))(?:{_LETTER})++)*+(?:\+\+|\#(?!\w)|['’]s\b)?
        | \n(?=\n|\#) | \S )""",
    re.VERBOSE,
)
_HEADING = re.compile(r"^\#{1,6} [\d. ]*+(.{1,60})$", re.MULTILINE)
# What stands outside sentences: a line with no stop, the words that open a paragraph or a field,
# a table's head, and an entry of a bibliography.
_APART = re.compile(
    r"""\n\n[^\W\d_](?:.{0,50}(?:\n.{1,50}){0,9}(?<![.?])(?=\n\n)|[\w -]{0,24})
      | \n[\w -]{1,30}:(?=\ )
      | \n\|.*(?=\n\|[ :]*-)""",
    re.VERBOSE,
)
_CITATION = re.compile(r"^(?=.{0,60}\b[A-Z]\.[ ,]).{0,500}\b(?:19|20)\d\d\b.{0,80}$", re.MULTILINE)


def with_mentions(digest: Digest, markdown: str) -> Digest:
    """Return the digest as it is stored: its incidental terms become mere mentions."""
    terms = (*digest.concepts, *digest.entities, *digest.runners_up)
    reading = _Reading(detect(markdown[len(markdown) // 2 :][:400] + markdown[:400]))
    for part in parts([markdown], _PART_CHARS):
        reading.read(_MARKUP.sub("", part))
    return replace(
        digest,
        concepts=tuple(term for term in digest.concepts if not term.incidental),
        entities=tuple(term for term in digest.entities if not term.incidental),
        usage=reading.usage(term.name for term in terms),
        abbreviations=defined_in(markdown, terms),
    )


class _Reading:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._times: Counter[str] = Counter()
        self._apart: Counter[str] = Counter()
        self._namelike: set[str] = set()
        self._headings: set[str] = set()

    def read(self, text: str) -> None:
        if len(self._times) > 10 * MAX_PHRASES:
            self._times = Counter(dict(self._times.most_common(5 * MAX_PHRASES)))
            self._namelike.intersection_update(self._times)
            self._apart = Counter({k: n for k, n in self._apart.items() if k in self._times})
        times = self._times
        for (keys, namelike), count in self._phrases(text):
            for key in keys:
                times[key] = times.get(key, 0) + count
            self._namelike.update(namelike)
        apart = _APART.findall(f"\n\n{text}\n\n") + _CITATION.findall(text)
        for (keys, _), count in self._phrases(" | ".join(apart)):
            self._apart.update(keys * count)
        self._headings.update(map(term_key, _HEADING.findall(text)))

    def usage(self, names: Iterable[str]) -> tuple[Usage, ...]:
        """Of what is used once, only the document's own terms and its headings are kept."""
        times, headings = self._times, self._headings
        kept = {key for key, count in times.items() if count > 1} | (headings & times.keys())
        if len(kept) > MAX_PHRASES:
            kept = set(heapq.nlargest(MAX_PHRASES, kept, key=lambda key: (times[key], key)))
        for name in names:
            kept.add(key := term_key(name))
            if key not in times and not (name.islower() and name.isalpha()):
                self._namelike.add(key)
        groups: dict[tuple[int, bool, bool], list[str]] = defaultdict(list)
        for key in sorted(kept - {""}):
            count, apart = times.get(key, 1), self._apart.get(key, 0)
            inside = count - apart - (_HEADING_WEIGHT if key in headings else 0)
            groups[min(count, MAX_TIMES), inside <= 0, key in self._namelike].append(key)
        return tuple(Usage(*how, " ".join(keys)) for how, keys in groups.items())

    def _phrases(self, text: str) -> Iterator[tuple[tuple[tuple[str, ...], tuple[str, ...]], int]]:
        """Yield the keys in each run of words that nothing breaks, and how often it occurs."""
        language = self._language
        if language.space:
            tokens = _TOKEN.findall(text)
        else:
            tokens = [w.text for line in text.split("\n") for w in language.words(f"{line}。")]
        marked = {token: "|" if _breaks(token, language) else token for token in set(tokens)}
        runs = Counter(" ".join(map(marked.__getitem__, tokens)).split("|"))
        return ((_keys(run), count) for run, count in runs.items() if len(run) > 1)


def _breaks(token: str, language: Language) -> bool:
    if token in _BREAKS and language.code == "en":
        return True
    if not token[0].isalnum() or token.isdigit() or len(token) > MAX_WORD_CHARS:
        return True
    if language.code == "en" or token in _LINKING or not token.islower():
        return False
    return all(word.tag in "DPTMBOF" for word in language.words(token))


@lru_cache(CACHED_WORDS)
def _short_keys(run: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return _all_keys(run)


def _keys(run: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return _short_keys(run) if len(run) < 80 else _all_keys(run)


def _all_keys(run: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the keys of its phrases, and those of them that are not one word in lower case."""
    written = run.replace("-", " ").replace("‐", " ").split()
    words = [word.lower() for word in written]
    keys, namelike = [], []
    for end, last in enumerate(words, 1):
        for start in range(max(0, end - MAX_WORDS), end) if last not in _LINKING else ():
            is_word = start == end - 1
            if words[start] not in (_NO_TERMS if is_word and last == written[start] else _LINKING):
                keys.append(key := phrase_key(words[start:end]))
                if not is_word or last != written[start] or last == last.upper():
                    namelike.append(key)
        if last.endswith(("'s", "’s")) and (key := term_key(last[:-2])) not in keys:
            keys.append(key)
    return tuple(keys), tuple(namelike)
