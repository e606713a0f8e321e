"""`show`: what a document is and how it stands to the others, or who mentions a term."""

import difflib
import os

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.indexed import IndexedDigest
from openkbd.catalog.term_index import SharedTerm, TermIndex
from openkbd.errors import OpenkbdError
from openkbd.kb.digest import Metadata
from openkbd.kb.layout import DOCUMENT_KINDS, SUMMARY, TERM_FOLDERS, WIKI, Layout, kind_of
from openkbd.links.documents import find_document
from openkbd.wiki.pages import term_title


class ShownDocument(Metadata, frozen=True, omit_defaults=False):
    kind: str
    name: str
    page: str  # a file, relative to wiki/
    path: str
    title: str
    description: str
    cites: list[str]
    cited_by: list[str]


class ShownTerm(Struct, frozen=True):
    kind: str
    page: str  # a file, relative to wiki/
    title: str
    description: str
    aliases: list[str]
    mentions: list[str]  # the name of every document, best first


def show(layout: Layout, target: str | os.PathLike[str]) -> ShownDocument | ShownTerm:
    """`target` is a document's name, path or page, or else a term's spelling or page."""
    typed = os.fspath(target)
    folder, _, file = typed.removeprefix(f"{WIKI}/").partition("/")
    is_term = folder in TERM_FOLDERS
    term = (file.removesuffix(".md") if is_term else typed).encode(errors="replace").decode()

    def question(catalog: Catalog) -> ShownDocument | ShownTerm:
        term_index = TermIndex(catalog)
        shared_term = term_index.shared_term_named(term)
        name = None if is_term and shared_term else document_name(layout, catalog, typed)
        if indexed := term_index.indexed(name or ""):
            return _document(layout, catalog, indexed)
        if shared_term:
            return _term(term_index, shared_term)
        if term_index.is_found(term):
            raise OpenkbdError(f'"{term}" has no page; `openkbd pin` gives it one')
        spelt = {name.lower(): name for name in (*term_index.pages_near(term), *term_index.names())}
        near = [spelt[name] for name in difflib.get_close_matches(term.lower(), spelt)]
        advice = f"did you mean {' or '.join(near)}?" if near else "see `openkbd list`"
        raise OpenkbdError(f"the wiki has no document or term {typed}; {advice}")

    return snapshot.read_indexed(layout, question)


def _document(layout: Layout, catalog: Catalog, indexed: IndexedDigest) -> ShownDocument:
    name, published = indexed.name, indexed.published
    return ShownDocument(
        *("document", name, f"{SUMMARY.page(name)}.md", layout.shown(published.path)),
        *(indexed.title, indexed.description),
        cites=catalog.links.cites(name),
        cited_by=catalog.links.cited_by(name),
        **published.metadata(),
    )


def _term(term_index: TermIndex, shared_term: SharedTerm) -> ShownTerm:
    kind = kind_of(shared_term.page)
    assert kind is not None
    return ShownTerm(
        *(kind.label, f"{shared_term.page}.md", term_title(shared_term), shared_term.description),
        aliases=term_index.aliases(shared_term),
        mentions=term_index.mentioning(shared_term),
    )


def document_name(layout: Layout, catalog: Catalog, typed: str) -> str | None:
    documents, is_page = catalog.documents, kind_of(typed) in DOCUMENT_KINDS
    found = documents.get(layout.key(layout.locate(typed))) or documents.named(
        typed.partition("/")[2].removesuffix(".md") if is_page else typed
    )
    if found is None:
        readable = typed.encode(errors="replace").decode()
        return find_document(f"note:{readable}", b"", catalog.links.holders)[0]
    if found.state == "duplicate":
        found = documents.publisher(found.hash or b"") or found
    return found.name
