"""The catalog's index from terms to the documents that hold them.

Whatever is read here depends only on the documents now published, never on their history, and
costs the same however many documents hold a term.
"""

import functools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Set

import msgspec
from msgspec import Struct

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import search_key
from openkbd.catalog.election import SHOWN_SOURCES, Election, SharedTerm
from openkbd.catalog.indexed import EvidenceRow, IndexedDigest
from openkbd.catalog.links import Linkable
from openkbd.catalog.vocabulary import Vocabulary
from openkbd.kb.digest import Term
from openkbd.kb.inputs import SEARCH, input_files
from openkbd.kb.stored import Published
from openkbd.links.documents import handles_of
from openkbd.text.terms import term_key

__all__ = ["SHOWN_SOURCES", "Dirty", "SharedTerm", "TermIndex", "find_in"]

Load = Callable[[str], Published | None]  # a digest with its text, by name

_CACHED_DIGESTS = 1024
_decode_published = msgspec.msgpack.Decoder(Published).decode


class Dirty(Struct):
    """The pages whose inputs changed."""

    documents: set[str] = set()  # by name
    relinked: set[str] = set()  # documents whose text links elsewhere now
    terms: set[str] = set()
    dropped_pages: set[str] = set()
    new_pages: set[str] = set()

    def add(self, other: "Dirty") -> None:
        for field in self.__struct_fields__:
            getattr(self, field).update(getattr(other, field))


class TermIndex:
    """It caches, so make a new one after a rollback or a change of the vocabulary."""

    def __init__(self, catalog: Catalog) -> None:
        self._db = catalog.db
        self._references = catalog.references
        self._links = catalog.links
        self._metadata = catalog.metadata
        self._corrections = catalog.corrections
        self._near_copies = catalog.near_copies
        self.vocabulary = catalog.vocabulary()
        self._election = Election(catalog.db, self.vocabulary, self.indexed)
        self._indexed_of = functools.lru_cache(_CACHED_DIGESTS)(self._read_indexed)
        self._shared_terms: dict[str, SharedTerm | None] = {}
        self._digests: dict[str, IndexedDigest | None] = {}

    def indexed(self, name: str) -> IndexedDigest | None:
        if name not in self._digests:
            query = "SELECT published, pinned FROM digests WHERE name = ?"
            row = self._db.execute(query, (name,)).fetchone()
            self._digests[name] = row and self._indexed_of(*row)
        return self._digests[name]

    def shared_term(self, key: str) -> SharedTerm | None:
        """The key may be that of any of its synonyms."""
        if key not in self._shared_terms:
            self._shared_terms[key] = self._election.result(key)
        return self._shared_terms[key]

    def shared_term_of(self, page: str) -> SharedTerm | None:
        """Return the term that a page is or was about, wherever its page is now."""
        return self.shared_term_named(page.partition("/")[2])

    def shared_term_named(self, name: str) -> SharedTerm | None:
        return self.shared_term(self.vocabulary.key(name))

    def all_names(self, shared_term: SharedTerm) -> set[str]:
        """Return the spellings that lead to its page."""
        return self._election.all_names(shared_term)

    def is_found(self, listed: str) -> bool:
        """Say whether any document has a term of this name."""
        return next(self._having(term_key(listed)), None) is not None

    def identity(self, name: str) -> str:
        """Return what all the names of one term share, whoever has merged them."""
        return self._election.synonyms.term(self.vocabulary.key(name))

    def labels_near(self, name: str) -> list[str]:
        """Return the labels of some terms that start like `name`."""
        start = term_key(name)[:2]
        query = "SELECT DISTINCT label FROM spellings WHERE term >= ? AND term < ? LIMIT 2000"
        return [label for (label,) in self._db.execute(query, (start, f"{start}\uffff"))]

    def pages_near(self, name: str) -> list[str]:
        """Return those of `labels_near` that lead to a page."""
        return [label for label in self.labels_near(name) if self.shared_term_named(label)]

    def rows(self, term: str) -> list[EvidenceRow]:
        """Return the evidence that a term's page shows, best first."""
        return self._election.rows(term)

    def mentioning(self, shared_term: SharedTerm, limit: int = -1) -> list[str]:
        """Return the names of all documents that mention it, best first."""
        return self._election.mentioning(shared_term, limit, with_copies=True)

    def best_sources(self, shared_term: SharedTerm) -> list[str]:
        """Return the first few of those, with one for each set of near-copies."""
        return self._election.mentioning(shared_term, SHOWN_SOURCES, with_copies=False)

    def aliases(self, shared_term: SharedTerm) -> list[str]:
        return self._election.aliases(shared_term)

    def has_evidence(self, indexed: IndexedDigest, term: str) -> bool:
        return any(key in indexed.shown for key in self._election.synonyms.keys(term))

    def names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM digests ORDER BY name")]

    def shared_terms(self) -> Iterator[SharedTerm]:
        return (SharedTerm(*row) for row in self._db.execute("SELECT * FROM terms ORDER BY term"))

    def description(self, name: str) -> str:
        row = self._db.execute("SELECT description FROM digests WHERE name = ?", (name,)).fetchone()
        return str(row[0])

    def forget(self) -> None:
        """Drop what was looked up since the last change, to keep memory flat."""
        self._shared_terms, self._digests = {}, {}

    def has_more_than(self, documents: int) -> bool:
        query = "SELECT 1 FROM digests LIMIT 1 OFFSET ?"
        return self._db.execute(query, (documents,)).fetchone() is not None

    def reindex(self, check: Callable[[], None], load: Load) -> None:
        """Index every digest afresh, as a change of style needs. Pins make it `load` the texts."""
        self._election.clear()
        self._db.execute("UPDATE digests SET pinned = NULL WHERE pinned IS NOT NULL")
        for name in self.names():
            check()
            self.forget()
            if searched := self.vocabulary.searched:
                self._store_pinned(name, _encode_terms(find_in(load(name), searched)))
            if indexed := self.indexed(name):
                self._election.change(indexed, 1)
        for name in self.names():
            check()
            self.forget()
            self._count_once(name)
        for _ in self._election.decide(changed=()):
            check()
            self.forget()

    def revise(self, old: Vocabulary, check: Callable[[], None], load: Load) -> Dirty:
        """Index again the documents that the `old` vocabulary read differently."""
        repinned = self._repinned(old, check, load)
        keys = self.vocabulary.differences(old)
        names = {name for key in keys for name in self._having(key)}.union(repinned)
        for name in sorted(names):
            check()
            self.forget()
            published, pinned = self._stored(name)
            was = IndexedDigest(_decode_published(published), old, _decode_terms(pinned))
            self._election.change(was, -1, self._near_copies.copied(name))
            self._near_copies.set_copied(name, set())
            self._store_pinned(name, pinned := repinned.get(name, pinned))
            self._election.change(self._indexed_of(published, pinned), 1)
        for name in sorted(names.union(*map(self._near_copies.of, names))):
            check()
            self.forget()
            self._count_once(name)
        return self._decide(names, Dirty(documents=set(names)))

    def update(self, changes: Mapping[str, Published | None], relink: Iterable[str] = ()) -> Dirty:
        """Publish, replace or (given None) retract documents, by name.

        Those to `relink` stay as they are, but a crawl has found that other URLs lead to them.
        """
        self.forget()
        dirty = Dirty(documents=set(changes))
        for name, published in changes.items():
            if old := self.indexed(name):
                self._retract(old)
            self._digests[name] = self._insert(published) if published else None
        linkables = {name: self._linkable(name) for name in (*changes, *relink)}
        dirty.relinked, summaries = self._links.update(linkables, self._linkable)
        dirty.documents |= summaries | (versions := self._near_copies.update(changes))
        for name in sorted(versions.union(changes, *map(self._near_copies.of, changes))):
            self._count_once(name)
        return self._decide(changes, dirty)

    def _decide(self, changed: Container[str], dirty: Dirty) -> Dirty:
        moved = []
        for term, moves in self._election.decide(changed):
            dirty.terms.add(term)
            for key, old_page, new_page in moves:
                moved.append(key)
                dirty.dropped_pages.update([old_page] if old_page else [])
                dirty.new_pages.update([new_page] if new_page else [])
        self._shared_terms = {}
        for key in moved:
            self._mark_links(key, dirty)
        return dirty

    def _linkable(self, name: str) -> Linkable | None:
        if (indexed := self.indexed(name)) is None:
            return None
        published = indexed.published
        handles = handles_of(published, indexed.digest.title)
        if published.override:  # it is still cited by its own title
            handles |= handles_of(published, published.content.digest().title)
        if published.origin:
            handles.update(self._references.leading_to(published.path))
        return Linkable(published.path, indexed.label, handles, published.content.references)

    def _insert(self, published: Published) -> IndexedDigest:
        published = self._corrections.corrected(published)
        encoded = msgspec.msgpack.encode(published.without_text())
        pinned = _encode_terms(find_in(published, self.vocabulary.searched))
        indexed = self._indexed_of(encoded, pinned)
        content = published.content
        warning = content.warnings[0] if content.warnings else None
        row = (indexed.name, indexed.description, published.copy, content.converter, warning)
        self._db.execute(
            "INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, encoded, pinned)
        )
        self._election.change(indexed, 1)
        self._metadata.insert(published, indexed.title)
        if inputs := content.inputs:
            searched = (name.partition(":")[2] for name in inputs if name.startswith(SEARCH))
            keys = {search_key(name.encode()) for name in searched}
            rows = ((indexed.name, file) for file in keys | input_files(published.path, inputs))
            self._db.executemany("INSERT INTO inputs VALUES (?, ?)", rows)
        return indexed

    def _retract(self, indexed: IndexedDigest) -> None:
        self._db.execute("DELETE FROM digests WHERE name = ?", (indexed.name,))
        self._metadata.delete(indexed.name)
        self._db.execute("DELETE FROM inputs WHERE name = ?", (indexed.name,))
        self._election.change(indexed, -1, self._near_copies.copied(indexed.name))
        self._near_copies.set_copied(indexed.name, set())

    def _count_once(self, name: str) -> None:
        """Near-copies are one source, so it counts only for what its next version does not use."""
        old, new = self._near_copies.copied(name), set[str]()
        if later := self._near_copies.later(name):
            own, other = filter(None, map(self.indexed, (name, later[0])))
            new = (own.uses().keys() & other.uses()) - self.vocabulary.hidden_from(other.name)
        if new != old and (indexed := self.indexed(name)):
            self._election.change(indexed, -1, old)
            self._election.change(indexed, 1, new)
            self._near_copies.set_copied(name, new)

    def _mark_links(self, key: str, dirty: Dirty) -> None:
        """Its page came, went or moved, so every link to it changes."""
        for indexed in filter(None, map(self.indexed, self._election.holders([key]))):
            dirty.documents.add(indexed.name)
            if not indexed.mentions[key].is_minor:
                dirty.terms.update(
                    shared_term.term
                    for other in indexed.mentions
                    if (shared_term := self.shared_term(other))
                    and any(mention.term == key for mention in indexed.near(other))
                )

    def _read_indexed(self, encoded: bytes, pinned: bytes | None) -> IndexedDigest:
        return IndexedDigest(_decode_published(encoded), self.vocabulary, _decode_terms(pinned))

    def _having(self, key: str) -> Iterator[str]:
        query = """SELECT name FROM uses WHERE key = ?1
                   UNION ALL SELECT name FROM restyled WHERE term = ?1"""
        return (name for (name,) in self._db.execute(query, (key,)))

    def _repinned(
        self, old: Vocabulary, check: Callable[[], None], load: Load
    ) -> dict[str, bytes | None]:
        """Return the pinned terms of each document where they differ. A new pin reads all texts."""
        searched, found = self.vocabulary.searched, {}
        added = searched - old.searched
        for name in self.names() if searched != old.searched else ():
            check()
            pinned = self._stored(name)[1]
            terms = [term for term in _decode_terms(pinned) if term.name in searched]
            terms += find_in(load(name), added) if added else ()
            if (encoded := _encode_terms(terms)) != pinned:
                found[name] = encoded
        return found

    def _stored(self, name: str) -> tuple[bytes, bytes | None]:
        query = "SELECT published, pinned FROM digests WHERE name = ?"
        published, pinned = self._db.execute(query, (name,)).fetchone()
        return published, pinned

    def _store_pinned(self, name: str, pinned: bytes | None) -> None:
        query = "UPDATE digests SET pinned = ?1 WHERE name = ?2 AND pinned IS NOT ?1"
        self._db.execute(query, (pinned, name))


def find_in(published: Published | None, names: Set[str]) -> list[Term]:
    """Look for terms in a document's text, whatever the compiler made of them."""
    if not (names and published and published.content.packed_text):
        return []
    from openkbd.prepare.embedded.pinned import find_terms  # the compiler loads slowly

    return list(find_terms(published.content.text(), names))


def _encode_terms(terms: list[Term]) -> bytes | None:
    return msgspec.msgpack.encode(sorted(terms, key=lambda term: term.name)) if terms else None


def _decode_terms(encoded: bytes | None) -> tuple[Term, ...]:
    return msgspec.msgpack.decode(encoded, type=tuple[Term, ...]) if encoded else ()
