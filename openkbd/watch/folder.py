"""One watched folder: where to look next, and what a look shows against the catalog."""

import os
import time
from collections.abc import Iterable, Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.kb.faults import FAULTS_OF_THE_BASE, unexpected
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.records import Stamp
from openkbd.kb.settings import Settings
from openkbd.prepare.containers import is_container
from openkbd.prepare.ignore import IGNORED, ignore_files, original_of
from openkbd.prepare.picture_index import is_picture
from openkbd.scan.files import (
    documents_below,
    file_stamp,
    is_as_recorded,
    is_gone,
    split_unchanged,
)
from openkbd.scan.members import inside_of, split
from openkbd.scan.pictures import picture_changes
from openkbd.scan.walk import CONFLICTED, FolderScan
from openkbd.stop import Stop
from openkbd.watch.backoff import Backoff
from openkbd.watch.events import FolderEvents
from openkbd.watch.mounts import Mounts

CHECK_SECONDS = 1.0  # between looks at the folder itself, whose going may raise no event
SCAN_SECONDS = 60.0
UNWATCHED_SCAN_SECONDS = 5.0  # between scans when events cannot be had
# Timed scans are spaced by this many times their own cost, so a large folder idles cheaply too.
SCAN_SPACING = 600
UNWATCHED_SCAN_SPACING = 20

Difference = tuple[bytes, Stamp | None, Document | None]  # no stamp: the file has gone


class Folder:
    def __init__(
        self, layout: Layout, catalog: Catalog, root: bytes, settings: Settings, stop: Stop
    ) -> None:
        self.root = root
        self._layout = layout
        self._catalog = catalog
        self._settings = settings
        self._stop = stop
        self._events = FolderEvents([root], stop.wake, skip=layout.output_prefixes())
        self._identity: object = None
        self._watch_error: str | None = None
        self._next_check = self._next_scan = self._next_listen = 0.0
        self._unsupported: dict[bytes, str] = {}
        self._conflicts: dict[bytes, str] = {}
        self._unreadable: dict[bytes, str] = {}
        self._outer_rules: list[Stamp | None] = []  # of the ignore files that raise no event here
        self._failure: str | None = None
        self._backoff = Backoff()
        # Documents that a rule now excludes, for the watcher. One that has moved has a stamp.
        self.ignored: dict[bytes, Stamp | None] = {}
        self.mounts = Mounts(filter(self.bears_on, catalog.mounts))

    @property
    def next_due(self) -> float:
        return min(self._next_check, self._next_scan)

    @property
    def unsupported(self) -> int:
        return len(self._unsupported)

    def holds(self, path: bytes) -> bool:
        return path.startswith(os.path.join(self.root, b""))

    def bears_on(self, mount: bytes) -> bool:
        return self.holds(mount) or (self.root + b"/").startswith(mount + b"/")

    def is_being_written(self, path: bytes) -> bool:
        return path in self._events.being_written

    def in_conflict(self) -> set[bytes]:
        """Return the keys of the files that a sync tool has made a conflicted copy of."""
        return set(map(original_of, self._conflicts))

    def alerts(self) -> Iterator[str]:
        root = os.fsdecode(self.root)
        if self._identity is None:
            yield f"{root} is unavailable; nothing is removed, and its return is awaited"
            return
        if self._failure:
            yield f"{root} cannot be scanned: {self._failure}"
        if self._unsupported.get(self._layout.key(self.root)) == IGNORED:
            yield f"nothing in {root} is taken, since {IGNORED}"
        if self._watch_error:
            yield f"{root} is scanned, not watched: {self._watch_error}"
        for prefix in sorted(self.mounts.unmounted()):
            volume = os.fsdecode(prefix[:-1])
            yield f"{volume} is unavailable (not mounted); its pages are kept until it returns"
        yield from (f"{self._layout.shown(path)}: {why}" for path, why in self._unreadable.items())
        for path in sorted(self._conflicts):
            yield f"{self._layout.shown(path)} is {CONFLICTED}"

    def scan_soon(self) -> None:
        self._next_scan = 0.0

    def differences(self) -> Iterator[Difference]:
        """Look wherever a look is due."""
        try:
            if time.monotonic() >= self._next_check:
                self._check_root()
            hinted = self._events.take()
            if time.monotonic() >= self._next_scan or self.root in hinted:
                yield from self._scan()
                self._failure, self._backoff = None, Backoff()
            elif hinted:
                yield from self._look_at(hinted)
        except FAULTS_OF_THE_BASE:
            raise
        except Exception as error:
            self._failure = unexpected(error)
            self._next_scan = time.monotonic() + self._backoff.next_delay()

    def close(self) -> None:
        self._events.close()

    def _check_root(self) -> None:
        """Notice the folder being deleted or replaced, and volumes going or coming back."""
        now = time.monotonic()
        self._next_check = now + CHECK_SECONDS
        try:
            status = os.stat(os.path.join(self.root, b""))
        except OSError:
            identity = None
        else:
            inner = {point: d for point, d in self.mounts.devices().items() if self.holds(point)}
            identity = (status.st_dev, status.st_ino, inner)
        files = ignore_files(self._layout, self.root)
        rules = [file_stamp(file) for file in files]
        if rules != self._outer_rules:
            self._outer_rules = rules
            self.scan_soon()
        may_hear_again = self._watch_error and now >= self._next_listen
        if identity == self._identity and not self._events.needs_restart and not may_hear_again:
            return
        self._identity, self._watch_error = identity, None
        self._events.close()
        if identity is not None and self._settings.poll is None:
            self._watch_error = self._events.listen()
            self._next_listen = now + (self._settings.rescan or SCAN_SECONDS)
        self.scan_soon()  # after listening has begun, so nothing falls between the two

    def _scan(self) -> Iterator[Difference]:
        started = time.thread_time()
        picture_changes.note()
        scan = self._new_scan()
        scan.add_folder(self.root)
        self._unsupported, self._conflicts, self._unreadable = {}, {}, {}
        self._take_note(scan)
        absent: list[bytes] = []
        _, doubtful = split_unchanged(self._layout, self._catalog, self.root, scan.files)
        yield from self._compare(scan, doubtful, absent)
        self.mounts.review(absent)
        self._next_scan = time.monotonic() + self._pause(time.thread_time() - started)

    def _new_scan(self) -> FolderScan:
        reads = self._settings.ocr_pictures
        return FolderScan(self._layout, self._stop, self._catalog, ocr_pictures=reads)

    def _pause(self, cost: float) -> float:
        pause = self._settings.poll or self._settings.rescan
        if self._watch_error:
            longest = max(UNWATCHED_SCAN_SECONDS, UNWATCHED_SCAN_SPACING * cost)
            return min(pause or longest, longest)
        return pause or max(SCAN_SECONDS, SCAN_SPACING * cost)

    def _look_at(self, hinted: dict[bytes, bool]) -> Iterator[Difference]:
        scan = self._new_scan()
        known: dict[bytes, Document] = {}
        if any(is_folder or is_picture(path) for path, is_folder in hinted.items()):
            picture_changes.note()
        self._take_in(hinted, scan, known)
        # A folder that was moved in raises no event for the pictures in it.
        keys = {*map(self._layout.key, hinted), *filter(is_picture, scan.files | scan.passed_over)}
        readers = {d.path for key in keys for d in self._catalog.documents.readers_of(key)}
        self._take_in(map(self._layout.absolute, readers - known.keys()), scan, known)
        self._forget(hinted)
        self._take_note(scan)
        yield from self._compare(scan, known.values(), [])

    def _take_in(
        self, paths: Iterable[bytes], scan: FolderScan, known: dict[bytes, Document]
    ) -> None:
        for path in _outermost(filter(self.holds, paths)):
            self._stop.check()
            scan.add_path(path, self.root)
            if document := self._catalog.documents.get(self._layout.key(path)):
                known[document.path] = document
            for folder in (path, *[inside_of(self._layout, path)] * is_container(path)):
                known |= {d.path: d for d in documents_below(self._layout, self._catalog, folder)}

    def _compare(
        self, scan: FolderScan, known: Iterable[Document], absent: list[bytes]
    ) -> Iterator[Difference]:
        """Also add to `absent` the path of each document that has pages, but no file."""
        gone = []
        for document in known:
            path, state = document.path, document.state
            if (stamp := scan.files.pop(path, None)) is None:
                if document.name is not None:
                    absent.append(self._layout.absolute(path))
                if state != "removed" and scan.excludes(path):
                    self.ignored[path] = None
                # One that is there but not listed is hidden, and was added by name.
                elif state not in ("missing", "removed") and is_gone(
                    self._layout, self._catalog, path
                ):
                    gone.append(document)
            elif state in ("queued", "missing", "failed") or not is_as_recorded(
                self._layout, self._catalog, document, stamp
            ):
                yield path, stamp, document
        self.ignored |= scan.moved_out_of_sight(gone)
        yield from ((d.path, None, d) for d in gone if d.path not in self.ignored)
        for path, stamp in scan.files.items():
            yield path, stamp, None

    def _take_note(self, scan: FolderScan) -> None:
        self._unreadable |= scan.unreadable
        for path, reason in scan.passed_over.items():
            (self._conflicts if reason == CONFLICTED else self._unsupported)[path] = reason
        files = (split(self._layout, path)[0] if INSIDE in path else path for path in scan.files)
        parents = {path[: path.rfind(b"/") + 1] for path in files}
        self.mounts.look_above({os.path.dirname(self._layout.absolute(key)) for key in parents})

    def _forget(self, hinted: dict[bytes, bool]) -> None:
        """Drop what was noted at or below paths that have been looked at again."""
        keys = {self._layout.key(path): is_folder for path, is_folder in hinted.items()}
        folders = tuple(key + b"/" for key, is_folder in keys.items() if is_folder)
        folders += tuple(key + INSIDE for key in keys if is_container(key))
        for notes in (self._unsupported, self._conflicts, self._unreadable):
            for key in keys:
                notes.pop(key, None)
            if folders:
                for key in [key for key in notes if key.startswith(folders)]:
                    del notes[key]


def _outermost(paths: Iterable[bytes]) -> Iterator[bytes]:
    """A look at a folder takes in all that is below it."""
    prefix = None
    for path in sorted(paths, key=lambda path: path + b"/"):
        if prefix is None or not path.startswith(prefix):
            prefix = path + b"/"
            yield path
