"""`merge`, `hide`, `pin` and `set`. An unknown name is refused before anything changes."""

import os
from collections.abc import Callable, Mapping

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.advice import near_documents, near_terms
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.commands.ingest import Call, PathLike
from openkbd.commands.show import document_name
from openkbd.errors import Blocked, Interrupted, UsageError
from openkbd.kb.corrections import checked, load_corrections
from openkbd.kb.layout import SUMMARY, TERM_FOLDERS
from openkbd.kb.records import Action, Corrected
from openkbd.protocol.requests import Request


class Correction(Struct, frozen=True):
    action: Action
    name: str  # of the term or the document
    page: str | None  # where that now is: a file, relative to wiki/
    notices: list[str]


def merge(call: Call, term: str, into: str) -> Correction:
    return _correct(call, "merge", lambda names: (names.term(term), names.term(into)))


def hide(call: Call, term: str, document: PathLike | None = None) -> Correction:
    def entry(names: _Names) -> tuple[str, object]:
        return names.term(term), document is None or [names.document(document)]

    return _correct(call, "hide", entry)


def pin(call: Call, term: str, kind: str | None = None) -> Correction:
    return _correct(call, "pin", lambda names: (names.term(term), kind is None or kind))


def set_fields(call: Call, document: PathLike, fields: Mapping[str, object]) -> Correction:
    """A field that is None was not given."""
    if not (given := {field: value for field, value in fields.items() if value is not None}):
        raise UsageError("give a title, a description, a date, an author or a tag to set")
    return _correct(call, "set", lambda names: (names.document(document), given))


class _Names:
    """What a person typed, as the file should have it."""

    def __init__(self, call: Call, catalog: Catalog) -> None:
        self._layout = call.layout
        self._catalog = catalog
        self._term_index = TermIndex(catalog)

    def document(self, target: PathLike) -> str:
        typed = os.fspath(target)
        if name := document_name(self._layout, self._catalog, typed):
            return name
        advice = near_documents(self._term_index, typed) or "see `openkbd list`"
        raise UsageError(f"the wiki has no document {typed}; {advice}")

    def term(self, typed: str) -> str:
        folder, _, file = typed.removeprefix("wiki/").partition("/")
        name = file.removesuffix(".md") if folder in TERM_FOLDERS else typed
        if self._term_index.is_found(name):
            return name
        advice = near_terms(self._term_index, name) or "try `openkbd search`"
        raise UsageError(f'no document has the term "{name}"; {advice}')


def _correct(
    call: Call, action: Action, make_entry: Callable[[_Names], tuple[str, object]]
) -> Correction:
    load_corrections(layout := call.layout)
    name, value = snapshot.read_indexed(layout, lambda catalog: make_entry(_Names(call, catalog)))
    entry = checked(action, name, value, layout)
    report = call.send(Request(action, [], call.options, correction=entry))
    if report.stop_reason == "interrupted":
        raise Interrupted
    if report.cause:
        raise Blocked(report.cause)
    page = snapshot.read_indexed(layout, lambda catalog: _page(catalog, entry, name))
    return Correction(action, name, page and f"{page}.md", report.notices)


def _page(catalog: Catalog, entry: Corrected, name: str) -> str | None:
    if entry.action == "set":
        return SUMMARY.page(name)
    shared_term = TermIndex(catalog).shared_term_of(f"/{name}")
    return shared_term.page if shared_term else None
