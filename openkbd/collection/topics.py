"""Sorting the documents into topics.

A sample is clustered, and every document then joins the nearest centre, so the cost is linear.
The work goes in slices between commits, and is given up once one of those changes its inputs.
"""

import hashlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from openkbd.catalog import outline
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.indexed import IndexedDigest
from openkbd.catalog.term_index import TermIndex
from openkbd.catalog.topics import MODEL_SOURCES, Subtopic, Topic, pack_names
from openkbd.collection import titles
from openkbd.collection.clusters import Centres, Vector, Weights, find_centres
from openkbd.collection.job import Job
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.kb.stored import WordCount
from openkbd.steps import Steps
from openkbd.stop import Stop
from openkbd.text.terms import slug, term_key

SAMPLE = 2000
LISTED = 200  # documents on a topic's page
SLICE_SECONDS = 0.02
_EXAMINED = 60  # of a topic's documents, for its title and terms
_DIVIDED_FROM = 60  # documents of the sample in a topic
_SMALLEST_SUBTOPIC, _EXAMINED_OF_SUBTOPIC = 8, 15
_BATCH = 500


class Topics(Job):
    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop) -> None:
        super().__init__(ledger, committer, stop)
        self._outline = ledger.catalog.outline
        self._inputs = self._outline.changes
        self._steps = find_topics(ledger.catalog)
        self._topics: list[Topic] | None = None

    @staticmethod
    def is_due(catalog: Catalog) -> bool:
        return catalog.outline.is_due

    def compute(self) -> None:
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            while self._inputs == self._outline.changes and time.monotonic() < deadline:
                next(self._steps)
            self._stop.wake()
        except StopIteration as end:
            self._topics = end.value

    def publish(self) -> bool:
        if self._topics is not None:
            self._committer.publish_topics(self._topics)
        return self._topics is not None or self._inputs != self._outline.changes


def find_topics(catalog: Catalog) -> Steps[list[Topic]]:
    return _Clustering(catalog).topics()


class _Sample(NamedTuple):
    """Some documents, with their words weighted against one another."""

    weights: Weights
    vectors: dict[str, Vector]  # by name
    usual: Vector  # each word's mean weight
    centres: Centres


class _Clustering:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._term_index = TermIndex(catalog)
        self._hidden = catalog.vocabulary().blocked
        self._slugs: Counter[str] = Counter()

    def topics(self) -> Steps[list[Topic]]:
        names = self._catalog.outline.sample(SAMPLE)
        if len(names) < outline.FEWEST_FOR_TOPICS:
            return []
        sample = yield from self._cluster(self._catalog.near_copies.distinct(names))
        groups = yield from self._assign(sample, self._names())
        topics, total = [], sum(map(len, groups))
        for group in groups:
            if topic := (yield from self._topic(group, total, sample)):
                topics.append(topic)
        return topics

    def _cluster(self, names: list[str]) -> Steps[_Sample]:
        counted = {}
        for name in names:
            counted[name] = _counts(self._words(name))
            yield
        weights, vectors = Weights(list(counted.values())), {}
        usual: Vector = defaultdict(float)
        for name, counts in counted.items():
            vectors[name] = weights.vector(counts)
            for word, weight in vectors[name].items():
                usual[word] += weight / len(names)
            yield
        return _Sample(weights, vectors, usual, (yield from find_centres(list(vectors.values()))))

    def _assign(self, sample: _Sample, names: Iterable[str]) -> Steps[list[list[str]]]:
        """Return the largest group first, and in each its most typical and most cited documents."""
        groups = defaultdict(list)
        for name in names if sample.centres.count else ():
            if found := sample.centres.nearest(self._vector(name, sample)):
                standing = 1 + math.log1p(self._catalog.links.times_cited(name)) / 2
                groups[found[0]].append((-found[1] * standing, name))
            yield
        ranked = []
        for group in groups.values():
            ranked.append([name for _, name in sorted(group)])
            yield
        return sorted(ranked, key=lambda names: (-len(names), names[0]))

    def _topic(self, names: list[str], total: int, sample: _Sample) -> Steps[Topic | None]:
        self._term_index.forget()
        held = set(names)
        sampled = [name for name in sample.vectors if name in held]
        members = yield from self._members(sampled[:_EXAMINED], sample)
        terms = titles.main_terms(members, len(names), total)
        if not (parts := titles.title_parts(members, terms, sample.usual, self._is_hidden)):
            return None
        yield
        self._slugs[file := slug(" ".join(part.text for part in parts))] += 1
        leading = self._catalog.near_copies.distinct(names[:LISTED])
        return Topic(
            slug=file if self._slugs[file] == 1 else f"{file}_{self._slugs[file]}",
            title=(title := titles.title(parts)),
            witnesses=self._witnesses(parts),
            terms={term.term: term.page for term in terms},
            size=len(names),
            leading=leading,
            packed_names=pack_names(names),
            basis=self._basis(title, leading),
            subtopics=(yield from self._subtopics(sampled, leading, total)),
        )

    def _subtopics(
        self, sampled: list[str], listed: list[str], total: int
    ) -> Steps[list[Subtopic]]:
        """Cluster a topic's share of the sample again, so that its page has headings."""
        if len(sampled) < _DIVIDED_FROM:
            return []
        sample, subtopics = (yield from self._cluster(sampled)), []
        for names in (yield from self._assign(sample, listed)):
            if len(names) < _SMALLEST_SUBTOPIC:
                break
            members = yield from self._members(names[:_EXAMINED_OF_SUBTOPIC], sample)
            terms = titles.main_terms(members, len(names), total)
            if parts := titles.title_parts(members, terms, sample.usual, self._is_hidden):
                subtopics.append(Subtopic(titles.title(parts), self._witnesses(parts), names))
        return subtopics

    def _members(self, names: list[str], sample: _Sample) -> Steps[list[titles.Member]]:
        members = []
        for name in names:
            if indexed := self._term_index.indexed(name):
                members.append(self._member(indexed, self._vector(name, sample)))
            yield
        return members

    def _member(self, indexed: IndexedDigest, vector: Vector) -> titles.Member:
        """Its authors, and the other people that its fields name, are not what it is about."""
        fields = f"{indexed.published.authors} {indexed.published.content.properties}"
        mentions = indexed.mentions.values()
        people = {m.term for m in mentions if m.type == "person" and m.label in fields}
        subjects = map(self._term_index.shared_term, indexed.mentions.keys() - people)
        spellings = {word.stem: word.spelling for word in self._words(indexed.name)}
        terms = set(filter(None, subjects))
        return titles.Member(indexed.name, indexed.title, vector, spellings, terms, indexed.uses())

    def _basis(self, title: str, leading: list[str]) -> bytes | None:
        """As for a term, a model writes about a topic once it has read some of its sources."""
        sources = [*filter(None, map(self._term_index.indexed, sorted(leading[:MODEL_SOURCES])))]
        if not any(source.digest.model for source in sources):
            return None
        fingerprints = [(source.name, source.fingerprint) for source in sources]
        return hashlib.sha256(msgspec.msgpack.encode([title, fingerprints])).digest()[:12]

    def _names(self) -> Iterator[str]:
        names = [""]
        while names := self._catalog.outline.names_after(names[-1], _BATCH):
            yield from names

    def _vector(self, name: str, sample: _Sample) -> Vector:
        return sample.vectors.get(name) or sample.weights.vector(_counts(self._words(name)))

    def _words(self, name: str) -> list[WordCount]:
        """Until an older release's document is converted again, its terms stand in."""
        if (published := self._catalog.documents.digest(name)) is None:
            return []
        if published.content.packed_words:
            return published.content.words()
        digest = published.content.digest()
        words = (word for term in digest.concepts + digest.entities for word in term.name.split())
        return [WordCount(word.lower(), n, word) for word, n in Counter(words).items()]

    def _is_hidden(self, text: str) -> bool:
        return term_key(text) in self._hidden

    def _witnesses(self, parts: list[titles.Part]) -> list[dict[str, bytes]]:
        return [{name: self._hash(name) for name in part.witnesses} for part in parts]

    def _hash(self, name: str) -> bytes:
        document = self._catalog.documents.named(name)
        return (document and document.published) or b""


def _counts(words: list[WordCount]) -> dict[str, int]:
    return {word.stem: word.count for word in words}
