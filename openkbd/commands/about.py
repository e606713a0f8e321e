"""What stands beside a page: a document's fields, state and links, or a term's sources in time."""

import contextlib
from typing import NamedTuple

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.commands.status import DocumentInfo, document_info
from openkbd.errors import OpenkbdError
from openkbd.kb.layout import Layout
from openkbd.scan.files import current_stamp

MOST_LINKED = 20
MOST_DATED = 100  # of a term's best sources


class Source(NamedTuple):
    name: str
    title: str
    date: str | None


class Linked(NamedTuple):
    total: int
    first: list[Source]


class AboutDocument(NamedTuple):
    info: DocumentInfo
    condition: str | None  # "missing", "failed", "waiting" or "changed", unless it is current
    cites: Linked
    cited_by: Linked


def about_document(layout: Layout, name: str) -> AboutDocument | None:
    def question(catalog: Catalog) -> AboutDocument | None:
        if (document := catalog.documents.named(name)) is None or document.name != name:
            return None
        stamp = current_stamp(layout, catalog, document.path)
        condition: str | None = "missing" if stamp is None else catalog.documents.condition(name)
        if stamp and document.pending:
            condition = "waiting"
        elif stamp and (condition == "missing" or stamp[:2] != (document.size, document.modified)):
            condition = "changed"
        cites, links = catalog.links.cites(name), catalog.links
        return AboutDocument(
            document_info(layout, catalog, document),
            condition,
            Linked(len(cites), _sources(catalog, cites[:MOST_LINKED])),
            Linked(links.times_cited(name), _sources(catalog, links.cited_by(name, MOST_LINKED))),
        )

    with contextlib.suppress(OpenkbdError):  # pages can be read in a base that awaits its salvage
        return snapshot.read_indexed(layout, question)
    return None


def about_term(layout: Layout, page: str) -> Linked | None:
    """Return its best sources, the oldest first."""

    def question(catalog: Catalog) -> Linked | None:
        term_index = TermIndex(catalog)
        if (term := term_index.shared_term_of(page)) is None:
            return None
        sources = _sources(catalog, term_index.mentioning(term, MOST_DATED))
        return Linked(term.sources, sorted(sources, key=lambda source: source.date or "~"))

    with contextlib.suppress(OpenkbdError):
        return snapshot.read_indexed(layout, question)
    return None


def _sources(catalog: Catalog, names: list[str]) -> list[Source]:
    return [Source(name, *catalog.metadata.title_and_date(name)) for name in names]
