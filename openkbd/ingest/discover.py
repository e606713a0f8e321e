"""From files and known documents to the slots of a run."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commit.listings import Opened
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import Layout, is_in_raw
from openkbd.kb.names import path_order
from openkbd.kb.records import DocumentOptions, RunOptions, Stamp
from openkbd.prepare.containers import is_container
from openkbd.protocol.events import STAYS_REMOVED, UNCHANGED, DocumentOutcome
from openkbd.protocol.requests import Request
from openkbd.scan.files import current_stamp, is_as_recorded, is_gone, split_unchanged
from openkbd.scan.members import inside_of, is_member
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop


def ignored_documents(
    layout: Layout, catalog: Catalog, stop: Stop
) -> tuple[list[bytes], list[str]]:
    """Return the published documents that an ignore file excludes, and the unusable files."""
    scan = FolderScan(layout, stop, catalog)
    paths = (document.path for document in catalog.documents.published_entries())
    return list(filter(scan.excludes, paths)), sorted(scan.bad_rules)


def resume_slots(layout: Layout, catalog: Catalog, documents: Iterable[Document]) -> list[Slot]:
    ordered = sorted(documents, key=lambda d: (d.run, d.position, path_order(d.path)))
    return [slot_for(layout, catalog, document) for document in ordered]


def slot_for(layout: Layout, catalog: Catalog, document: Document) -> Slot:
    slot = Slot(
        document.path, stamp=current_stamp(layout, catalog, document.path), redo=bool(document.redo)
    )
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
        case "unpacked":
            return DocumentOutcome(document.path, "skipped", None, document.reason)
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
    folders = [path for path in map(layout.absolute, paths) if os.path.isdir(path)]
    scan = FolderScan(
        layout, stop, catalog, set(folders), ocr_pictures=request.options.ocr_pictures
    )
    for folder in folders:
        scan.add_folder(folder)
    named = [path for path in paths if layout.absolute(path) not in folders]
    admitted = {path for path in named if scan.admits(layout.absolute(path), is_folder=False)}
    for path in filter(is_container, named):
        if path in admitted:
            scan.add_container(path, current_stamp(layout, catalog, path))
        folders.append(inside_of(layout, path))
    found = _compare(scan, folders, run, layout, catalog)
    for document in filter(None, map(catalog.documents.get, set(named) - admitted)):
        if document.state != "removed" and scan.excludes(document.path):
            found.ignored[document.path] = Slot(document.path, Action.IGNORE)
    for path in admitted:
        found.slots[path] = _named_slot(path, layout, catalog, run)
    if request.options.copy:
        _ask_for_copies(found.slots.values(), catalog)
    return found.in_order()


def member_slots(
    opened: Opened, run: int, options: RunOptions, layout: Layout, catalog: Catalog, stop: Stop
) -> list[Slot]:
    """Return the slots for a container that has just been listed, as for a folder that is added."""
    path, wanted = opened.slot.path, opened.slot.handling
    scan = FolderScan(layout, stop, catalog, ocr_pictures=options.ocr_pictures)
    scan.add_members(path)
    found = _compare(scan, [inside_of(layout, path)], run, layout, catalog)
    for slot in found.gone.values():
        slot.is_left_to_watcher = options.removes_deleted
    if wanted.copy:
        _ask_for_copies(found.slots.values(), catalog)
    for slot in (slot for slot in found.slots.values() if slot.stamp):
        own = slot.handling
        slot.handling = replace(own, rank=wanted.rank, model=wanted.model, copy=wanted.copy)
        if wanted.rank and slot.unchanged:
            slot.line = None
        if opened.is_readmitted:
            document = catalog.documents.get(slot.path)
            if document is None or document.settled == "removed":
                slot.line, slot.redo = None, document is not None
                slot.handling = replace(slot.handling, named=True)
    return found.in_order()


class _Found(NamedTuple):
    ignored: dict[bytes, Slot]
    slots: dict[bytes, Slot]
    gone: dict[bytes, Slot]  # they come last, since they may turn out to have moved

    def in_order(self) -> list[Slot]:
        return [group[path] for group in self for path in sorted(group, key=path_order)]


def _compare(
    scan: FolderScan, folders: list[bytes], run: int, layout: Layout, catalog: Catalog
) -> _Found:
    """Hold what a scan has found against the documents that are known below `folders`."""
    ignored, slots, gone = found = _Found({}, {}, {})
    lost: dict[bytes, Document] = {}
    for folder in folders:
        unchanged, others = split_unchanged(layout, catalog, folder, scan.files, run)
        for path, name, known in unchanged:
            line = DocumentOutcome(path, "skipped", name, UNCHANGED)
            slots[path] = Slot(path, stamp=known, unchanged=True, line=line)
        for document in others:
            path = document.path
            if stamp := scan.files.pop(path, None):
                slots[path] = _slot(layout, document, stamp, catalog, run)
            elif document.state != "removed" and scan.excludes(path):
                group = gone if is_gone(layout, catalog, path) else ignored
                group[path] = Slot(path, Action.IGNORE)
            elif document.state not in ("missing", "removed") and is_gone(layout, catalog, path):
                gone[path] = Slot(path, Action.MARK_MISSING)
                lost[path] = document
            elif document.pending and document.run == run and is_member(layout, path):
                slots[path] = slot_for(layout, catalog, document)  # under an owner that died
    for path, moved in scan.moved_out_of_sight(lost.values()).items():
        gone[path] = Slot(path, Action.IGNORE, moved)
    slots |= {path: Slot(path, stamp=stamp) for path, stamp in scan.files.items()}
    for path, reason in scan.passed_over.items():
        slots[path] = Slot(path, line=DocumentOutcome(path, "skipped", None, reason))
    for path, reason in scan.unreadable.items():
        slots[path] = Slot(path, line=DocumentOutcome(path, "failed", None, reason))
    return found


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
    document, stamp = catalog.documents.get(path), current_stamp(layout, catalog, path)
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
    if stamp and is_as_recorded(layout, catalog, document, stamp):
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
