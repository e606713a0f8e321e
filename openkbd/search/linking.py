"""Following the links of pages, forwards and backwards, with the index and the catalog."""

import contextlib
import functools
import posixpath
import sqlite3
from collections.abc import Callable, Iterable
from typing import TypeVar

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.errors import OpenkbdError
from openkbd.kb.layout import SOURCE, TERM_FOLDERS, Layout, kind_of
from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.documents import find_document, folded
from openkbd.links.resolve import Wiki, is_searched, search, spelt_out, term_named
from openkbd.search import browse
from openkbd.search.index.tables import SEARCHED
from openkbd.text.markdown import Link
from openkbd.text.terms import slug

T = TypeVar("T")
PlacedLink = tuple[Link, str]  # a bare link, and the page that holds it


class Resolver:
    def __init__(self, layout: Layout, db: sqlite3.Connection) -> None:
        self._layout, self._db = layout, db
        self._has = functools.cache(WikiFiles(layout).has)

    def pages(self, links: Iterable[PlacedLink]) -> dict[PlacedLink, str]:
        """Return where each leads, if anywhere, in their order. The catalog is opened once."""
        found = {link: next(filter(self._has, spelt_out(*link)), None) for link in links}
        lost = [link for link, page in found.items() if page is None and is_searched(*link)]
        documents = self._documents({link.target for link, _ in lost if link.is_wikilink})
        wiki = Wiki(self._has, functools.cache(self._named), self._titled, documents.get)
        found |= {link: search(*link, wiki) for link in lost}
        found |= self._terms(link for link, page in found.items() if page is None)
        return {link: page for link, page in found.items() if page}

    def _terms(self, links: Iterable[PlacedLink]) -> dict[PlacedLink, str]:
        """Follow those that name a term to its page, wherever a merge has taken that."""
        names = {link: name for link in links if (name := term_named(*link))}

        def pages(catalog: Catalog) -> dict[PlacedLink, str]:
            find = TermIndex(catalog).shared_term_named
            return {link: term.page for link, name in names.items() if (term := find(name))}

        found = (self._ask_catalog(pages) if names else None) or {}
        return {link: page for link, page in found.items() if self._has(page)}

    def backlinks(self, page: str, limit: int, offset: int | None) -> browse.Entries:
        """Each link that may mean the page is followed, so it counts for no other."""
        former = self._term_slugs(page)
        keys = self._keys(page) | former
        rows = {row: _placed(row) for key in keys for row in self._searches(key)}
        leads = self.pages(rows.values())
        targets = [page, *(row for row, link in rows.items() if leads.get(link) == page)]
        moved = (f"{folder}/{name}" for name in former for folder in TERM_FOLDERS)
        targets += (other for other in moved if not self._has(other))
        return browse.linking_to(self._db, page, targets, limit, offset)

    def _keys(self, page: str) -> set[str]:
        names = [name := posixpath.basename(page)]
        query = "SELECT 1 FROM links WHERE target BETWEEN ?1 AND ?1 || char(0x10FFFF)"
        if kind_of(page) is SOURCE and self._db.execute(query, (SEARCHED,)).fetchone():
            handles = self._ask_catalog(lambda catalog: catalog.links.handles(name)) or ()
            names += (handle.partition(":")[2] for handle in handles)
            names += browse.titles(self._db, [page]).values()
        return set(map(slug, names))

    def _term_slugs(self, page: str) -> set[str]:
        def names(catalog: Catalog) -> set[str]:
            term = (term_index := TermIndex(catalog)).shared_term_of(page)
            return term_index.all_names(term) if term and term.page == page else set()

        is_term = posixpath.dirname(page) in TERM_FOLDERS
        return set(map(slug, self._ask_catalog(names) or ())) if is_term else set()

    def _searches(self, key: str) -> list[str]:
        query = "SELECT DISTINCT target FROM links WHERE target BETWEEN ?1 AND ?1 || char(0x10FFFF)"
        return [row for (row,) in self._db.execute(query, (SEARCHED + key + SEARCHED,))]

    def _named(self, handle: str) -> list[str]:
        query = "SELECT page FROM pages WHERE handle = ?"
        return [page for (page,) in self._db.execute(query, (handle,))]

    def _titled(self, title: str) -> str | None:
        query = "SELECT min(page) FROM pages WHERE source_title = ?"
        page: str | None = self._db.execute(query, (folded(title),)).fetchone()[0]
        return page

    def _documents(self, written: set[str]) -> dict[str, str]:
        def names(catalog: Catalog) -> dict[str, str | None]:
            holders = catalog.links.holders
            return {name: find_document(f"note:{name}", b"", holders)[0] for name in written}

        found = (self._ask_catalog(names) if written else None) or {}
        pages = ((target, SOURCE.page(name)) for target, name in found.items() if name)
        return {target: page for target, page in pages if self._has(page)}

    def _ask_catalog(self, question: Callable[[Catalog], T]) -> T | None:
        """Pages can still be read in a base that awaits its salvage."""
        with contextlib.suppress(OpenkbdError):
            return snapshot.read_indexed(self._layout, question)
        return None


def _placed(row: str) -> PlacedLink:
    _, _, folder, is_wikilink, target = row.split(SEARCHED, 4)
    return Link(target, bool(is_wikilink)), posixpath.join(folder, "_")
