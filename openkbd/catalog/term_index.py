"""The catalog's index from terms to the documents that hold them.

Whatever is read here depends only on the documents now published, never on their history, and
costs the same however many documents hold a term.
"""

import functools
import hashlib
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import search_key
from openkbd.catalog.indexed import EvidenceRow, IndexedDigest, Vocabulary, best_description
from openkbd.catalog.links import Linkable
from openkbd.kb.inputs import SEARCH, input_files
from openkbd.kb.stored import Published
from openkbd.links.documents import handles_of
from openkbd.text.terms import term_key

SHOWN_SOURCES = 12
_CACHED_DIGESTS = 2048
_decode_rows = msgspec.msgpack.Decoder(list[EvidenceRow]).decode
_decode_published = msgspec.msgpack.Decoder(Published).decode


class SharedTerm(Struct, frozen=True):
    """A term that enough documents share to have a page."""

    term: str
    page: str
    label: str
    type: str
    sources: int
    description: str
    basis: bytes | None  # of its evidence, if a model wrote some and so should write an overview


Spelling = tuple[str, str, str, str]  # term, page, label, type


class Dirty(Struct):
    """The pages whose inputs changed."""

    documents: set[str] = set()  # by name
    relinked: set[str] = set()  # documents whose text links elsewhere now
    terms: set[str] = set()
    dropped_pages: set[str] = set()
    new_pages: set[str] = set()


class TermIndex:
    """It caches, so make a new one after a rollback or a change of style."""

    def __init__(self, catalog: Catalog) -> None:
        self._db = catalog.db
        self._references = catalog.references
        self._links = catalog.links
        self._metadata = catalog.metadata
        self._corrections = catalog.corrections
        self._vocabulary = Vocabulary(catalog.style)
        self._indexed_of = functools.lru_cache(_CACHED_DIGESTS)(self._read_indexed)
        self._shared_terms: dict[str, SharedTerm | None] = {}
        self._digests: dict[str, IndexedDigest | None] = {}

    def indexed(self, name: str) -> IndexedDigest | None:
        if name not in self._digests:
            query = "SELECT published FROM digests WHERE name = ?"
            row = self._db.execute(query, (name,)).fetchone()
            self._digests[name] = row and self._indexed_of(row[0])
        return self._digests[name]

    def shared_term(self, term: str) -> SharedTerm | None:
        if term not in self._shared_terms:
            row = self._db.execute("SELECT * FROM terms WHERE term = ?", (term,)).fetchone()
            self._shared_terms[term] = row and SharedTerm(*row)
        return self._shared_terms[term]

    def shared_term_of(self, page: str) -> SharedTerm | None:
        """Return the term that a page is or was about, wherever its page is now."""
        return self.shared_term(self._vocabulary.key(page.partition("/")[2]))

    def is_found(self, listed: str) -> bool:
        """Say whether any document has a term of this name."""
        query = """SELECT 1 FROM restyled WHERE term = ?1
                   UNION ALL SELECT 1 FROM spellings WHERE term = ?1"""
        return self._db.execute(query, (term_key(listed),)).fetchone() is not None

    def labels_near(self, name: str) -> list[str]:
        """Return the labels of some terms that start like `name`."""
        start = term_key(name)[:2]
        query = "SELECT DISTINCT label FROM spellings WHERE term >= ? AND term < ? LIMIT 2000"
        return [label for (label,) in self._db.execute(query, (start, f"{start}\uffff"))]

    def rows(self, term: str) -> list[EvidenceRow]:
        """Return the evidence that a term's page shows, best first."""
        found = self._db.execute("SELECT best FROM shown WHERE term = ?", (term,)).fetchone()
        return _decode_rows(found[0]) if found else []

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

    def reindex(self, check: Callable[[], None]) -> None:
        """Index every digest afresh, as a change of style needs."""
        for table in ("mentions", "spellings", "terms", "shown", "restyled"):
            self._db.execute(f"DELETE FROM {table}")
        for (encoded,) in self._db.execute("SELECT published FROM digests"):
            check()
            indexed = self._indexed_of(encoded)
            self._index_terms(indexed)
            self._tally(Counter(_spellings(indexed)))
        for (term,) in self._db.execute("SELECT DISTINCT term FROM spellings").fetchall():
            check()
            self.forget()
            self._store(term, self._elect(term, changed=()))
        self.forget()

    def update(self, changes: Mapping[str, Published | None], relink: Iterable[str] = ()) -> Dirty:
        """Publish, replace or (given None) retract documents, by name.

        Those to `relink` stay as they are, but a crawl has found that other URLs lead to them.
        """
        self.forget()
        dirty = Dirty(documents=set(changes))
        votes: Counter[Spelling] = Counter()
        for name, published in changes.items():
            if old := self.indexed(name):
                self._retract(old)
                votes.subtract(_spellings(old))
            new = self._digests[name] = self._insert(published) if published else None
            if new:
                votes.update(_spellings(new))
        linkables = {name: self._linkable(name) for name in (*changes, *relink)}
        dirty.relinked, summaries = self._links.update(linkables, self._linkable)
        dirty.documents |= summaries
        self._tally(votes)
        for term in sorted({spelling[0] for spelling in votes}):
            self._reconsider(term, changes, dirty)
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

    def _tally(self, votes: Counter[Spelling]) -> None:
        self._db.executemany(
            """INSERT INTO spellings VALUES (?, ?, ?, ?, ?5)
               ON CONFLICT DO UPDATE SET sources = sources + ?5""",
            [(*spelling, change) for spelling, change in votes.items() if change],
        )
        self._db.executemany(
            """DELETE FROM spellings
               WHERE (term, page, label, type) = (?, ?, ?, ?) AND sources = 0""",
            [spelling for spelling, change in votes.items() if change < 0],
        )

    def _insert(self, published: Published) -> IndexedDigest:
        published = self._corrections.corrected(published)
        encoded = msgspec.msgpack.encode(published.without_text())
        indexed = self._indexed_of(encoded)
        content = published.content
        warning = content.warnings[0] if content.warnings else None
        row = (indexed.name, indexed.description, published.copy, content.converter, warning)
        self._db.execute("INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?)", (*row, encoded))
        self._index_terms(indexed)
        self._metadata.insert(published)
        if inputs := content.inputs:
            searched = (name.partition(":")[2] for name in inputs if name.startswith(SEARCH))
            keys = {search_key(name.encode()) for name in searched}
            rows = ((indexed.name, file) for file in keys | input_files(published.path, inputs))
            self._db.executemany("INSERT INTO inputs VALUES (?, ?)", rows)
        return indexed

    def _index_terms(self, indexed: IndexedDigest) -> None:
        self._db.executemany("INSERT INTO mentions VALUES (?, ?, ?)", _mention_rows(indexed))
        for term in indexed.restyled:
            self._db.execute("INSERT INTO restyled VALUES (?, ?)", (term, indexed.name))

    def _retract(self, indexed: IndexedDigest) -> None:
        self._db.execute("DELETE FROM digests WHERE name = ?", (indexed.name,))
        self._metadata.delete(indexed.name)
        self._db.execute("DELETE FROM inputs WHERE name = ?", (indexed.name,))
        for term in indexed.restyled:
            self._db.execute(
                "DELETE FROM restyled WHERE term = ? AND name = ?", (term, indexed.name)
            )
        self._db.executemany(
            "DELETE FROM mentions WHERE term = ? AND weight = ? AND name = ?",
            _mention_rows(indexed),
        )

    def _reconsider(self, term: str, changed: Container[str], dirty: Dirty) -> None:
        old = self.shared_term(term)
        new = self._elect(term, changed)
        if new != old:
            self._store(term, new)
        dirty.terms.add(term)
        if (old and old.page) == (new and new.page):
            return
        if old is not None:
            dirty.dropped_pages.add(old.page)
        if new is not None:
            dirty.new_pages.add(new.page)
        # A page came, went or moved, so every link to it changes.
        for indexed in filter(None, map(self.indexed, self._holders(term))):
            dirty.documents.add(indexed.name)
            dirty.terms.update(
                other
                for other in indexed.mentions
                if any(mention.term == term for mention in indexed.near(other))
            )

    def _store(self, term: str, shared_term: SharedTerm | None) -> None:
        self._shared_terms[term] = shared_term
        if shared_term is None:
            self._db.execute("DELETE FROM terms WHERE term = ?", (term,))
            self._db.execute("DELETE FROM shown WHERE term = ?", (term,))
        else:
            row = msgspec.structs.astuple(shared_term)
            self._db.execute("REPLACE INTO terms VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _elect(self, term: str, changed: Container[str]) -> SharedTerm | None:
        """Let the documents vote on the term's page, label and type."""
        pages: Counter[str] = Counter()
        spellings = self._db.execute(
            "SELECT page, label, type, sources FROM spellings WHERE term = ?", (term,)
        ).fetchall()
        for page, _, _, sources in spellings:
            pages[page] += sources
        if pages.total() < self._vocabulary.min_sources:
            return None
        winner = _most_common(pages)
        labels: Counter[str] = Counter()
        types: Counter[str] = Counter()
        for page, label, kind, sources in spellings:
            if page == winner:
                labels[label] += sources
                types[kind] += 0 if kind == "other" else sources  # "other" only means "unknown"
        label, kind = _most_common(labels), _most_common(types)
        rows = self._choose_rows(term, changed)
        description = best_description(label, (row.mention for row in rows))
        basis = _basis(label, rows)
        return SharedTerm(term, winner, label, kind, pages.total(), description, basis)

    def _choose_rows(self, term: str, changed: Container[str]) -> list[EvidenceRow]:
        """Only a document that has `changed`, or is new among the best, has its digest read."""
        old = self.rows(term)
        kept = {row.name: row for row in old if row.name not in changed}
        rows = []
        for name in self._holders(term, SHOWN_SOURCES):
            if name in kept:
                rows.append(kept[name])
            elif indexed := self.indexed(name):
                rows.append(indexed.row(term))
        if rows != old:
            query = "INSERT INTO shown VALUES (?, ?2) ON CONFLICT DO UPDATE SET best = ?2"
            self._db.execute(query, (term, msgspec.msgpack.encode(rows)))
        return rows

    def _holders(self, term: str, limit: int = -1) -> list[str]:
        names = self._db.execute(
            "SELECT name FROM mentions WHERE term = ? ORDER BY weight DESC, name LIMIT ?",
            (term, limit),
        )
        return [name for (name,) in names]

    def _read_indexed(self, encoded: bytes) -> IndexedDigest:
        return IndexedDigest(_decode_published(encoded), self._vocabulary)


def _basis(label: str, rows: list[EvidenceRow]) -> bytes | None:
    if not any(row.is_modelled for row in rows):
        return None
    sources = [(row.name, row.fingerprint) for row in rows]
    return hashlib.sha256(msgspec.msgpack.encode([label, sources])).digest()[:12]


def _mention_rows(indexed: IndexedDigest) -> list[tuple[str, int, str]]:
    return [(mention.term, mention.weight, indexed.name) for mention in indexed.mentions.values()]


def _spellings(indexed: IndexedDigest) -> list[Spelling]:
    return [(m.term, m.page, m.label, m.type) for m in indexed.mentions.values()]


def _most_common(votes: Counter[str]) -> str:
    return min(votes, key=lambda choice: (-votes[choice], len(choice), choice))
