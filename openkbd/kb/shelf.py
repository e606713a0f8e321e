"""The wiki's files, for those who only look. No path or link leads outside `wiki/`."""

import os
from collections.abc import Collection, Iterator

from openkbd.kb import layout


class Shelf:
    def __init__(self, kb: layout.Layout) -> None:
        self._root = os.path.realpath(kb.path(layout.WIKI))

    def file(self, relative: str) -> str | None:
        """Return the absolute path of a plain file, unless it is hidden or behind a link."""
        *folders, name = parts = relative.split("/")
        if not all(map(_is_visible, parts)):
            return None
        path = self._root
        for folder in folders:
            if os.path.islink(path := f"{path}/{folder}"):
                return None
        path = f"{path}/{name}"
        return path if os.path.isfile(path) and not os.path.islink(path) else None

    def has(self, page: str) -> bool:
        return self.file(f"{page}.md") is not None

    def read(self, page: str) -> str | None:
        if (path := self.file(f"{page}.md")) is None:
            return None
        try:
            with open(path, "rb") as file:
                return file.read().decode("utf-8-sig", "replace")
        except (FileNotFoundError, PermissionError):
            return None

    def stamp(self, page: str) -> str | None:
        """Return a text that changes whenever the page does."""
        try:
            status = os.lstat(f"{self._root}/{page}.md")
        except OSError:
            return None
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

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


def _is_visible(name: str) -> bool:
    if not name or name.startswith("."):
        return False
    return name.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in name)
