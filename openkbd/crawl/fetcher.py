"""From a URL, through its redirects, to a file in staging. No URL is asked for twice."""

import contextlib
import itertools
import os
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from openkbd.crawl.filing import path_for
from openkbd.crawl.guard import Guard, Unfetched
from openkbd.crawl.host import MOST_REDIRECTS, Host, redirect_of
from openkbd.crawl.http import WITH_CONTENT, TimeLimit, TooSlow
from openkbd.errors import DISK_FULL, Blocked, Interrupted, describe, is_disk_full
from openkbd.kb.records import Origin
from openkbd.kb.settings import Settings
from openkbd.kb.urls import normal_url, site_of


class Download(NamedTuple):
    path: bytes  # the key that it gets
    origin: Origin | None = None  # None if it was fetched long ago
    file: str | None = None
    size: int = 0
    hops: tuple[str, ...] = ()  # the URL that was asked for, and each that it redirected to


class Fetcher:
    """`fetch` may be called from any thread."""

    def __init__(self, staging: Path, guard: Guard, settings: Settings) -> None:
        self._guard = guard
        self._settings = settings
        self._files = (f"{staging}/download-{number}" for number in itertools.count())
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._hosts: dict[str, Host] = {}
        self._steps: dict[str, Future[str | Download | None]] = {}
        self._staged: list[str] = []
        self.known: dict[str, bytes] = {}  # the documents that URLs have led to before

    def fetch(self, url: str) -> Download:
        hops, limit = [url], TimeLimit(self._settings.crawl_timeout)
        while isinstance(step := self._step_once(hops[-1], limit), str):
            if step in hops or len(hops) > MOST_REDIRECTS:
                raise Unfetched(f"it redirects in a loop, or more than {MOST_REDIRECTS} times")
            hops.append(step)
        return step._replace(hops=tuple(dict.fromkeys(map(_recorded, hops))))

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            for file in self._staged:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(file)

    def _step_once(self, url: str, limit: TimeLimit) -> str | Download:
        if path := self.known.get(_recorded(url)):
            return Download(path)
        mine: Future[str | Download | None] = Future()
        has_all_its_time = not limit.used
        if (future := self._steps.setdefault(url, mine)) is mine:
            try:
                mine.set_result(self._step(url, limit))
            except TooSlow as error:
                if not has_all_its_time:  # another reference to it deserves a try of its own
                    del self._steps[url]
                    mine.set_result(None)
                    raise
                mine.set_exception(error)
            except (Unfetched, Blocked, Interrupted) as error:
                mine.set_exception(error)
            except Exception as error:  # no answer of a stranger's may bring the owner down
                kind = type(error).__name__
                mine.set_exception(Unfetched(f"the answer could not be understood ({kind})"))
        return future.result() or self._step_once(url, limit)

    def _step(self, url: str, limit: TimeLimit) -> str | Download:
        """Return the URL that this one redirects to, or what it holds."""
        host = Host(self._guard, self._settings, self._cancelled)
        response = self._hosts.setdefault(site_of(url), host).get(url, limit)
        if target := redirect_of(response, url):
            return target
        if response.status not in WITH_CONTENT:
            raise Unfetched(f"the server answered with status {response.status}")
        path = path_for(url := _recorded(url), response)
        if len(response.body) > self._settings.crawl_max_mb * 2**20:
            raise Unfetched(f"it is over the limit of {self._settings.crawl_max_mb} MB")
        origin = Origin(url, response.headers.get_content_charset(""))
        return Download(path, origin, self._stage(response.body, path), len(response.body))

    def _stage(self, body: bytes, path: bytes) -> str:
        with self._lock:
            if self._cancelled.is_set():
                raise Interrupted
            self._staged.append(file := next(self._files) + os.path.splitext(path.decode())[1])
            try:
                Path(file).write_bytes(body)
            except OSError as error:
                cause = f"cannot write to staging: {describe(error)}"
                raise Blocked(DISK_FULL if is_disk_full(error) else cause) from None
        return file


def _recorded(url: str) -> str:
    """A redirect is followed as it was spelt, but recorded as any other reference is."""
    return normal_url(url) or url
