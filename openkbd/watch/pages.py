"""Watching `wiki/`: a stale block is mended, and whatever else is amiss is named.

Only what the journal proves to be ours is touched. An edit inside a block may still be under way,
and a deleted page may be on its way back from an editor, git or OpenKB.
"""

import contextlib
import os
import time
from collections.abc import Iterator

from openkbd.commit.ownership import Fault, may_be_page, page_files, stray
from openkbd.errors import describe
from openkbd.kb.faults import FAULTS_OF_THE_BASE, unexpected
from openkbd.kb.layout import PAGE_FOLDERS, WIKI, is_marked, page_file, page_of
from openkbd.owner.owner import Owner
from openkbd.watch.events import FolderEvents
from openkbd.wiki.index import INDEX

QUIET_SECONDS = 0.5  # after an event, so that a save or a checkout is over
LONGEST_WAIT_SECONDS = 5.0
SLICE_SECONDS = 0.02  # of looking, before the owner's other work gets a turn
SCAN_SECONDS = 3.0
SCAN_SPACING = 2000  # times its own cost, so a large wiki idles cheaply too
BACKLOG = 100  # past this, our own commits would raise a flood of events
_CLOCK_SLACK_NS = 2 * 10**9
_NEVER = float("inf")

# Only these raise events. A recursive watch would spend one on each document's pictures.
_FOLDERS = (WIKI, *(f"{WIKI}/{folder}" for folder in PAGE_FOLDERS))


class PageWatcher:
    def __init__(self, owner: Owner) -> None:
        self._layout = owner.layout
        self._catalog = owner.catalog
        self._disk = owner.disk
        self._ownership = owner.ownership
        self._committer = owner.committer
        self._index_edits, self._has_edits = owner.index_edits, False
        folders = [bytes(self._layout.path(folder)) for folder in _FOLDERS]
        self._events = FolderEvents(folders, owner.stop.wake, recursive=False)
        self._hinted: set[str] = set()
        self._quiet_at = self._overdue_at = _NEVER
        self._next_scan = 0.0
        self._scanned_ns = 0
        self._work: Iterator[None] | None = None
        self.faults: dict[str, str] = {}  # by file

    def turn(self, queued: int) -> float:
        """Return how long to wait before the next turn."""
        now = time.monotonic()
        if queued >= BACKLOG:
            self._events.close()
            self._next_scan = now
            return _NEVER
        self._take_events(now)
        if self._work is None and now >= min(self._quiet_at, self._overdue_at):
            files, self._hinted = sorted(self._hinted), set()
            self._quiet_at = self._overdue_at = _NEVER
            self._work = self._check(files)
        elif self._work is None and now >= self._next_scan:
            self._work = self._scan()
        for _ in self._work or ():
            if time.monotonic() > now + SLICE_SECONDS:
                return 0.0
        self._work = None
        return min(self._quiet_at, self._next_scan) - now

    def close(self) -> None:
        self._events.close()

    def _take_events(self, now: float) -> None:
        for path, is_folder in self._events.take().items():
            if is_folder:
                self._next_scan = min(self._next_scan, now + QUIET_SECONDS)
            elif may_be_page(os.fsdecode(os.path.basename(path))):
                self._hinted.add(os.fsdecode(self._layout.key(path)))
                self._quiet_at = now + QUIET_SECONDS
                self._overdue_at = min(self._overdue_at, now + LONGEST_WAIT_SECONDS)

    def _scan(self) -> Iterator[None]:
        """Look at what has changed since the last scan, events or none."""
        if not self._events.is_listening or self._events.needs_restart:
            self._events.listen()
        since, self._scanned_ns = self._scanned_ns - _CLOCK_SLACK_NS, time.time_ns()
        files, cost = set(self.faults), 0.0
        # Only the first scan looks for deleted pages. After that, events tell of them.
        unseen = set(map(page_file, self._committer.renderer.pages() if since < 0 else ()))
        has_moved: dict[str, bool] = dict.fromkeys(_FOLDERS, False)
        started = time.thread_time()
        for count, (file, entry) in enumerate(page_files(self._layout), 1):
            unseen.discard(file)
            with contextlib.suppress(OSError):
                changed = entry.stat(follow_symlinks=False).st_ctime_ns
                if changed > since or self._is_new(os.path.dirname(file), since, has_moved):
                    files.add(file)
            if count % 1000 == 0:
                cost += time.thread_time() - started
                yield
                started = time.thread_time()
        cost += time.thread_time() - started
        self._next_scan = time.monotonic() + max(SCAN_SECONDS, SCAN_SPACING * cost)
        yield from self._check(sorted(files | unseen))

    def _is_new(self, folder: str, since: int, known: dict[str, bool]) -> bool:
        """The files in a folder that was moved in keep their times."""
        unknown = []
        while folder not in known:
            unknown.append(folder)
            folder = os.path.dirname(folder)
        is_new = known[folder]
        for folder in reversed(unknown):
            is_new = known[folder] = is_new or self._layout.path(folder).stat().st_ctime_ns > since
        return is_new

    def _check(self, files: list[str]) -> Iterator[None]:
        stale = []
        for file in files:
            self.faults.pop(file, None)
            with self._failing_alone([file]):
                if fault := self._fault(file):
                    self.faults[file] = fault.text
                    stale += [file] * fault.is_stale
            yield
        for file in stale:
            del self.faults[file]
        if stale:
            with self._failing_alone(stale):
                self._committer.mend(list(filter(None, map(page_of, stale))))
        self._committer.forget()
        if self._has_edits:
            self._has_edits = False
            self._index_edits()

    def _fault(self, file: str) -> Fault | None:
        page, written = page_of(file), self._catalog.written
        if page is None or not (file.isprintable() and written.has_file(file)):
            return Fault(stray(file)) if is_marked(self._layout.path(file)) else None
        if file in self._catalog.stale_files():
            return None
        with contextlib.suppress(OSError):
            if (data := self._disk.read(file)) and written.is_latest(file, data):
                return None
        self._has_edits = True
        renderer = self._committer.renderer
        if renderer.outline.may_lag(page):
            return None
        if page.partition("/")[0] != INDEX:
            generated = renderer.page(page)
        elif self._catalog.listed:
            index = renderer.index(self._catalog.documents.published_entries())
            generated = next((block for name, block in index if name == page), None)
        else:  # it is about to be written anyway
            return None
        try:
            found = self._ownership.read(page, is_known=generated is not None)
        except OSError as error:
            text = f"cannot read {file}: {describe(error)}; move it out of the way"
            return generated and Fault(text)
        return self._ownership.fault(page, found, generated)

    @contextlib.contextmanager
    def _failing_alone(self, files: list[str]) -> Iterator[None]:
        """They are tried again at the next scan."""
        try:
            yield
        except FAULTS_OF_THE_BASE:
            raise
        except Exception as error:
            self.faults |= dict.fromkeys(files, f"{files[0]}: {unexpected(error)}")
