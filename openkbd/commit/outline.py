"""What the overview and the topics' pages should hold, from the stored topics and the catalog.

Titles, descriptions and terms are looked up at each rendering. So while the topics lag, these
pages can still be rid of whatever a transaction takes away.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Set

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.overviews import Overview, read_overview
from openkbd.catalog.term_index import SharedTerm, TermIndex
from openkbd.catalog.topics import Topic, read_topics
from openkbd.kb.layout import OVERVIEW, SUMMARY, TOPICS
from openkbd.kb.records import RENDERER_VERSION
from openkbd.wiki.block import Generated
from openkbd.wiki.outline import STARTS, Entry, Facts, overview_page, topic_page

MAIN_TERMS, MOST_CITED = 15, 10


class OutlineRenderer:
    def __init__(self, disk: Disk, catalog: Catalog, term_index: TermIndex) -> None:
        self._disk = disk
        self._catalog = catalog
        self._term_index = term_index

    @functools.cached_property
    def stored(self) -> list[Topic]:
        return read_topics(self._disk)

    def topics(self) -> list[Topic]:
        """Return those that have a page."""
        return [topic for topic in self.stored if topic.holds(self._catalog)]

    def find(self, page_or_key: str) -> Topic | None:
        found = (topic for topic in self.stored if page_or_key in (topic.page, topic.key))
        return next((topic for topic in found if topic.holds(self._catalog)), None)

    def may_lag(self, page: str) -> bool:
        if page == OVERVIEW:  # an older release wrote none
            return not self._catalog.listed or self._catalog.style.renderer != RENDERER_VERSION
        return page.startswith(f"{TOPICS}/") and self._catalog.outline.is_due

    def resting_on(self, pages: Set[str]) -> Iterator[Topic]:
        """Yield the topics that draw on any of these summaries and terms' pages."""
        for topic in self.stored:
            prose = read_overview(self._disk, topic.key) if topic.basis else None
            witnesses = (part for titled in (topic, *topic.subtopics) for part in titled.witnesses)
            names = set(topic.leading).union(*witnesses, prose.sources if prose else ())
            if not pages.isdisjoint([*map(SUMMARY.page, names), *topic.terms.values()]):
                yield topic

    def terms_of(self, topic: Topic) -> list[SharedTerm]:
        return [t for t in self._terms(topic.terms) if topic.terms.get(t.term) == t.page]

    def prose(self, key: str) -> Overview | None:
        prose = read_overview(self._disk, key) if self.find(key) else None
        return prose if prose and prose.rests_on_current(self._term_index) else None

    def topic_page(self, topic: Topic, prose: Overview | None) -> Generated:
        subtopics = [subtopic for subtopic in topic.subtopics if subtopic.holds(self._catalog)]
        entries = self._entries(topic.leading)
        return topic_page(topic, subtopics, self.terms_of(topic), entries, prose)

    def overview_page(self) -> Generated:
        outline, topics = self._catalog.outline, self.topics()
        concepts = self._terms(outline.main_terms(MAIN_TERMS, entities=False))
        entities = self._terms(outline.main_terms(MAIN_TERMS, entities=True))
        cited = dict(outline.most_cited(MOST_CITED))
        starts = [topic.leading[0] for topic in topics] or self._central(concepts + entities, cited)
        facts = Facts(
            outline.years(),
            outline.dates(),
            [(topic, self.terms_of(topic)) for topic in topics],
            concepts,
            entities,
            self._entries(starts[:STARTS]),
            [(entry, cited[entry.name]) for entry in self._entries(cited)],
        )
        return overview_page(facts)

    def _central(self, terms: list[SharedTerm], cited: dict[str, int]) -> list[str]:
        """Return the documents that are cited most, and say most about the main terms."""
        votes = Counter(dict.fromkeys(self._catalog.outline.names_after("", STARTS), 0))
        votes.update(cited)
        votes.update(row.name for term in terms for row in self._term_index.rows(term.term))
        return self._catalog.near_copies.distinct(sorted(votes, key=lambda n: (-votes[n], n)))

    def _terms(self, keys: Iterable[str]) -> list[SharedTerm]:
        return list(filter(None, map(self._term_index.shared_term, keys)))

    def _entries(self, names: Iterable[str]) -> list[Entry]:
        return [
            Entry(name, label, self._term_index.description(name))
            for name in names
            if (label := self._catalog.links.label(name)) is not None
        ]
