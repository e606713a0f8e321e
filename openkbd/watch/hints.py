"""Folder events, reduced to the paths that deserve a look."""

import errno
import logging
import os
import queue
from collections.abc import Callable

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from openkbd.errors import describe
from openkbd.ingest.discover.ignore import IGNORE_FILE
from openkbd.kb import layout

log = logging.getLogger(__name__)

# Opening and reading are left out, or the workers' own reads would raise events.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
_LIMITS = {errno.ENOSPC: "max_user_watches", errno.EMFILE: "max_user_instances"}


class Hints(events.FileSystemEventHandler):
    """Listens to one folder. It does next to nothing, as an exception would end its thread."""

    def __init__(self, kb: layout.Layout, root: bytes, wake: Callable[[], None]) -> None:
        self._root = root
        self._wake = wake
        self._paths: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._observer: BaseObserver | None = None
        self._output = tuple(
            kb.absolute(os.fsencode(f"{folder}/"))
            for folder in (layout.WIKI, layout.STATE, layout.OPENKB)
        )

    def listen(self) -> str | None:
        """Start afresh. Return what is wrong if events cannot be had."""
        self.close()
        observer = Observer()
        try:
            observer.schedule(self, os.fsdecode(self._root), recursive=True, event_filter=_WANTED)
            observer.start()
        except OSError as error:
            observer.stop()
            if limit := _LIMITS.get(error.errno or 0):
                return f"the system allows no more watches; raise the sysctl fs.inotify.{limit}"
            return describe(error)
        self._observer = observer
        return None

    @property
    def has_died(self) -> bool:
        if self._observer is None:
            return False
        return not all(thread.is_alive() for thread in (self._observer, *self._observer.emitters))

    def take(self) -> set[bytes]:
        return {self._paths.get() for _ in range(self._paths.qsize())}

    def close(self) -> None:
        if self._observer is not None:
            self._observer.stop()
            self._observer.join()
            self._observer = None

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsencode(path) for path in (event.src_path, event.dest_path) if path]
        if isinstance(event, events.EventsLostEvent):
            log.warning("events were lost, so %s is scanned again", os.fsdecode(self._root))
            paths = [self._root]
        elif event.is_synthetic:  # the event for the folder covers what is in it
            return
        for path in paths:
            if not path.startswith(self._output):
                folder, name = os.path.split(path)
                self._paths.put(folder if name == IGNORE_FILE else path)
                self._wake()
