"""A person's say in which terms exist and what they are called: settings, and corrections."""

import functools
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from openkbd.kb.layout import CONCEPT
from openkbd.kb.names import name_key
from openkbd.kb.records import Corrected, PageSettings
from openkbd.text.terms import slug, term_key


class Vocabulary:
    """Its sets and mappings are by key. Where the two disagree, a correction beats a setting."""

    def __init__(self, style: PageSettings, corrections: Iterable[Corrected] = ()) -> None:
        entries: dict[str, list[Corrected]] = defaultdict(list)
        for entry in corrections:
            entries[entry.action].append(entry)
        merges = {entry.name: str(entry.value) for entry in entries["merge"]}
        aliases = _aliases(style.aliases, merges)
        names = {term_key(name): name for name in aliases.values()} | aliases

        self.min_sources = style.min_sources
        self.renamed = {key: _last_name(name, aliases) for key, name in names.items()}
        self._merged = {*style.aliases, *merges}
        self.pinned = {  # each one's type: "concept", an entity's, or "" for as found
            self.key(entry.name): "" if entry.value is True else str(entry.value)
            for entry in entries["pin"]
        }
        pins = [entry.name for entry in entries["pin"]]
        spellings = {*pins, *self._merged, *aliases.values()}
        self.searched = {name for name in spellings if self.key(name) in self.pinned}

        wanted = {*map(term_key, (*pins, *merges, *merges.values())), *self.pinned}
        self.blocked = set(map(term_key, style.blocked_terms)) - wanted
        self.hidden_in: dict[str, set[str]] = {}  # the keys of the documents' names
        for entry in entries["hide"]:
            if isinstance(entry.value, tuple):
                documents = self.hidden_in.setdefault(self.key(entry.name), set())
                documents.update(map(name_key, entry.value))
            else:
                self.blocked.add(self.key(entry.name))
        self._hidden_from: dict[str, set[str]] = {}
        for key, documents in self.hidden_in.items():
            for document in documents:
                self._hidden_from.setdefault(document, set()).add(key)
        listed = (*style.blocked_terms, *spellings, *(entry.name for entry in entries["hide"]))
        self.listed = set(map(term_key, listed))

    def key(self, name: str) -> str:
        """Return the key of the term that a name stands for."""
        return self.final(term_key(name))

    def final(self, key: str) -> str:
        return term_key(self.renamed[key]) if key in self.renamed else key

    def names_for(self, keys: Container[str]) -> list[str]:
        """Return the names that are merged into any of these."""
        return [name for name in self._merged if self.key(name) in keys]

    def type_of(self, key: str, found: str) -> str:
        pinned = self.pinned.get(key) or found
        return "" if pinned == CONCEPT.label else pinned

    def hidden_from(self, name: str) -> set[str]:
        """Return the terms whose pages leave this document out."""
        return self._hidden_from.get(name_key(name), set())

    def differences(self, other: "Vocabulary") -> set[str]:
        """Return the keys that the two treat differently."""
        return {key for key in self.listed | other.listed if self._rules(key) != other._rules(key)}

    def _rules(self, key: str) -> tuple[object, ...]:
        values = (self.renamed.get(key), self.pinned.get(key), self.hidden_in.get(key))
        return key in self.listed, key in self.blocked, *values


def _aliases(settings: Mapping[str, str], merges: Mapping[str, str]) -> dict[str, str]:
    """Return what each key is merged into, without a setting that would turn a merge round."""
    corrected = {term_key(name): into for name, into in merges.items()}
    aliases = {term_key(name): into for name, into in settings.items()} | corrected
    for key, into in corrected.items():
        if term_key(into) not in corrected and key in map(term_key, _chain(into, aliases)):
            del aliases[term_key(into)]
    return aliases


def _chain(name: str, aliases: Mapping[str, str]) -> list[str]:
    """Follow aliases of aliases, until a name comes again. That one is the last."""
    chain = {name: None}
    while (name := aliases.get(term_key(name), name)) not in chain:
        chain[name] = None
    return [*chain, name]


def _last_name(name: str, aliases: Mapping[str, str]) -> str:
    """Aliases that go in a circle all end at one of its names."""
    chain = _chain(name, aliases)
    return min(chain[chain.index(chain[-1]) :])


@functools.lru_cache(maxsize=20_000)
def spell(name: str) -> tuple[str, str]:
    return term_key(name), slug(name)
