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


def list_skipped(layout: Layout) -> list[Skipped]:
    """It looks through the folders now, so that nothing needs storing or can be out of date."""

    def question(view: snapshot.Snapshot) -> list[Skipped]:
        catalog, reads = view.catalog, load_settings(layout).ocr_pictures
        scan = FolderScan(layout, Stop(), catalog, ocr_pictures=reads)
        for root in {os.fsencode(f"{RAW}/"), *catalog.roots()}:
            scan.add_folder(os.path.normpath(layout.absolute(root)))
        for path in catalog.members.containers():
            if path not in scan.files and not is_member(layout, path):  # it was added by name
                scan.add_container(path, current_stamp(layout, catalog, path))
        left_out = scan.left_out()
        found = {path: why for path, why in left_out.items() if not catalog.documents.get(path)}
        empty = (d for d in catalog.documents.in_state("unpacked") if d.reason == NO_MEMBERS)
        found |= {archive.path: NO_MEMBERS for archive in empty}
        return [Skipped(layout.shown(path), found[path]) for path in sorted(found, key=path_order)]

    return snapshot.read(layout, question)
