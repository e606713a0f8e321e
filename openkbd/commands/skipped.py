"""`list --skipped`: what the folders that were added or watched hold besides documents."""

import os

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.kb.layout import RAW, Layout
from openkbd.kb.names import path_order
from openkbd.kb.settings import load_settings
from openkbd.protocol.events import NO_MEMBERS
from openkbd.scan.files import current_stamp
from openkbd.scan.members import is_member
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop


class Skipped(Struct, frozen=True):
    path: str
    reason: str


class Survey(Struct, frozen=True):
    folders: list[str]
    skipped: list[Skipped]
    unread: list[Skipped]  # new or changed, and not even queued


def list_skipped(layout: Layout) -> list[Skipped]:
    return survey(layout).skipped


def survey(layout: Layout) -> Survey:
    """It looks through the folders now, so that nothing needs storing or can be out of date."""

    def listed(reasons: dict[bytes, str]) -> list[Skipped]:
        return [Skipped(layout.shown(key), reasons[key]) for key in sorted(reasons, key=path_order)]

    def question(view: snapshot.Snapshot) -> Survey:
        catalog, reads = view.catalog, load_settings(layout).ocr_pictures
        scan = FolderScan(layout, Stop(), catalog, ocr_pictures=reads)
        roots = {os.fsencode(f"{RAW}/"), *catalog.roots()}
        folders = sorted(os.path.normpath(layout.absolute(root)) for root in roots)
        for folder in folders:
            scan.add_folder(folder)
        for path in catalog.members.containers():
            if path not in scan.files and not is_member(layout, path):  # it was added by name
                scan.add_container(path, current_stamp(layout, catalog, path))
        left_out = scan.left_out()
        found = {path: why for path, why in left_out.items() if not catalog.documents.get(path)}
        empty = (d for d in catalog.documents.in_state("unpacked") if d.reason == NO_MEMBERS)
        found |= {archive.path: NO_MEMBERS for archive in empty}
        unread = dict.fromkeys(scan.files.keys() - found.keys(), "it is new")
        for document in catalog.documents:
            if document.path not in unread:
                continue
            if document.pending or scan.files[document.path][:2] == (
                document.size,
                document.modified,
            ):
                del unread[document.path]
            else:
                unread[document.path] = "it has changed"
        return Survey(list(map(os.fsdecode, folders)), listed(found), listed(unread))

    return snapshot.read(layout, question)
