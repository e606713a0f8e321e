"""Letting the documents decide which terms have pages, and what those are called and show."""

import hashlib
import heapq
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Set
from typing import NamedTuple

import msgspec
from msgspec import Struct

from openkbd.catalog import merit
from openkbd.catalog.indexed import EvidenceRow, IndexedDigest, Mention
from openkbd.catalog.synonyms import Form, Synonyms
from openkbd.catalog.tallies import Mark, Tallies
from openkbd.catalog.vocabulary import Vocabulary
from openkbd.kb.digest import MAX_WEIGHT
from openkbd.kb.layout import CONCEPT, ENTITY
from openkbd.text.plural import count
from openkbd.text.shorten import shorten
from openkbd.text.terms import slug, term_key

SHOWN_SOURCES = 12
_COPIED = -1  # the rank of evidence that a document's next version has too
_WORTH_OF_A_TYPE = 4  # in votes for "other", which only means that a document gave no cue
_TABLES = (
    "mentions",
    "spellings",
    "terms",
    "shown",
    "restyled",
    "uses",
    "tallies",
    "forms",
    "merged",
    "copied",
)
_decode_rows = msgspec.msgpack.Decoder(list[EvidenceRow]).decode


class SharedTerm(Struct, frozen=True):
    """A term that has a page."""

    term: str
    page: str
    label: str
    type: str
    sources: int  # how many documents mention it
    description: str
    basis: bytes | None  # of its evidence, if a model wrote some and so should write an overview


class Move(NamedTuple):
    key: str
    old_page: str | None
    new_page: str | None


Spelling = tuple[str, str, str, str]  # key, page, label, type


class Election:
    """Tell it of each document that comes or goes, and then let it `decide`."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        vocabulary: Vocabulary,
        indexed: Callable[[str], IndexedDigest | None],
    ) -> None:
        self._db = connection
        self._vocabulary = vocabulary
        self._indexed = indexed
        self.synonyms = Synonyms(connection)
        self._tallies = Tallies(connection)
        self._votes: Counter[Spelling] = Counter()
        self._forms: Counter[Form] = Counter()

    def result(self, key: str) -> SharedTerm | None:
        query = """SELECT * FROM terms
                   WHERE term = coalesce((SELECT term FROM merged WHERE key = ?1), ?1)"""
        row = self._db.execute(query, (key,)).fetchone()
        return SharedTerm(*row) if row else None

    def rows(self, term: str) -> list[EvidenceRow]:
        found = self._db.execute("SELECT best FROM shown WHERE term = ?", (term,)).fetchone()
        return _decode_rows(found[0]) if found else []

    def holders(
        self, keys: Iterable[str], limit: int = -1, *, with_copies: bool = True
    ) -> dict[str, tuple[str, int]]:
        """Return the documents with evidence, best first, each with its key and its sentence."""
        query = """SELECT -weight, name, term, sentence FROM mentions WHERE term = ? AND weight >= ?
                   ORDER BY weight DESC, name LIMIT ?"""
        found: dict[str, tuple[str, int]] = {}
        least_rank = _COPIED if with_copies else 0
        lists = (self._db.execute(query, (key, least_rank, limit)).fetchall() for key in keys)
        for _, name, key, sentence in heapq.merge(*lists):
            found.setdefault(name, (key, sentence))
        return found

    def mentioning(self, shared_term: SharedTerm, limit: int, *, with_copies: bool) -> list[str]:
        hidden = self._hidden(keys := self.synonyms.keys(shared_term.term))
        enough = limit if limit < 0 else limit + len(hidden)
        marks = merit.counted_marks(shared_term.label, shared_term.type, is_merged=len(keys) > 1)
        holders = self.holders(keys, enough, with_copies=with_copies)
        users = self._tallies.users(keys, marks, 0 if with_copies else Mark.COPIED, enough)
        names = dict.fromkeys([*holders, *users])
        return [name for name in names if name not in hidden][: None if limit < 0 else limit]

    def aliases(self, shared_term: SharedTerm) -> list[str]:
        """Return the names of its synonyms, and then those that its best documents give it."""
        keys, rows = self.synonyms.keys(shared_term.term), self.rows(shared_term.term)
        merged = [n for key in keys for n in self.synonyms.labels(key)[:1]] if keys[1:] else []
        names = {term_key(shared_term.label): shared_term.label}
        for name in (*merged, *(alias for row in rows for alias in row.mention.aliases)):
            names.setdefault(term_key(name), name)
        return list(names.values())[1:]

    def all_names(self, shared_term: SharedTerm) -> set[str]:
        keys = self.synonyms.keys(shared_term.term)
        query = "SELECT label FROM spellings WHERE term = ?"
        names = {label for key in keys for (label,) in self._db.execute(query, (key,))}
        names.update(label for key in keys for label in self.synonyms.labels(key))
        return names.union(self._vocabulary.names_for(keys))

    def clear(self) -> None:
        for table in _TABLES:
            self._db.execute(f"DELETE FROM {table}")

    def change(self, indexed: IndexedDigest, sign: int, copied: Set[str] = frozenset()) -> None:
        """Add a document's evidence, or given -1 take it away. `copied` keys do not count."""
        name, mentions = indexed.name, indexed.mentions.values()
        rows = [
            (m.term, _COPIED if m.term in copied else _rank(m), name, _sentence(indexed, m))
            for m in mentions
        ]
        restyled = [(key, name) for key in indexed.restyled()]
        if sign > 0:
            self._db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?)", rows)
            self._db.executemany("INSERT INTO restyled VALUES (?, ?)", restyled)
        else:
            query = "DELETE FROM mentions WHERE (term, weight, name, sentence) = (?, ?, ?, ?)"
            self._db.executemany(query, rows)
            self._db.executemany("DELETE FROM restyled WHERE (term, name) = (?, ?)", restyled)
        uses = dict(indexed.uses())
        uses.update((key, (uses[key][0], uses[key][1] | Mark.COPIED)) for key in copied)
        self._tallies.change(name, uses, sign)
        self._votes.update({(m.term, m.page, m.label, m.type): sign for m in mentions})
        self._forms.update(dict.fromkeys(indexed.forms(), sign))

    def decide(self, changed: Container[str]) -> Iterator[tuple[str, list[Move]]]:
        """Yield each term whose page may have changed, and its keys that now lead elsewhere."""
        forms, self._forms = self._forms, Counter()
        old_size = self._tallies.size()
        terms, named = self._tallies.flush(), self._count_votes()
        size = self._tallies.size()
        if least := merit.swayed_from(old_size, size):
            terms |= self._tallies.used_by(least)
        former = self.synonyms.update(forms, named)
        former_pages = {key: self._page_of(term) for key, term in former.items()}
        for term in set(former.values()):
            self._tallies.drop(term)
            self._store(term, None)
            yield term, []
        others = {*named, *(form.key for form in forms)} - terms
        terms = (terms - former.keys()) | set(map(self.synonyms.term, {*others, *former}))
        for term in sorted(terms):
            keys = self.synonyms.keys(term)
            old, new = self.result(term), self._elect(keys, changed, size)
            if new != old:
                self._store(term, new)
            old_page, new_page = old.page if old else None, new.page if new else None
            moves = [Move(key, former_pages.get(key, old_page), new_page) for key in keys]
            if old or new or term in former:
                yield term, [move for move in moves if move.old_page != new_page]

    def _count_votes(self) -> set[str]:
        """Return the keys that were voted on."""
        votes, self._votes = self._votes, Counter()
        self._db.executemany(
            """INSERT INTO spellings VALUES (?, ?, ?, ?, ?5)
               ON CONFLICT (term, page, label, type) DO UPDATE SET sources = sources + ?5""",
            [(*spelling, change) for spelling, change in votes.items() if change],
        )
        self._db.executemany(
            """DELETE FROM spellings
               WHERE (term, page, label, type) = (?, ?, ?, ?) AND sources = 0""",
            [spelling for spelling, change in votes.items() if change < 0],
        )
        return {spelling[0] for spelling in votes}

    def _elect(self, keys: list[str], changed: Container[str], size: int) -> SharedTerm | None:
        term, vocabulary, hidden = keys[0], self._vocabulary, self._hidden(keys)
        tally = self._tallies.of(term)
        if not tally and self.holders(keys, 1):
            tally = self._tallies.recount(term, keys)
        if not tally.count(Mark.NAMED):
            self._tallies.drop(term)
            return None
        is_pinned = any(key in vocabulary.pinned for key in keys)
        is_supported = is_pinned or merit.has_support(tally, vocabulary.min_sources)
        if not (is_supported and vocabulary.blocked.isdisjoint(keys)):
            return None
        page, label, kind = self._name(keys)
        holders = self.holders(keys, SHOWN_SOURCES + len(hidden), with_copies=False).items()
        best = dict([holder for holder in holders if holder[0] not in hidden][:SHOWN_SOURCES])
        is_chosen = is_pinned or any(key in vocabulary.renamed for key in keys)
        is_junk = merit.is_junk(label, kind, tally, [s for _, s in best.values()], size)
        is_slight = vocabulary.min_sources > 1 and merit.is_slight(label, kind, tally)
        if (is_junk or is_slight) and not is_chosen:
            return None
        if not best:
            return None
        rows = self._choose_rows(term, {name: key for name, (key, _) in best.items()}, changed)
        marks = merit.counted_marks(label, kind, is_merged=len(keys) > 1)
        sources = tally.count(marks)
        if hidden:  # they still help it to a page, which must only leave them out
            sources -= self._tallies.among(keys, hidden).count(marks)
        description = _description(rows, sources)
        return SharedTerm(term, page, label, kind, sources, description, _basis(label, rows))

    def _name(self, keys: list[str]) -> tuple[str, str, str]:
        """Return the page, label and type with the most votes. A person's choice comes first."""
        query = "SELECT page, label, type, sources FROM spellings WHERE term = ?"
        chosen = [
            k for k in keys if k in self._vocabulary.renamed or self._vocabulary.pinned.get(k)
        ]
        spellings = [row for key in chosen for row in self._db.execute(query, (key,))]
        spellings = spellings or [row for key in keys for row in self._db.execute(query, (key,))]
        pages: Counter[str] = Counter()
        for page, _, _, sources in spellings:
            pages[page] += sources if page else 0
        winner = _most_common(pages)
        labels: Counter[str] = Counter()
        types: Counter[str] = Counter()
        for page, label, kind, sources in spellings:
            if page == winner:
                labels[label] += sources
                types[kind] += sources * (1 if kind == "other" else _WORTH_OF_A_TYPE)
        label, kind = _most_common(labels), _most_common(types)
        return winner or (ENTITY if kind else CONCEPT).page(slug(label)), label, kind

    def _choose_rows(
        self, term: str, best: dict[str, str], changed: Container[str]
    ) -> list[EvidenceRow]:
        """Only a document that has `changed`, or is new among the best, has its digest read."""
        old = self.rows(term)
        kept = {row.name: row for row in old if row.name not in changed}
        rows = []
        for name, key in best.items():
            if name in kept and kept[name].mention.term == key:
                rows.append(kept[name])
            elif indexed := self._indexed(name):
                rows.append(indexed.row(key))
        if rows != old:
            query = "INSERT INTO shown VALUES (?, ?2) ON CONFLICT (term) DO UPDATE SET best = ?2"
            self._db.execute(query, (term, msgspec.msgpack.encode(rows)))
        return rows

    def _store(self, term: str, shared_term: SharedTerm | None) -> None:
        if shared_term is None:
            self._db.execute("DELETE FROM terms WHERE term = ?", (term,))
            self._db.execute("DELETE FROM shown WHERE term = ?", (term,))
        else:
            row = msgspec.structs.astuple(shared_term)
            self._db.execute("REPLACE INTO terms VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _page_of(self, term: str) -> str | None:
        row = self._db.execute("SELECT page FROM terms WHERE term = ?", (term,)).fetchone()
        return row[0] if row else None

    def _hidden(self, keys: Iterable[str]) -> set[str]:
        """Return the names of the documents that a person has taken off a term's page."""
        query = "SELECT name FROM documents WHERE name_key = ?"
        typed = {name for key in keys for name in self._vocabulary.hidden_in.get(key, ())}
        return {name for each in typed for (name,) in self._db.execute(query, (each,))}


def _rank(mention: Mention) -> int:
    return mention.weight + MAX_WEIGHT * mention.is_titled


def _sentence(indexed: IndexedDigest, mention: Mention) -> int:
    """Documents that share it say the same of the term, word for word."""
    is_quoted = mention.quotes and not indexed.digest.model
    return zlib.crc32((mention.quotes[0].text if is_quoted else indexed.name).encode())


def _description(rows: list[EvidenceRow], sources: int) -> str:
    """Return a definition, or what a model said. A sentence that merely uses it would mislead."""
    defining = (quote for row in rows for quote in row.mention.quotes if quote.defines)
    modelled = (quote for row in rows if row.is_modelled for quote in row.mention.quotes)
    if quote := next(defining, None) or next(modelled, None):
        return quote.text
    others = f" and {count(sources - 1, 'other document')}" if sources > 1 else ""
    return f"Mentioned in “{shorten(rows[0].title or rows[0].name, 80)}”{others}."


def _basis(label: str, rows: list[EvidenceRow]) -> bytes | None:
    if not any(row.is_modelled for row in rows):
        return None
    by_weight = sorted(rows, key=lambda row: (-row.mention.weight, row.name))
    sources = [(row.name, row.fingerprint) for row in by_weight]
    return hashlib.sha256(msgspec.msgpack.encode([label, sources])).digest()[:12]


def _most_common(votes: Counter[str]) -> str:
    return min(votes, key=lambda choice: (-votes[choice], len(choice), choice))
