"""The wiki's files, for those who only look. No path or link leads outside `wiki/`."""

import codecs
import contextlib
import errno
import os
import stat
from collections.abc import Collection, Iterator
from typing import NamedTuple

from openkbd.errors import describe
from openkbd.kb.layout import IMAGES, WIKI, Layout, image_type

CHUNK_BYTES = 2**18
LARGEST_PAGE = 10**9  # bytes; twice the largest document


class Stamped(NamedTuple):
    text: str
    stamp: str  # changes whenever the page does


class Stream(NamedTuple):
    chunks: Iterator[str]  # reading them raises OSError if the page cannot be read
    stamp: str


class WikiFiles:
    def __init__(self, layout: Layout) -> None:
        self.root = os.path.realpath(layout.path(WIKI))

    def file(self, relative: str) -> str | None:
        """Return the absolute path of a plain file, unless it is hidden or behind a link."""
        return f"{self.root}/{relative}" if self._status(relative) else None

    def has(self, page: str) -> bool:
        return self._status(f"{page}.md") is not None

    def read(self, page: str) -> str | None:
        found = self.read_stamped(page)
        return found.text if found else None

    def read_stamped(self, page: str) -> Stamped | None:
        if (found := self.stream(page)) is None:
            return None
        try:
            return Stamped("".join(found.chunks), found.stamp)
        except OSError:
            return None

    def stream(self, page: str) -> Stream | None:
        """The stamp is taken first, so an edit during the reading is noticed later."""
        if (status := self._status(f"{page}.md")) is None:
            return None
        return Stream(_chunks(f"{self.root}/{page}.md", status.st_size), _stamp(status))

    def stamp(self, page: str) -> str | None:
        """For a page that `pages` has yielded."""
        try:
            return _stamp(os.lstat(f"{self.root}/{page}.md"))
        except OSError:
            return None

    def pages(self, *, skip: Collection[str] = (), below: str = "") -> Iterator[str]:
        """Yield every page, in no order, but for those in the folders to `skip`."""
        return (file[:-3] for file in self._files((*skip, IMAGES), below) if file.endswith(".md"))

    def pictures(self) -> Iterator[str]:
        return filter(image_type, self._files((), ""))

    def size(self, page: str) -> int:
        return status.st_size if (status := self._status(f"{page}.md")) else 0

    def _files(self, skip: Collection[str], below: str) -> Iterator[str]:
        folders = [below]
        while folders:
            folder = folders.pop()
            with contextlib.suppress(OSError), os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    path = folder + entry.name
                    if not _is_visible(entry.name) or path in skip:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{path}/")
                    elif entry.is_file(follow_symlinks=False):
                        yield path

    def _status(self, relative: str) -> os.stat_result | None:
        path = self.root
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


def _chunks(path: str, size: int) -> Iterator[str]:
    if size > LARGEST_PAGE:
        raise OSError(errno.EFBIG, f"it is over {LARGEST_PAGE // 10**6:,} MB")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    # It may have become a link or a FIFO since it was looked at.
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        data = os.read(descriptor, min(size + 1, CHUNK_BYTES))
        is_whole, data = len(data) == size, data.removeprefix(codecs.BOM_UTF8)
        while not is_whole and (following := os.read(descriptor, CHUNK_BYTES)):
            yield decoder.decode(data)
            data = following
        yield decoder.decode(data, final=True)
    finally:
        os.close(descriptor)


def advice_on(error: OSError) -> str:
    """Say why a page could not be read, and what to do."""
    step = "split it" if error.errno == errno.EFBIG else "make it readable"
    return f"{describe(error)}; {step}, or move it out of the wiki"


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _is_visible(name: str) -> bool:
    if not name or name.startswith("."):
        return False
    return name.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in name)
