"""Valid replies, by the hash of their request. It is disposable, so nothing here may fail."""

import contextlib
import os
import threading
import weakref
from pathlib import Path

_locks: weakref.WeakValueDictionary[str, threading.Condition] = weakref.WeakValueDictionary()
_guard = threading.Lock()


class Cache:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def lock(self, key: str) -> threading.Condition:
        """Held while a request is under way, so that its twin waits for the same reply."""
        with _guard:
            return _locks.setdefault(key, threading.Condition())

    def get(self, key: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._folder / key[:2] / key).read_bytes() if self._folder else None
        return None

    def put(self, key: str, reply: bytes) -> None:
        if self._folder is not None:
            path = self._folder / key[:2] / key
            with contextlib.suppress(OSError):
                self._folder.mkdir(exist_ok=True)
                path.parent.mkdir(exist_ok=True)
                path.with_suffix(".tmp").write_bytes(reply)
                os.replace(path.with_suffix(".tmp"), path)
