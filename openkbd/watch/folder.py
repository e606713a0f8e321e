"""One watched folder: where to look next, and what a look shows against the catalog."""

import logging
import os
import time
from collections.abc import Iterator

from openkbd.ingest.discover.plan import documents_below, is_gone
from openkbd.ingest.discover.walk import CONFLICTED, Listing
from openkbd.kb.catalog import Catalog, Document
from openkbd.kb.layout import Layout
from openkbd.kb.records import Stamp
from openkbd.kb.settings import Settings
from openkbd.stop import Stop
from openkbd.watch.hints import Hints

CHECK_SECONDS = 1.0  # between looks at the folder itself, whose going may raise no event
DEAF_SCAN_SECONDS = 5.0  # between scans when events cannot be had
# Timed scans are spaced by this many times their own cost, so a large folder idles cheaply too.
SCAN_SPACING = 400
DEAF_SCAN_SPACING = 20

log = logging.getLogger(__name__)

Difference = tuple[bytes, Stamp | None, Document | None]  # no stamp: the file has gone


class Folder:
    def __init__(self, kb: Layout, root: bytes, settings: Settings, stop: Stop) -> None:
        self.root = root
        self._kb = kb
        self._settings = settings
        self._stop = stop
        self._hints = Hints(kb, root, stop.wake)
        self._identity: tuple[int, int] | None = None
        self._deafness: str | None = None
        self._next_check = self._next_scan = 0.0
        self._passed_over: dict[bytes, str] = {}
        self._unreadable: dict[bytes, str] = {}
        self.mounts: set[bytes] = set()

    @property
    def is_available(self) -> bool:
        return self._identity is not None

    @property
    def next_due(self) -> float:
        return min(self._next_check, self._next_scan)

    @property
    def unsupported(self) -> int:
        return sum(reason != CONFLICTED for reason in self._passed_over.values())

    def holds(self, path: bytes) -> bool:
        return path.startswith(os.path.join(self.root, b""))

    def alerts(self) -> list[str]:
        root = os.fsdecode(self.root)
        alerts = [f"{self._kb.shown(path)}: {why}" for path, why in self._unreadable.items()]
        conflicts = (path for path, why in self._passed_over.items() if why == CONFLICTED)
        alerts += (f"{self._kb.shown(path)} is {CONFLICTED}" for path in conflicts)
        if not self.is_available:
            alerts.append(f"{root} is unavailable; nothing is removed, and its return is awaited")
        elif self._deafness:
            alerts.append(f"{root} is scanned, not watched: {self._deafness}")
        return alerts

    def scan_soon(self) -> None:
        self._next_scan = 0.0

    def differences(self, catalog: Catalog) -> Iterator[Difference]:
        """Look wherever a look is due."""
        if time.monotonic() >= self._next_check:
            self._check_root()
        hinted = self._hints.take()
        if time.monotonic() >= self._next_scan or self.root in hinted:
            yield from self._scan(catalog)
        elif hinted := {path for path in hinted if self.holds(path)}:
            listing = Listing(self._kb, self._stop)
            known: dict[bytes, Document] = {}
            for path in hinted:
                listing.add_path(path, self.root)
                if document := catalog.document(key := self._kb.key(path)):
                    known[key] = document
                known |= {d.path: d for d in documents_below(self._kb, catalog, path)}
                self._passed_over.pop(key, None)
            self._passed_over |= listing.passed_over
            yield from self._compare(listing, iter(known.values()))

    def close(self) -> None:
        self._hints.close()

    def _check_root(self) -> None:
        """Notice the folder being deleted, replaced, unmounted or mounted again."""
        self._next_check = time.monotonic() + CHECK_SECONDS
        try:
            status = os.stat(os.path.join(self.root, b""))
            identity = (status.st_dev, status.st_ino)
        except OSError:
            identity = None
        if identity == self._identity and not self._hints.has_died:
            return
        self._identity = identity
        self._hints.close()
        if identity is not None and self._settings.poll is None:
            self._deafness = self._hints.listen()
        self.scan_soon()  # after listening has begun, so nothing falls between the two

    def _scan(self, catalog: Catalog) -> Iterator[Difference]:
        started = time.thread_time()
        listing = Listing(self._kb, self._stop)
        listing.add_folder(self.root)
        self._passed_over, self._unreadable = listing.passed_over, listing.unreadable
        self._find_mounts(listing)
        yield from self._compare(listing, iter(documents_below(self._kb, catalog, self.root)))
        cost = time.thread_time() - started
        pause = max(self._settings.rescan, SCAN_SPACING * cost)
        if self._deafness:
            pause = max(DEAF_SCAN_SECONDS, DEAF_SCAN_SPACING * cost)
        self._next_scan = time.monotonic() + (self._settings.poll or pause)

    def _compare(self, listing: Listing, known: Iterator[Document]) -> Iterator[Difference]:
        for document in known:
            stamp = listing.files.pop(document.path, None)
            if stamp is None:
                # One that is there but not listed is ignored, or was added by name.
                if document.state not in ("missing", "removed") and is_gone(
                    self._kb, document.path
                ):
                    yield document.path, None, document
            elif stamp != document.stamp or document.state in ("queued", "missing", "failed"):
                yield document.path, stamp, document
        for path, stamp in listing.files.items():
            yield path, stamp, None

    def _find_mounts(self, listing: Listing) -> None:
        checked = {b"/"}
        for folder in {path.rpartition(b"/")[0] for path in listing.files}:
            folder = self._kb.absolute(folder).rstrip(b"/") or b"/"
            while folder not in checked:
                checked.add(folder)
                if os.path.ismount(folder):
                    self.mounts.add(folder)
                folder = os.path.dirname(folder)
