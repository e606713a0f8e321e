"""The pictures that a document shows from other files, and which files it looked for."""

import abc
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from openkbd.kb.inputs import SEARCH, is_below
from openkbd.kb.layout import image_type


class Neighbours(abc.ABC):
    """Nothing outside `top` is found. `search` gives the path that a searched input leads to."""

    def __init__(
        self,
        document: bytes,
        top: bytes | None = None,
        is_ignored: Callable[[bytes], bool] = lambda path: False,
        search: Callable[[str], bytes | None] = lambda wanted: None,
    ) -> None:
        self._folder = os.path.dirname(document)
        self.top = top or os.path.realpath(self._folder)
        self.is_ignored, self._search = is_ignored, search
        self.sought: set[str] = set()

    def locate(self, reference: str, kind: str = "") -> bytes | None:
        """Look from the document's folder. Then search, if `kind` is that of a Markdown link."""
        as_url = unquote(re.split("[?#]", reference)[0]).replace("\\", "/")
        for spelling in (as_url, reference):
            if path := self._seek(spelling):
                return path
        if kind and image_type(name := reference if kind == "note" else as_url):
            self.sought.add(wanted := f"{SEARCH}{kind}:{name}")
            if path := self._search(wanted):
                return self._seek(os.fsdecode(os.path.relpath(path, self._folder)))
        return None

    @abc.abstractmethod
    def read(self, path: bytes, limit: int) -> bytes | None:
        """Return None if it has more than `limit` bytes."""

    @abc.abstractmethod
    def _has(self, path: bytes) -> bool: ...

    def _seek(self, spelling: str) -> bytes | None:
        if os.path.isabs(spelling) or SEARCH in spelling:
            return None
        self.sought.add(spelling)  # even if it is outside, since a folder above may yet be added
        path = os.path.realpath(os.path.join(self._folder, os.fsencode(spelling)))
        return path if is_below(path, self.top) and self._has(path) else None


class FolderPictures(Neighbours):
    def read(self, path: bytes, limit: int) -> bytes | None:
        return None if os.path.getsize(path) > limit else Path(os.fsdecode(path)).read_bytes()

    def _has(self, path: bytes) -> bool:
        return Path(os.fsdecode(path)).is_file()
