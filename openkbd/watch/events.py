"""Folder events, reduced to the paths that deserve a look."""

import errno
import logging
import os
import queue
import sys
from collections.abc import Callable, Sequence

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from openkbd.errors import describe
from openkbd.prepare.ignore import IGNORE_FILE

log = logging.getLogger(__name__)

# Opening and reading are left out, or the workers' own reads would raise events.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileAttribEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.DirAttribEvent,
    events.EventsLostEvent,
]
_LIMITS = {errno.ENOSPC: "max_user_watches", errno.EMFILE: "max_user_instances"}
_INOTIFY_LOG = logging.getLogger("watchdog.observers.inotify")


class FolderEvents(events.FileSystemEventHandler):
    """Listens to folders. It does next to nothing, as an exception would end its thread.

    The first folder holds the others. Paths that start with one of `skip` are passed over.
    """

    def __init__(
        self,
        folders: Sequence[bytes],
        wake: Callable[[], None],
        *,
        recursive: bool = True,
        skip: tuple[bytes, ...] = (),
    ) -> None:
        self._folders = folders
        self._root = folders[0]
        self._recursive = recursive
        self._wake = wake
        self._paths: queue.SimpleQueue[tuple[bytes, bool]] = queue.SimpleQueue()
        self._observer: BaseObserver | None = None
        self._has_gaps = False
        self.being_written: set[bytes] = set()  # written to, and not closed since
        self._skip = skip

    def listen(self) -> str | None:
        """Start afresh. Return what is wrong if events cannot be had."""
        self.close()
        observer = Observer()
        _INOTIFY_LOG.addFilter(self._notice_gap)
        try:
            for folder in map(os.fsdecode, self._folders):
                observer.schedule(self, folder, recursive=self._recursive, event_filter=_WANTED)
            observer.start()
        except RecursionError:
            observer.stop()
            return "its folders are nested too deeply"
        except OSError as error:
            observer.stop()
            if limit := _LIMITS.get(error.errno or 0):
                return f"the system allows no more watches; raise the sysctl fs.inotify.{limit}"
            return describe(error)
        self._observer = observer
        return None

    @property
    def is_listening(self) -> bool:
        return self._observer is not None

    @property
    def needs_restart(self) -> bool:
        if self._observer is None:
            return False
        threads = (self._observer, *self._observer.emitters)
        return self._has_gaps or not all(thread.is_alive() for thread in threads)

    def take(self) -> dict[bytes, bool]:
        """Return the paths to look at, each with whether it is or was a folder."""
        return dict(self._paths.get() for _ in range(self._paths.qsize()))

    def close(self) -> None:
        if self._observer is not None:
            self._observer.stop()
            self._observer.join()
            self._observer = None
        _INOTIFY_LOG.removeFilter(self._notice_gap)
        self._has_gaps = False
        self.being_written.clear()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsencode(path) for path in (event.src_path, event.dest_path) if path]
        if isinstance(event, events.EventsLostEvent):
            log.warning("events were lost, so %s is scanned again", os.fsdecode(self._root))
            paths = [self._root]
            self.being_written.clear()
        elif event.is_synthetic:  # the event for the folder covers what is in it
            return
        for path in paths:
            if path.startswith(self._skip):
                continue
            # Only Linux tells of the closing too.
            if isinstance(event, events.FileModifiedEvent) and sys.platform == "linux":
                self.being_written.add(path)
            elif not isinstance(event, events.FileAttribEvent):
                self.being_written.discard(path)
            folder, name = os.path.split(path)
            self._paths.put((folder, True) if name == IGNORE_FILE else (path, event.is_directory))
            self._wake()

    def _notice_gap(self, record: logging.LogRecord) -> bool:
        """Once it runs, the library tells of a folder that it cannot watch only in its log."""
        match record.args:
            case (bytes(folder), OSError()) if folder.startswith(os.path.join(self._root, b"")):
                self._has_gaps = True
                return False
        return True
