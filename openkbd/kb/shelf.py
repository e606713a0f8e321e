"""The wiki's files, for those who only look. No path or link leads outside `wiki/`."""

import os
import stat
from collections.abc import Collection, Iterator
from typing import NamedTuple

from openkbd.kb import layout


class Stamped(NamedTuple):
    text: str
    stamp: str  # changes whenever the page does


class Shelf:
    def __init__(self, kb: layout.Layout) -> None:
        self._root = os.path.realpath(kb.path(layout.WIKI))

    def file(self, relative: str) -> str | None:
        """Return the absolute path of a plain file, unless it is hidden or behind a link."""
        return f"{self._root}/{relative}" if self._status(relative) else None

    def has(self, page: str) -> bool:
        return self._status(f"{page}.md") is not None

    def read(self, page: str) -> str | None:
        found = self.read_stamped(page)
        return found.text if found else None

    def read_stamped(self, page: str) -> Stamped | None:
        """The stamp is taken first, so an edit during the reading is noticed later."""
        if (status := self._status(f"{page}.md")) is None:
            return None
        try:
            with open(f"{self._root}/{page}.md", "rb", buffering=0) as file:
                text = file.readall().decode(errors="replace")
        except (FileNotFoundError, PermissionError):
            return None
        return Stamped(text.removeprefix("\ufeff"), _stamp(status))

    def stamp(self, page: str) -> str | None:
        """For a page that `pages` has yielded."""
        try:
            return _stamp(os.lstat(f"{self._root}/{page}.md"))
        except OSError:
            return None

    def pages(self, *, skip: Collection[str] = (), below: str = "") -> Iterator[str]:
        """Yield every page, in no order, but for those in the folders to `skip`."""
        try:
            entries = list(os.scandir(f"{self._root}/{below}"))
        except OSError:
            return
        for entry in entries:
            path = below + entry.name
            if not _is_visible(entry.name) or path in skip or path == layout.IMAGES:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self.pages(skip=skip, below=f"{path}/")
            elif path.endswith(".md") and entry.is_file(follow_symlinks=False):
                yield path.removesuffix(".md")

    def _status(self, relative: str) -> os.stat_result | None:
        path = self._root
        for name in relative.split("/"):
            if not _is_visible(name):
                return None
            try:
                status = os.lstat(path := f"{path}/{name}")
            except OSError:
                return None
            if stat.S_ISLNK(status.st_mode):
                return None
        return status if stat.S_ISREG(status.st_mode) else None


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _is_visible(name: str) -> bool:
    if not name or name.startswith("."):
        return False
    return name.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in name)
