"""From a request to the slots of its run, in commit order."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from openkbd.errors import UsageError
from openkbd.protocol.requests import Request
from openkbd.commit.adoption import adoption_slots
from openkbd.ingest.arrange import arrange
from openkbd.scan.files import current_stamp, is_as_recorded, is_gone, new_roots, sift
from openkbd.ingest.outdated import outdated_documents
from openkbd.scan.walk import Listing
from openkbd.protocol.events import STAYS_REMOVED, UNCHANGED, Line
from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Action, Slot
from openkbd.catalog.catalog import Catalog, Document
from openkbd.catalog.term_index import Evidence
from openkbd.kb.layout import Layout, is_in_raw
from openkbd.kb.names import path_order
from openkbd.kb.records import Handling, Stamp
from openkbd.stop import Stop


def plan(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    """Planning a run again, after its owner died, finds what it has left to do."""
    kb, catalog = ledger.kb, ledger.catalog
    match request.command:
        case "add":
            ledger.note(
                new_roots(kb, catalog, filter(os.path.isdir, map(kb.absolute, request.paths)))
            )
            return arrange(kb, request, run, discover(request, run, kb, catalog, stop))
        case "remove":
            gone = set(request.gone)
            return [
                Slot(path, Action.RETRACT_MISSING if path in gone else Action.REMOVE)
                for path in request.paths
            ]
        case "retry":
            documents = (catalog.document(path) for path in request.paths)
            return [
                slot_for(kb, document)
                if document.pending or document.run != run
                else Slot(document.path, line=_recorded(document))
                for document in documents
                if document is not None
            ]
        case "resume":
            return resume_slots(kb, catalog.in_state("queued"))
        case "crawl":
            return []
        case "adopt":
            return adoption_slots(kb, catalog)
        case "rebuild":
            ignored, bad_rules = ignored_documents(kb, catalog, stop)
            if bad_rules:
                raise UsageError(bad_rules[0])
            outdated = set(outdated_documents(ledger, request.options.model, stop)) - set(ignored)
            return [Slot(path, Action.IGNORE) for path in ignored] + [
                Slot(path, stamp=current_stamp(kb, path), redo=True)
                for path in sorted(outdated, key=path_order)
            ]


def ignored_documents(kb: Layout, catalog: Catalog, stop: Stop) -> tuple[list[bytes], list[str]]:
    """Return the published documents that an ignore file excludes, and the unusable files."""
    listing = Listing(kb, stop, catalog)
    ignored = [document.path for document in catalog.shelved() if listing.excludes(document.path)]
    return ignored, sorted(listing.bad_rules)


def resume_slots(kb: Layout, documents: Iterable[Document]) -> list[Slot]:
    ordered = sorted(documents, key=lambda document: (document.run, document.position))
    return [slot_for(kb, document) for document in ordered]


def slot_for(kb: Layout, document: Document) -> Slot:
    slot = Slot(document.path, stamp=current_stamp(kb, document.path), redo=bool(document.redo))
    slot.handling, slot.unchanged = document.handling, _is_unchanged(document, slot)
    return slot


def standing_line(document: Document, catalog: Catalog) -> Line | None:
    """Return the outcome for a file that is as it was last seen, or None if it needs work."""
    match document.state:
        case "committed":
            return Line(document.path, "skipped", document.name, UNCHANGED)
        case "duplicate":
            return Line(document.path, "skipped", None, catalog.reason(document))
        case "removed" if document.hash is not None:
            return Line(document.path, "skipped", None, STAYS_REMOVED)
        case "failed" if not document.passing:
            return Line(document.path, "failed", document.name, document.reason)
    return None


def discover(request: Request, run: int, kb: Layout, catalog: Catalog, stop: Stop) -> list[Slot]:
    """Return the slots of an `add`, in path order."""
    paths = request.paths
    slots: dict[bytes, Slot] = {}
    gone: dict[bytes, Slot] = {}
    ignored: dict[bytes, Slot] = {}
    folders = [path for path in map(kb.absolute, paths) if os.path.isdir(path)]
    listing = Listing(kb, stop, catalog, set(folders))
    for folder in folders:
        listing.add_folder(folder)
    for folder in folders:
        unchanged, others = sift(kb, catalog, folder, listing.files, run)
        for path, name, known in unchanged:
            line = Line(path, "skipped", name, UNCHANGED)
            slots[path] = Slot(path, stamp=known, unchanged=True, line=line)
        for document in others:
            if stamp := listing.files.pop(document.path, None):
                slots[document.path] = _slot(kb, document, stamp, catalog, run)
            elif document.state != "removed" and listing.excludes(document.path):
                group = gone if is_gone(kb, document.path) else ignored
                group[document.path] = Slot(document.path, Action.IGNORE)
            elif document.state not in ("missing", "removed") and is_gone(kb, document.path):
                gone[document.path] = Slot(document.path, Action.MARK_MISSING)
    named = [path for path in paths if kb.absolute(path) not in folders]
    admitted = {path for path in named if listing.admits(kb.absolute(path), is_folder=False)}
    for document in filter(None, map(catalog.document, set(named) - admitted)):
        if document.state != "removed" and listing.excludes(document.path):
            ignored[document.path] = Slot(document.path, Action.IGNORE)
    lost = (catalog.document(p) for p, slot in gone.items() if slot.action is Action.MARK_MISSING)
    for path, moved in listing.moved_out_of_sight(filter(None, lost)).items():
        gone[path] = Slot(path, Action.IGNORE, moved)
    slots |= {path: Slot(path, stamp=stamp) for path, stamp in listing.files.items()}
    for path, reason in listing.passed_over.items():
        slots[path] = Slot(path, line=Line(path, "skipped", None, reason))
    for path, reason in listing.unreadable.items():
        slots[path] = Slot(path, line=Line(path, "failed", None, reason))

    for path in admitted:
        slots[path] = _named_slot(path, kb, catalog, run)
    if request.options.copy:
        _ask_for_copies(slots.values(), catalog)
    # Those that are gone come last, since they may turn out to have moved.
    return [
        found[path] for found in (ignored, slots, gone) for path in sorted(found, key=path_order)
    ]


def _ask_for_copies(slots: Iterable[Slot], catalog: Catalog) -> None:
    """A document that is in the wiki already may still lack its copy."""
    for slot in slots:
        document = catalog.document(slot.path) if slot.stamp and not is_in_raw(slot.path) else None
        name = document.name if document and document.state != "failed" else None
        if name and not catalog.copy_of(name):
            slot.line, slot.redo, slot.unchanged = None, True, False


def _named_slot(path: bytes, kb: Layout, catalog: Catalog, run: int) -> Slot:
    """Naming a file that failed, was read only in part or was removed is asking for it again."""
    document, stamp = catalog.document(path), current_stamp(kb, path)
    if document is None or (document.settled == "removed" and document.run != run):
        return Slot(path, stamp=stamp, redo=document is not None, handling=Handling(named=True))
    if document.run != run:
        card = Evidence(catalog).card(document.name) if document.name else None
        if document.state == "failed" or (card and card.published.content.warnings):
            redo = document.state != "failed"
            return Slot(path, stamp=stamp, redo=redo, handling=Handling(named=True))
    slot = _slot(kb, document, stamp, catalog, run)
    slot.handling = replace(slot.handling, named=True)
    return slot


def _slot(kb: Layout, document: Document, stamp: Stamp | None, catalog: Catalog, run: int) -> Slot:
    slot = Slot(document.path, stamp=stamp, redo=bool(document.redo))
    if document.run == run and not document.pending:
        slot.line = _recorded(document)
        return slot
    if document.run == run:
        slot.handling = document.handling
    if is_as_recorded(kb, catalog, document, stamp):
        slot.line = standing_line(document, catalog)
        slot.unchanged = _is_unchanged(document, slot)
    return slot


def _is_unchanged(document: Document, slot: Slot) -> bool:
    is_settled = document.settled in ("committed", "duplicate")
    return is_settled and document.stamp == slot.stamp and not slot.redo


def _recorded(document: Document) -> Line:
    return Line(document.path, document.outcome or "skipped", document.name, document.reason)
