"""Files that have gone: telling a deletion from a move, a save or a vanished volume."""

import logging
import os
import time
from collections.abc import Callable

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import Layout
from openkbd.kb.names import path_order
from openkbd.kb.settings import Settings
from openkbd.prepare.containers import is_container
from openkbd.scan.files import documents_below, is_gone
from openkbd.scan.members import is_member, split
from openkbd.watch.folder import Folder

# An editor's save, and a move between folders, make a file vanish for a moment.
QUIET_SECONDS = 1.0
# A large deletion takes a while, and must be judged as a whole.
LONGEST_WAIT_SECONDS = 10.0

# Too many to be taken at their word: all of a folder's documents, or most of a larger one's.
FEWEST_FOR_ALL = 3
FEWEST_FOR_MOST = 10
# Files that go this soon after such a loss are taken for part of it.
STRAGGLER_SECONDS = 30.0

log = logging.getLogger(__name__)


def is_mass_disappearance(gone: int, documents: int) -> bool:
    return (gone >= FEWEST_FOR_ALL and gone >= documents) or (
        gone >= FEWEST_FOR_MOST and 2 * gone > documents
    )


class Departures:
    """Documents whose files were not found, with their sizes, by key."""

    def __init__(
        self,
        layout: Layout,
        catalog: Catalog,
        settings: Settings,
        folder_of: Callable[[bytes], Folder | None],
    ) -> None:
        self._layout = layout
        self._catalog = catalog
        self._folder_of = folder_of
        self._quiet = max(QUIET_SECONDS, settings.settle)
        self._removes = settings.on_delete == "remove"
        self._files: dict[bytes, int | None] = {}
        self._kept: set[bytes] = set()  # on their way to being marked as missing
        self._in_doubt_until: dict[Folder, float] = {}
        self._deadline = self.next_due = float("inf")

    def saw(self, path: bytes, size: int | None) -> None:
        if path not in self._files:
            now = time.monotonic()
            self._files[path] = size
            self._deadline = min(self._deadline, now + self._quiet + LONGEST_WAIT_SECONDS)
            self.next_due = min(self._deadline, now + self._quiet)

    def stays_as_missing(self, path: bytes) -> bool:
        """Ask once its outcome is in: say whether "missing" would be the last word on it."""
        was_kept = path in self._kept
        self._kept.discard(path)
        return was_kept or not self._removes

    def take_slots(self, arriving: dict[bytes, int]) -> list[Slot]:
        by_folder: dict[Folder, dict[bytes, Document]] = {}
        for path in self._take(arriving):
            document, folder = self._catalog.documents.get(path), self._folder_of(path)
            if document and folder and is_gone(self._layout, self._catalog, path):
                by_folder.setdefault(folder, {})[path] = document
        slots = []
        for folder, gone in by_folder.items():
            deleted = self._deleted(folder, list(gone)) if self._removes else ()
            for path in sorted(gone, key=path_order):
                if path in deleted:
                    slots.append(Slot(path, Action.RETRACT_MISSING))
                elif gone[path].state != "missing":
                    slots.append(Slot(path, Action.MARK_MISSING))
                    self._kept.add(path)
        return slots

    def _deleted(self, folder: Folder, gone: list[bytes]) -> set[bytes]:
        """Return the files whose going is believed to be a person's wish."""
        unmounted = folder.mounts.unmounted()
        gone = [path for path in gone if not self._layout.absolute(path).startswith(unmounted)]
        if not gone or not os.path.isdir(folder.root) or not self._is_credible(folder, gone):
            return set()
        in_conflict = folder.in_conflict()
        return {
            path for path in gone if in_conflict.isdisjoint((path, split(self._layout, path)[0]))
        }

    def _is_credible(self, folder: Folder, gone: list[bytes]) -> bool:
        if time.monotonic() < self._in_doubt_until.get(folder, 0):
            return False
        present = 0
        for document in documents_below(self._layout, self._catalog, folder.root):
            present += document.state not in ("missing", "removed")
            if not is_mass_disappearance(len(gone), max(present, len(gone))):
                return True
        self._in_doubt_until[folder] = time.monotonic() + STRAGGLER_SECONDS
        log.warning(
            "%d files vanished from %s at once, so their pages are kept; "
            "`openkbd remove --missing` confirms that they are gone for good",
            len(gone),
            os.fsdecode(folder.root),
        )
        return False

    def _take(self, arriving: dict[bytes, int]) -> list[bytes]:
        """Hold back any file that one on its way in may turn out to be."""
        files, self._files = self._files, {}
        self._deadline = self.next_due = float("inf")
        sizes, may_bring_members = set(arriving.values()), any(map(is_container, arriving))
        for path, size in files.items():
            if size in sizes or (may_bring_members and is_member(self._layout, path)):
                self.saw(path, size)
        return [path for path in files if path not in self._files]
