"""What each generated page should hold, according to the catalog. None: nothing."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Set

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import PublishedEntry
from openkbd.catalog.overviews import Overview, read_overview
from openkbd.catalog.term_index import SharedTerm, TermIndex
from openkbd.catalog.topics import TOPIC_KEY
from openkbd.commit.outline import OutlineRenderer
from openkbd.commit.ownership import Ownership
from openkbd.kb.layout import (
    CONCEPT,
    DOCUMENT_KINDS,
    ENTITY,
    OVERVIEW,
    PAGE_FOLDERS,
    SOURCE,
    SUMMARY,
    TOPICS,
    WIKI,
    PageKind,
    kind_of,
    page_file,
)
from openkbd.kb.stored import read_published
from openkbd.text.markdown import generated_links
from openkbd.text.terms import term_key
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.index import INDEX, index_pages, without_lines
from openkbd.wiki.pages import source_page, summary_page, term_page

Wanted = tuple[str, Generated | None]

_INDEX_PART = re.compile(r"(documents|concepts|entities)-\d+\.md")
_PAGES_PER_CACHE = 500


class Renderer:
    def __init__(self, disk: Disk, catalog: Catalog, term_index: TermIndex) -> None:
        self._disk = disk
        self._catalog = catalog
        self._term_index = term_index
        self._ownership = Ownership(disk, catalog)
        self.outline = OutlineRenderer(disk, catalog, term_index)

    def page(self, page: str) -> Generated | None:
        """Render any page but the index."""
        if page == OVERVIEW:
            return self.outline.overview_page() if self._has_overview() else None
        if page.startswith(f"{TOPICS}/"):
            topic = self.outline.find(page)
            return self.outline.topic_page(topic, self.overview(topic.key)) if topic else None
        kind = kind_of(page)
        return _RENDERERS[kind](self, kind, page.partition("/")[2]) if kind else None

    def shared_term(self, shared_term: SharedTerm, overview: Overview | None) -> Generated:
        return term_page(shared_term, self._term_index, self._catalog.links, overview)

    def with_overview(self, key: str, overview: Overview) -> Wanted | None:
        """Return the page of a term or a topic, unless its evidence has changed since."""
        if (topic := self.outline.find(key)) and topic.basis == overview.basis:
            is_current = overview.rests_on_current(self._term_index)
            return (topic.page, self.outline.topic_page(topic, overview)) if is_current else None
        shared_term = self._term_index.shared_term(key)
        if shared_term and (shared_term.term, shared_term.basis) == (key, overview.basis):
            return shared_term.page, self.shared_term(shared_term, overview)
        return None

    def overview(self, term: str) -> Overview | None:
        if term.startswith(TOPIC_KEY):
            return self.outline.prose(term)
        overview = read_overview(self._disk, term)
        return overview if overview and overview.holds(term, self._term_index) else None

    def pages(self) -> set[str]:
        """Return every page that should exist, but for the index."""
        pages = {shared_term.page for shared_term in self._term_index.shared_terms()}
        pages.update(topic.page for topic in self.outline.topics())
        pages.update([OVERVIEW] * self._has_overview())
        names = self._term_index.names()
        return pages | {kind.page(name) for name in names for kind in DOCUMENT_KINDS}

    def former_pages(
        self, current: Set[str], folders: Iterable[str] = (*PAGE_FOLDERS, TOPICS)
    ) -> set[str]:
        """Return the other pages that exist at a path where we once wrote one."""
        found = {
            f"{folder}/{file[:-3]}"
            for folder in folders
            for file in self._files_in(folder)
            if file.endswith(".md") and file.isprintable()
        }
        return {p for p in found - current if self._catalog.written.has_file(page_file(p))}

    def in_turn(self, pages: Iterable[str]) -> Iterator[str]:
        """Yield them, and keep memory flat while they are rendered."""
        for count, page in enumerate(pages, 1):
            if count % _PAGES_PER_CACHE == 0:
                self._term_index.forget()
            yield page

    def index_pages(self) -> set[str]:
        return {INDEX, *self._index_parts()}

    def index(self, published: list[PublishedEntry]) -> Iterator[Wanted]:
        label, description = self._catalog.links.label, self._term_index.description
        documents = ((d.name, label(d.name) or "", description(d.name)) for d in published)
        unused = self._index_parts()
        existing, shared_terms = self.front_lines(), self._term_index.shared_terms()
        for name, generated in index_pages(documents, shared_terms, existing, self._is_foreign):
            unused.discard(name)
            yield name, generated
        yield from ((name, None) for name in sorted(unused))

    def less_foreign(self, pages: Iterable[str]) -> set[str]:
        return {page for page in pages if not self._is_foreign(page)}

    def index_without(self, pages: Set[str]) -> Iterator[Wanted]:
        """Yield the index's pages that list these concepts or entities, less those lines."""
        for name in sorted(self.index_pages()):
            if not name.startswith(f"{INDEX}/documents"):
                body = self._read(name).body
                if (shorter := without_lines(body, pages)) != body:
                    yield name, Generated(shorter)

    def _source(self, _: PageKind, name: str) -> Generated | None:
        if self._term_index.indexed(name) is None:
            return None
        published = read_published(self._disk, name)
        return source_page(
            published, self._catalog.links.targets(name), self._catalog.documents.condition(name)
        )

    def _summary(self, _: PageKind, name: str) -> Generated | None:
        if (indexed := self._term_index.indexed(name)) is None:
            return None
        condition = self._catalog.documents.condition(name)
        links, near_copies = self._catalog.links, self._catalog.near_copies.of(name)
        return summary_page(indexed, self._term_index.shared_term, links, near_copies, condition)

    def _term(self, kind: PageKind, name: str) -> Generated | None:
        shared_term = self._term_index.shared_term(term_key(name))
        if shared_term is None or shared_term.page != kind.page(name):
            return None
        return self.shared_term(shared_term, self.overview(shared_term.term))

    def _has_overview(self) -> bool:
        """A page of that name which somebody else wrote is left to serve."""
        return self._catalog.documents.has_published() and not self._is_foreign(OVERVIEW)

    def front_lines(self) -> str:
        """Return the lines of the index's front page, among which may be some of OpenKB's."""
        front = self._read(INDEX)
        return front.body if front.has_block else (front.data or b"").decode(errors="replace")

    def links_on(self, page: str) -> set[str]:
        return {link.target for link in generated_links(self._read(page).body)}

    def _index_parts(self) -> set[str]:
        files = filter(_INDEX_PART.fullmatch, self._files_in(INDEX))
        parts = (f"{INDEX}/{file[:-3]}" for file in files)
        return {part for part in parts if self._catalog.written.has_file(page_file(part))}

    def _is_foreign(self, page: str) -> bool:
        """What people left of one of our pages is not, or its line would outlive its document."""
        found = self._read(page)
        was_ours = self._catalog.written.has_file(page_file(page))
        return found.is_guest or not (found.data is None or found.has_block or was_ours)

    def _read(self, page: str) -> Page:
        with contextlib.suppress(OSError):  # whoever writes the page says so
            return self._ownership.read(page)
        return Page(None)

    def _files_in(self, folder: str) -> list[str]:
        with contextlib.suppress(NotADirectoryError):
            return self._disk.names(f"{WIKI}/{folder}")
        return []


_RENDERERS = {
    SOURCE: Renderer._source,
    SUMMARY: Renderer._summary,
    CONCEPT: Renderer._term,
    ENTITY: Renderer._term,
}
