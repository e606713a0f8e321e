"""What each generated page should hold, according to the catalog. None: nothing."""

import re
from collections.abc import Iterator, Set

from journal import Disk
from openkbd.kb import layout
from openkbd.kb.catalog import Catalog, Shelved
from openkbd.kb.evidence import Evidence, Topic
from openkbd.kb.overviews import Overview, read_overview
from openkbd.kb.stored import read_published
from openkbd.kb.terms import term_key
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.index import INDEX, index_pages, without_lines
from openkbd.wiki.pages import source_page, summary_page, topic_page

Wanted = tuple[str, Generated | None]

_INDEX_PART = re.compile(r"(documents|concepts|entities)-\d+\.md")
_PAGES_PER_CACHE = 500


class Renderer:
    def __init__(self, disk: Disk, catalog: Catalog, evidence: Evidence) -> None:
        self._disk = disk
        self._catalog = catalog
        self._evidence = evidence

    def page(self, page: str) -> Generated | None:
        """Render any page but the index."""
        folder, _, name = page.partition("/")
        if folder in ("concepts", "entities"):
            topic = self._evidence.topic(term_key(name))
            if topic is None or topic.page != page:
                return None
            return self.topic(topic, self.overview(topic.term))
        if (card := self._evidence.card(name)) is None:
            return None
        if folder == "sources":
            return source_page(read_published(self._disk, name))
        published = card.published
        citers = self._catalog.references.citers(name, published.path) if published.origin else []
        return summary_page(card, self._evidence.topic, citers)

    def topic(self, topic: Topic, overview: Overview | None) -> Generated:
        return topic_page(topic, self._evidence.rows(topic.term), self._evidence.topic, overview)

    def overview(self, term: str) -> Overview | None:
        overview = read_overview(self._disk, term)
        return overview if overview and overview.holds(term, self._evidence) else None

    def all_pages(self) -> Iterator[str]:
        """Yield every page but the index that should exist, or does."""
        pages = {topic.page for topic in self._evidence.topics()}
        for name in self._evidence.names():
            pages |= {f"sources/{name}", f"summaries/{name}"}
        for folder in layout.PAGE_FOLDERS:
            files = self._disk.names(f"{layout.WIKI}/{folder}")
            found = {f"{folder}/{file[:-3]}" for file in files if _may_be_ours(file)}
            pages |= {page for page in found - pages if not self._is_folder(page)}
        for count, page in enumerate(sorted(pages)):
            if count % _PAGES_PER_CACHE == 0:
                self._evidence.forget()
            yield page

    def index(self, published: list[Shelved]) -> Iterator[Wanted]:
        documents = ((d.name, self._evidence.description(d.name)) for d in published)
        unused = self._index_parts()
        front = (data := self._disk.read(layout.page_file(INDEX)) or b"").decode(errors="replace")
        existing = page.body if (page := Page(data, ())).has_block else front
        topics = self._evidence.topics()
        for name, generated in index_pages(documents, topics, existing, self._is_foreign):
            unused.discard(name)
            yield name, generated
        yield from ((name, None) for name in sorted(unused))

    def index_without(self, pages: Set[str]) -> Iterator[Wanted]:
        """Yield the index's pages that list these concepts or entities, less those lines."""
        ours = {page for page in pages if not self._is_foreign(page)}
        for name in sorted({INDEX, *self._index_parts()}):
            if not name.startswith(f"{INDEX}/documents"):
                body = Page(self._disk.read(layout.page_file(name)), ()).body
                if (shorter := without_lines(body, ours)) != body:
                    yield name, Generated(shorter)

    def _index_parts(self) -> set[str]:
        files = filter(_INDEX_PART.fullmatch, self._disk.names(f"{layout.WIKI}/{INDEX}"))
        return {f"{INDEX}/{file[:-3]}" for file in files}

    def _is_foreign(self, page: str) -> bool:
        try:
            data = self._disk.read(layout.page_file(page))
        except OSError:
            return False
        return data is not None and ((found := Page(data, ())).is_guest or not found.has_block)

    def _is_folder(self, page: str) -> bool:
        """A person's folder may be named like a page."""
        try:
            self._disk.read(layout.page_file(page))
        except IsADirectoryError:
            return True
        return False


def _may_be_ours(file: str) -> bool:
    """A person's copy of a page, such as "a (conflicted copy).md", has a name we never give."""
    return file.endswith(".md") and re.search(r"[\s.()]", file[:-3]) is None and file.isprintable()
