"""The documents that OpenKB has ingested, and openkbd has yet to take over."""

import os
import re
from typing import Any

from msgspec import Struct

from openkbd.kb.layout import OPENKB_REGISTRY, RAW, Layout, is_in_raw
from openkbd.kb.names import name_key
from openkbd.kb.records import Stamp, stamp_of
from openkbd.openkb.registry import OURS, read_registry

_HASH = re.compile(r"[0-9a-f]{64}")
_SAFE_NAME = re.compile(r"(?!\.)[^\x00-\x1f/\\\[\]|#^<>]{1,200}")


class OpenkbDocument(Struct, frozen=True):
    name: str
    hash: bytes
    original: bytes | None  # the key of the file that OpenKB was given
    copy: bytes | None  # and of its copy of that, in raw/

    def home(self, layout: Layout) -> bytes:
        """Return the key that the document goes by: a file that exists, if there is one."""
        keys = [key for key in (self.original, self.copy) if key]
        present = [key for key in keys if os.path.isfile(layout.absolute(key))]
        return (*present, *keys, f"{RAW}/{self.name}.pdf".encode())[0]


class OpenkbRegistry:
    """It shows the registry as of the last `refresh`."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._stamp: Stamp | None = None
        self.documents: list[OpenkbDocument] = []
        self.unusable: list[str] = []  # the names of entries that cannot be taken over
        self._by_clue: dict[bytes, OpenkbDocument] = {}
        self._names: set[str] = set()

    def refresh(self) -> "OpenkbRegistry":
        path = self._layout.path(OPENKB_REGISTRY)
        try:
            if (stamp := stamp_of(path.stat())) != self._stamp:
                self._load(path.read_bytes())
                self._stamp = stamp
        except FileNotFoundError:
            self._load(b"")
        return self

    def find(self, path: bytes, content: bytes | None = None) -> OpenkbDocument | None:
        """Return the document that OpenKB knows by this file, or else by these bytes."""
        return self._by_clue.get(path) or self._by_clue.get(content or b"")

    def has_name(self, name: str) -> bool:
        return name_key(name) in self._names

    def _load(self, data: bytes) -> None:
        # Counting saves parsing a large one.
        is_all_ours = data.count(b'"name":') == data.count(f'"{OURS}":'.encode())
        self.documents, self.unusable = [], []
        entries = None if is_all_ours else read_registry(data, foreign_only=True)
        for key, entry in (entries or {}).items():
            if OURS not in entry:
                self._add(key, entry)
        self._names = {name_key(document.name) for document in self.documents}
        self._by_clue = {}
        for document in self.documents:
            clues = (document.hash, document.copy, document.original, document.home(self._layout))
            self._by_clue |= dict.fromkeys(filter(None, clues), document)

    def _add(self, key: str, entry: dict[str, Any]) -> None:
        file_name = str(entry.get("name", ""))
        name = str(entry.get("doc_name") or os.path.splitext(file_name)[0])
        if not (_HASH.fullmatch(key) and _SAFE_NAME.fullmatch(name)):
            self.unusable.append(file_name or key)
            return
        copy = self._key(entry.get("raw_path") or f"{RAW}/{file_name}")
        copy = copy if copy and is_in_raw(copy) else None
        original = self._key(entry.get("path"))
        self.documents.append(OpenkbDocument(name, bytes.fromhex(key), original, copy))

    def _key(self, path: object) -> bytes | None:
        if not isinstance(path, str) or not path or "\0" in path or "://" in path:
            return None
        return self._layout.key(os.path.normpath(self._layout.absolute(os.fsencode(path))))
