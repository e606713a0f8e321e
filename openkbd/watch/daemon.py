"""The daemon's life: take the lock, recover, serve until stopped, and outlast a full disk."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.errors import Blocked, Interrupted, UsageError
from openkbd.kb.case import real_path
from openkbd.kb.faults import Unusable, translate_errors
from openkbd.kb.layout import CATALOG, RAW, REQUESTS, STAGING, WIKI, Layout
from openkbd.kb.lock import Holder, OwnerLock
from openkbd.kb.progress import alerting
from openkbd.kb.settings import Settings, keep_settings, load_settings
from openkbd.owner.advice import mention_openkb
from openkbd.owner.owner import Owner, take_lock
from openkbd.protocol.events import Event, Listener, Settled
from openkbd.scan.files import documents_below
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop
from openkbd.watch.backoff import Backoff
from openkbd.watch.notify import Notifier
from openkbd.watch.upkeep import Upkeep
from openkbd.watch.watcher import Watcher
from openkbd.workers.executor import check_executor, open_executor

_NAP_SECONDS = 0.2
_DEEPEST_RECURSION = 3000  # watchdog recurses into folders, of which a path can hold 2,048
# People delete the catalog or the wiki, and tidying tools delete empty folders.
_MADE_BY_RECOVERY = (CATALOG, WIKI, STAGING, REQUESTS)

log = logging.getLogger(__name__)


def run_daemon(
    layout: Layout,
    folders: Sequence[str],
    flags: dict[str, Any],
    stop: Stop,
    listener: Listener,
) -> None:
    """Return once `stop` has been requested. `flags` outrank the settings, also after a reload."""
    settings = load_settings(layout, **flags)
    keep_settings(layout)
    folders = [os.path.join(os.getcwd(), folder) for folder in folders] or [str(layout.path(RAW))]
    _check_folders(layout, folders, stop)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_RECURSION))
    threading.excepthook = _note_lost_thread
    mention_openkb(layout, settings)
    notifier = Notifier()
    stop.heartbeats.append(notifier.ping)
    with (
        contextlib.ExitStack() as workers,
        contextlib.suppress(Interrupted),
        contextlib.ExitStack() as owning,
    ):
        executor = workers.enter_context(open_executor(settings))
        lock = owning.enter_context(_wait_for_lock(layout, stop))
        stop.heartbeats.append(lock.pulse.beat)
        daemon = _Daemon(lock, folders, flags, settings, notifier, listener, Backoff())
        while not stop.requested:
            lock.renew()
            if daemon.settings != settings:
                workers.close()
                executor = workers.enter_context(open_executor(settings := daemon.settings))
            try:
                Owner.run(layout, stop, daemon.serve, executor)
            except (Blocked, Unusable) as blocked:
                delay = daemon.backoff.next_delay()
                log.warning("%s; trying again in %g s", blocked, delay)
                notifier.send("READY=1")
                notifier.status(f"Blocked: {blocked}", at_once=True)
                with alerting(layout, str(blocked)):
                    _sleep(stop, delay)
    notifier.send("STOPPING=1")
    log.info("stopped")


class _Daemon(Struct):
    lock: OwnerLock
    folders: list[str]
    flags: dict[str, Any]
    settings: Settings
    notifier: Notifier
    listener: Listener
    backoff: Backoff
    bad_settings: str | None = None

    def serve(self, owner: Owner) -> None:
        """Return when stopped, or when recovery, a link or the settings need a new start."""
        essentials = [str(owner.layout.path(part)) for part in _MADE_BY_RECOVERY]
        links, roots = _links(self.folders), _roots(owner.layout, self.folders, owner.stop)
        upkeep = Upkeep(owner)

        def listen(event: Event) -> None:
            self.listener(event)
            upkeep.note_work()
            if isinstance(event, Settled) and event.lines:
                self.backoff = Backoff()

        owner.subscribe(listen)
        with owner.serving(), contextlib.closing(Watcher(owner, roots, self.settings)) as watcher:
            watcher.alerts.bad_settings = self.bad_settings
            watcher.follow_links(links)
            watcher.turn()
            log.info("watching %s", ", ".join(map(os.fsdecode, roots)))
            log.info("the wiki is in %s", owner.layout.path(WIKI))
            self.notifier.send("READY=1")
            while not owner.stop.requested:
                self.lock.renew()
                if not all(map(os.path.exists, essentials)):
                    return
                if not _links(self.folders).items() <= links.items():
                    return
                if owner.stop.wants_reload:
                    owner.stop.wants_reload = False
                    if self._reload(owner.layout):
                        return
                    watcher.alerts.bad_settings = self.bad_settings
                    owner.reload()
                    upkeep.note_work()
                elif owner.corrector.poll():
                    upkeep.note_work()
                wait = min(watcher.turn(), owner.turn())
                self.notifier.status(watcher.alerts.headline())
                upkeep.turn(is_file_settling=watcher.is_file_settling)
                owner.stop.wait(wait)

    def _reload(self, layout: Layout) -> bool:
        """Say whether the settings have changed."""
        old = self.settings
        try:
            new = load_settings(Layout(layout.root), **self.flags)
            check_executor(new)
            keep_settings(layout)
        except UsageError as error:
            self.bad_settings = f"the settings stay as they were, since {error}"
        else:
            self.settings, self.bad_settings = new, None
            log.info("read the settings and the corrections again")
        return self.settings != old


def _note_lost_thread(death: threading.ExceptHookArgs) -> None:
    cause = f"{death.exc_type.__name__}: {death.exc_value}"
    log.warning("a background thread ended (%s); timed scans make up for lost events", cause)


def _check_folders(layout: Layout, folders: Sequence[str], stop: Stop) -> None:
    for root in map(real_path, folders):
        if FolderScan(layout, stop).is_output(root):
            raise UsageError(f"{os.fsdecode(root)} is openkbd's own output; watch another folder")
        if not (os.path.isdir(root) or _is_awaited(layout, root)):
            raise UsageError(
                f"there is no folder {os.fsdecode(root)}; create it, or check the path"
            )


def _roots(layout: Layout, folders: Sequence[str], stop: Stop) -> list[bytes]:
    """Return the folders to watch, outermost first, less any that another one's scan covers."""
    roots = sorted(set(map(real_path, folders)))
    scan = FolderScan(layout, stop, roots=set(roots))
    roots = [root for root in roots if not scan.is_output(root)]
    return [root for root in roots if not any(scan.reaches(root, other) for other in roots)]


def _links(folders: Sequence[str]) -> dict[bytes, bytes]:
    """Return where each path that goes through a symbolic link leads, if to a folder."""
    typed = (os.fsencode(folder) for folder in folders)
    targets = {os.path.normpath(path): real_path(path) for path in typed}
    return {path: real for path, real in targets.items() if path != real and os.path.isdir(real)}


def _is_awaited(layout: Layout, root: bytes) -> bool:
    """A folder that has held documents is, as its volume may be mounted later."""
    return root in (bytes(layout.root), bytes(layout.path(RAW))) or snapshot.read(
        layout, lambda view: any(True for _ in documents_below(layout, view.catalog, root))
    )


def _wait_for_lock(layout: Layout, stop: Stop) -> OwnerLock:
    """Wait for a command to finish, but never for another daemon."""
    awaited = None
    with translate_errors(layout):
        snapshot.make_state_folder(layout)
        while isinstance(lock := take_lock(layout, "watch"), Holder):
            if lock.command == "watch":
                raise UsageError(
                    f"another openkbd daemon (pid {lock.pid}) holds the lock on {layout.root}; "
                    "stop it first, or use `openkbd add` beside it"
                )
            if lock != awaited:
                log.info("waiting for `openkbd %s` (pid %d) to finish", lock.command, lock.pid)
            awaited = lock
            _sleep(stop, _NAP_SECONDS)
    return lock


def _sleep(stop: Stop, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        stop.check()
        stop.wait(min(left, _NAP_SECONDS))
