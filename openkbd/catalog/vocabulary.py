"""The style's say in which terms exist and what they are called."""

import functools
from collections import defaultdict
from collections.abc import Container, Mapping

from openkbd.kb.digest import Term
from openkbd.kb.layout import CONCEPT
from openkbd.kb.records import PageSettings
from openkbd.kb.stored import Content
from openkbd.text.terms import slug, term_key


class Vocabulary:
    """Its sets and mappings are by key."""

    def __init__(self, style: PageSettings) -> None:
        self.min_sources = style.min_sources
        aliases = {term_key(alias): name for alias, name in style.aliases.items()}
        names = {term_key(name): name for name in style.aliases.values()} | aliases
        self.renamed = {key: _last_name(name, aliases) for key, name in names.items()}
        self._merged = style.aliases.keys()
        self.blocked = set(map(term_key, style.blocked_terms))
        self.pinned = {self.key(name): kind for name, kind in style.pinned.items()}
        self.hidden_in: dict[str, set[str]] = defaultdict(set)  # the names of documents
        for name, documents in style.hidden_in.items():
            self.hidden_in[self.key(name)].update(documents)
        spellings = {*style.pinned, *style.aliases, *style.aliases.values()}
        self._searched = sorted(name for name in spellings if self.key(name) in self.pinned)
        listed = (*style.blocked_terms, *style.hidden_in, *style.pinned)
        self.listed = {*names, *map(term_key, listed)}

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
        return {key for key, documents in self.hidden_in.items() if name in documents}

    def find_pinned(self, content: Content) -> tuple[Term, ...]:
        """If there are any, it needs the document's text."""
        if not (self._searched and content.packed_text):
            return ()
        from openkbd.prepare.embedded.pinned import find_terms

        return tuple(find_terms(content.text(), self._searched))


def _last_name(name: str, aliases: Mapping[str, str]) -> str:
    """Follow aliases of aliases. Those that go in a circle all end at one of its names."""
    chain = [name]
    while (name := aliases.get(term_key(name), name)) not in chain:
        chain.append(name)
    return min(chain[chain.index(name) :])


@functools.lru_cache(maxsize=20_000)
def spell(name: str) -> tuple[str, str]:
    return term_key(name), slug(name)
