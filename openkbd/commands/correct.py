"""`merge`, `hide`, `pin` and `set`. An unknown name is refused before anything changes."""

import contextlib
import os
from collections.abc import Callable, Mapping

from msgspec import Struct

from journal import RealDisk
from openkbd.catalog import snapshot
from openkbd.catalog.advice import near_documents, near_terms
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex, find_in
from openkbd.commands.ingest import Call, PathLike
from openkbd.commands.show import document_name
from openkbd.errors import Blocked, Interrupted, UsageError
from openkbd.kb.corrections import checked, load_corrections
from openkbd.kb.layout import SUMMARY, TERM_FOLDERS, WIKI
from openkbd.kb.records import Action, Corrected
from openkbd.kb.stored import DigestDamaged, read_published
from openkbd.protocol.requests import Request
from openkbd.text.terms import term_key


class Correction(Struct, frozen=True):
    action: Action
    name: str  # of the term or the document
    page: str | None  # where that now is: a file, relative to wiki/
    notices: list[str]


def merge(call: Call, term: str, into: str) -> Correction:
    def entry(names: _Names) -> tuple[str, object]:
        name, target = names.term(term), names.term(into)
        return name, _unpaged(into) if name == target else target  # it may only respell the title

    return _correct(call, "merge", entry)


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

    def __init__(self, call: Call, catalog: Catalog, action: Action) -> None:
        self._layout, self._stop = call.layout, call.stop
        self._reads_texts = action == "pin"
        self._catalog = catalog
        self._term_index = TermIndex(catalog)

    def document(self, target: PathLike) -> str:
        typed = os.fspath(target)
        if name := document_name(self._layout, self._catalog, typed):
            return name
        advice = near_documents(self._term_index, typed) or "see `openkbd list`"
        raise UsageError(f"the wiki has no document {typed}; {advice}")

    def term(self, typed: str) -> str:
        """Spell it as its page does, so that the way it was typed renames nothing."""
        name = _unpaged(typed)
        shared_term = self._term_index.shared_term_named(name)
        if shared_term and term_key(shared_term.label) == term_key(name):
            return shared_term.label
        if shared_term or self._term_index.is_found(name) or self._is_in_a_text(name):
            return name
        advice = near_terms(self._term_index, name) or "try `openkbd search`"
        raise UsageError(f'no document has the term "{name}"; {advice}')

    def _is_in_a_text(self, term: str) -> bool:
        with contextlib.closing(RealDisk(self._layout.root)) as disk:
            for name in self._term_index.names() if self._reads_texts and term_key(term) else ():
                self._stop.check()
                with contextlib.suppress(DigestDamaged):  # the owner may have just removed it
                    if find_in(read_published(disk, name), {term}):
                        return True
        return False


def _unpaged(typed: str) -> str:
    folder, _, file = typed.removeprefix(f"{WIKI}/").partition("/")
    return file.removesuffix(".md").replace("-", " ") if folder in TERM_FOLDERS else typed


def _correct(
    call: Call, action: Action, make_entry: Callable[[_Names], tuple[str, object]]
) -> Correction:
    load_corrections(layout := call.layout)
    name, value = snapshot.read_indexed(
        layout, lambda catalog: make_entry(_Names(call, catalog, action))
    )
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
    shared_term = TermIndex(catalog).shared_term_named(name)
    return shared_term.page if shared_term else None
