"""Which keys are one term: an abbreviation and its long form, or the forms of a person's name.

Each document gives *forms* to small families: one for each abbreviation, and one for each surname
and first initial. A family's forms alone decide which of its keys are joined.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from json import dumps
from typing import NamedTuple

from openkbd.kb.digest import Digest
from openkbd.text.people import Person, parse_person
from openkbd.text.terms import slug, term_key

_ABBREVIATION = "="  # starts the name of such a family
_STEM_CHARS = 4


class Form(NamedTuple):
    family: str
    key: str
    label: str


def forms_in(digest: Digest) -> Iterator[Form]:
    for short, long in digest.abbreviations:
        family = _ABBREVIATION + term_key(short)
        yield from (Form(family, term_key(label), label) for label in (short, long))
    for term in digest.entities:
        if term.type == "person" and (person := parse_person(term.name)):
            family = f"{person.first[0]} {person.surname_key}"
            yield Form(family, term_key(term.name), term.name)
            if person.has_initials:  # so that the name without them is found, typed or not
                yield Form(family, term_key(person.plain), person.plain)


class Synonyms:
    """Of the keys that are joined, the longest stands for the *term*."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def term(self, key: str) -> str:
        row = self._db.execute("SELECT term FROM merged WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else key

    def keys(self, term: str) -> list[str]:
        query = "SELECT key FROM merged WHERE term = ? ORDER BY key"
        return [term, *(key for (key,) in self._db.execute(query, (term,)))]

    def labels(self, key: str) -> list[str]:
        query = "SELECT label FROM forms WHERE key = ? ORDER BY sources DESC, label"
        return [label for (label,) in self._db.execute(query, (key,))]

    def update(self, votes: Counter[Form], respelt: Iterable[str]) -> dict[str, str]:
        """Return the former term of each key that has gained or lost a synonym."""
        changed = [(*form, change) for form, change in votes.items() if change]
        self._db.executemany(
            """INSERT INTO forms VALUES (?, ?, ?, ?4)
               ON CONFLICT (family, key, label) DO UPDATE SET sources = sources + ?4""",
            changed,
        )
        self._db.executemany(
            "DELETE FROM forms WHERE (family, key, label) = (?, ?, ?) AND sources = 0",
            [row[:3] for row in changed if row[3] < 0],
        )
        families = {row[0] for row in changed}
        query = "SELECT family FROM json_each(?) JOIN forms ON forms.key = value"
        found = self._db.execute(query, (dumps(list(respelt)),))
        families.update(family for (family,) in found if family.startswith(_ABBREVIATION))
        query = "SELECT forms.key FROM json_each(?) JOIN forms ON family = value"
        keys = {key for (key,) in self._db.execute(query, (dumps(list(families)),))}
        return self._regroup(keys | {row[1] for row in changed})

    def _regroup(self, doubtful: set[str]) -> dict[str, str]:
        former: dict[str, str] = {}
        groups, seen = [], set[str]()
        while doubtful := doubtful - seen:
            group = self._connected(key := doubtful.pop())
            seen |= group
            if group != set(self.keys(self.term(key))):
                groups.append(group)
                former |= {key: self.term(key) for key in group}
                doubtful.update(other for key in group for other in self.keys(former[key]))
        self._db.executemany("DELETE FROM merged WHERE key = ?", ((key,) for key in former))
        for group in groups:
            term = max(group, key=lambda key: (len(key), key))
            rows = ((key, term) for key in group - {term})
            self._db.executemany("INSERT INTO merged VALUES (?, ?)", rows)
        return former

    def _connected(self, key: str) -> set[str]:
        group, waiting = {key}, [key]
        while waiting:
            query = "SELECT DISTINCT family FROM forms WHERE key = ?"
            for (family,) in self._db.execute(query, (key := waiting.pop(),)).fetchall():
                for joined in self._joined(family):
                    if key in joined:
                        waiting += joined - group
                        group |= joined
        return group

    def _joined(self, family: str) -> Iterable[set[str]]:
        query = "SELECT key, label, sources FROM forms WHERE family = ?"
        forms: list[tuple[str, str, int]] = self._db.execute(query, (family,)).fetchall()
        if not family.startswith(_ABBREVIATION):
            return _same_people([(k, p) for k, label, _ in forms if (p := parse_person(label))])
        short, keys = family.removeprefix(_ABBREVIATION), {key for key, _, _ in forms}
        meanings = {_meaning(label) for _, label, _ in forms if term_key(label) != short}
        defining = sum(sources for _, label, sources in forms if term_key(label) == short)
        is_clear = len(meanings) == 1 and self._is_certain(short, keys - {short}, defining)
        return [keys] if is_clear else []

    def _is_certain(self, short: str, longs: set[str], defining: int) -> bool:
        # Two letters stand for so much that one document's word is not enough.
        if len(short) < 3 and defining < 2 and sum(self._spellings(longs).values()) < 2:
            return False
        spellings = self._spellings([short])
        as_a_word = sum(n for label, n in spellings.items() if label[1:].islower())
        return 4 * as_a_word < defining + spellings.total()  # "SALT" is not "salt"

    def _spellings(self, keys: Iterable[str]) -> Counter[str]:
        votes: Counter[str] = Counter()
        query = "SELECT label, sources FROM spellings WHERE term = ?"
        for key in keys:
            for label, sources in self._db.execute(query, (key,)):
                votes[label] += sources
        return votes


def _meaning(long: str) -> tuple[str, ...]:
    """Let "program interface" and "programming interfaces" be one."""
    return tuple(term_key(word)[:_STEM_CHARS] for word in slug(long).split("-"))


def _same_people(forms: list[tuple[str, Person]]) -> Iterable[set[str]]:
    """A short form joins a fuller one only if it could be nobody else."""
    firsts = sorted({person.first for _, person in forms if len(person.first) > 1})
    is_one = len(firsts) == 1 or (len(firsts) == 2 and _is_short_for(*firsts))
    by_first: dict[str, list[tuple[str, Person]]] = defaultdict(list)
    for key, person in forms:
        by_first[firsts[0] if is_one else person.first].append((key, person))
    for namesakes in by_first.values():
        middles = {person.middle for _, person in namesakes if person.middle}
        spelt = {middle for middle in middles if max(map(len, middle)) > 1}
        people: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for key, person in namesakes:
            initials = tuple(name[0] for name in person.middle)
            # John Adams is not John Quincy Adams, so only initials may be left out.
            is_alone = len(middles) == 1 and not spelt
            people[() if is_alone else initials if len(spelt) == 1 else person.middle].add(key)
        yield from people.values()


def _is_short_for(short: str, full: str) -> bool:
    """Greg may be Gregory, but Paul is not Paula or Pauline."""
    return full.startswith(short) and len(full) > len(short) + 2 and full[-1] not in "ae"
