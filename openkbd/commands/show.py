"""`show`: what a document is, and how it stands to the others."""

import difflib
import os

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.errors import OpenkbdError
from openkbd.kb.digest import Metadata
from openkbd.kb.layout import DOCUMENT_KINDS, SUMMARY, Layout, kind_of
from openkbd.links.documents import find_document


class ShownDocument(Metadata, frozen=True, omit_defaults=False):
    kind: str
    name: str
    page: str  # a file, relative to wiki/
    path: str
    title: str
    description: str
    cites: list[str]
    cited_by: list[str]


def show(layout: Layout, target: str | os.PathLike[str]) -> ShownDocument:
    """`target` is a document's name, path or page, or what a wikilink would call it."""
    typed = os.fspath(target)

    def question(catalog: Catalog) -> ShownDocument:
        term_index = TermIndex(catalog)
        if (indexed := term_index.indexed(document_name(layout, catalog, typed) or "")) is None:
            near = difflib.get_close_matches(typed, term_index.names())
            advice = f"did you mean {' or '.join(near)}?" if near else "see `openkbd list`"
            raise OpenkbdError(f"the wiki has no document {typed}; {advice}")
        name, published = indexed.name, indexed.published
        return ShownDocument(
            *("document", name, f"{SUMMARY.page(name)}.md", layout.shown(published.path)),
            *(indexed.title, indexed.description),
            cites=catalog.links.cites(name),
            cited_by=catalog.links.cited_by(name),
            **published.metadata(),
        )

    return snapshot.read_indexed(layout, question)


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
