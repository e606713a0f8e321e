"""From files and known documents to the slots of a run."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import Layout, is_in_raw
from openkbd.kb.names import path_order
from openkbd.kb.records import DocumentOptions, Stamp
from openkbd.protocol.events import STAYS_REMOVED, UNCHANGED, DocumentOutcome
from openkbd.protocol.requests import Request
from openkbd.scan.files import current_stamp, is_as_recorded, is_gone, split_unchanged
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop


def ignored_documents(
    layout: Layout, catalog: Catalog, stop: Stop
) -> tuple[list[bytes], list[str]]:
    """Return the published documents that an ignore file excludes, and the unusable files."""
    scan = FolderScan(layout, stop, catalog)
    paths = (document.path for document in catalog.documents.published_entries())
    return list(filter(scan.excludes, paths)), sorted(scan.bad_rules)


def resume_slots(layout: Layout, documents: Iterable[Document]) -> list[Slot]:
    ordered = sorted(documents, key=lambda document: (document.run, document.position))
    return [slot_for(layout, document) for document in ordered]


def slot_for(layout: Layout, document: Document) -> Slot:
    slot = Slot(document.path, stamp=current_stamp(layout, document.path), redo=bool(document.redo))
    slot.handling, slot.unchanged = document.handling, _is_unchanged(document, slot)
    return slot


def outcome_if_unchanged(document: Document, catalog: Catalog) -> DocumentOutcome | None:
    """Return the outcome for a file that is as it was last seen, or None if it needs work."""
    match document.state:
        case "committed":
            return DocumentOutcome(document.path, "skipped", document.name, UNCHANGED)
        case "duplicate":
            reason = catalog.documents.reason(document)
            return DocumentOutcome(document.path, "skipped", None, reason)
        case "removed" if document.hash is not None:
            return DocumentOutcome(document.path, "skipped", None, STAYS_REMOVED)
        case "failed" if not document.passing:
            return DocumentOutcome(document.path, "failed", document.name, document.reason)
    return None


def discover(
    request: Request, run: int, layout: Layout, catalog: Catalog, stop: Stop
) -> list[Slot]:
    """Return the slots of an `add`, in path order."""
    paths = request.paths
    slots: dict[bytes, Slot] = {}
    gone: dict[bytes, Slot] = {}
    ignored: dict[bytes, Slot] = {}
    lost: dict[bytes, Document] = {}
    folders = [path for path in map(layout.absolute, paths) if os.path.isdir(path)]
    scan = FolderScan(
        layout, stop, catalog, set(folders), ocr_pictures=request.options.ocr_pictures
    )
    for folder in folders:
        scan.add_folder(folder)
    for folder in folders:
        unchanged, others = split_unchanged(layout, catalog, folder, scan.files, run)
        for path, name, known in unchanged:
            line = DocumentOutcome(path, "skipped", name, UNCHANGED)
            slots[path] = Slot(path, stamp=known, unchanged=True, line=line)
        for document in others:
            if stamp := scan.files.pop(document.path, None):
                slots[document.path] = _slot(layout, document, stamp, catalog, run)
            elif document.state != "removed" and scan.excludes(document.path):
                group = gone if is_gone(layout, document.path) else ignored
                group[document.path] = Slot(document.path, Action.IGNORE)
            elif document.state not in ("missing", "removed") and is_gone(layout, document.path):
                gone[document.path] = Slot(document.path, Action.MARK_MISSING)
                lost[document.path] = document
    named = [path for path in paths if layout.absolute(path) not in folders]
    admitted = {path for path in named if scan.admits(layout.absolute(path), is_folder=False)}
    for document in filter(None, map(catalog.documents.get, set(named) - admitted)):
        if document.state != "removed" and scan.excludes(document.path):
            ignored[document.path] = Slot(document.path, Action.IGNORE)
    for path, moved in scan.moved_out_of_sight(lost.values()).items():
        gone[path] = Slot(path, Action.IGNORE, moved)
    slots |= {path: Slot(path, stamp=stamp) for path, stamp in scan.files.items()}
    for path, reason in scan.passed_over.items():
        slots[path] = Slot(path, line=DocumentOutcome(path, "skipped", None, reason))
    for path, reason in scan.unreadable.items():
        slots[path] = Slot(path, line=DocumentOutcome(path, "failed", None, reason))

    for path in admitted:
        slots[path] = _named_slot(path, layout, catalog, run)
    if request.options.copy:
        _ask_for_copies(slots.values(), catalog)
    # Those that are gone come last, since they may turn out to have moved.
    return [
        found[path] for found in (ignored, slots, gone) for path in sorted(found, key=path_order)
    ]


def _ask_for_copies(slots: Iterable[Slot], catalog: Catalog) -> None:
    """A document that is in the wiki already may still lack its copy."""
    for slot in slots:
        may_be_copied = slot.stamp and not is_in_raw(slot.path)
        document = catalog.documents.get(slot.path) if may_be_copied else None
        name = document.name if document and document.state != "failed" else None
        if name and not catalog.documents.copy_of(name):
            slot.line, slot.redo, slot.unchanged = None, True, False


def _named_slot(path: bytes, layout: Layout, catalog: Catalog, run: int) -> Slot:
    """Naming a file that failed, was read only in part or was removed is asking for it again."""
    document, stamp = catalog.documents.get(path), current_stamp(layout, path)
    named = DocumentOptions(named=True)
    if document is None or (document.settled == "removed" and document.run != run):
        return Slot(path, stamp=stamp, redo=document is not None, handling=named)
    if document.run != run:
        published = catalog.documents.digest(document.name) if document.name else None
        if document.state == "failed" or (published and published.content.warnings):
            return Slot(path, stamp=stamp, redo=document.state != "failed", handling=named)
    slot = _slot(layout, document, stamp, catalog, run)
    slot.handling = replace(slot.handling, named=True)
    return slot


def _slot(
    layout: Layout, document: Document, stamp: Stamp | None, catalog: Catalog, run: int
) -> Slot:
    slot = Slot(document.path, stamp=stamp, redo=bool(document.redo))
    if document.run == run and not document.pending:
        slot.line = recorded_outcome(document)
        return slot
    if document.run == run:
        slot.handling = document.handling
    if is_as_recorded(layout, catalog, document, stamp):
        slot.line = outcome_if_unchanged(document, catalog)
        slot.unchanged = _is_unchanged(document, slot)
    return slot


def _is_unchanged(document: Document, slot: Slot) -> bool:
    is_settled = document.settled in ("committed", "duplicate")
    return is_settled and document.stamp == slot.stamp and not slot.redo


def recorded_outcome(document: Document) -> DocumentOutcome:
    return DocumentOutcome(
        document.path, document.outcome or "skipped", document.name, document.reason
    )
