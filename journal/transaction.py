"""Collecting a transaction's files in staging. Nothing outside staging changes here."""

import contextlib

from journal.disk import Disk, barrier
from journal.placement import fingerprint, slot_path
from journal.records import Addition, Change, Intent


class Transaction:
    """Files are staged as they are given, so a transaction may be larger than memory.

    Name each path once. `old` is the content that the new content was derived from.
    """

    def __init__(self, disk: Disk, staging: str, number: int) -> None:
        self._disk = disk
        self._staging = staging
        self._staged: list[str] = []
        self.number = number
        self.intent = Intent(changes=[], additions=[])

    def put(
        self,
        path: str,
        new: bytes | None,
        *,
        old: bytes | None,
        shared: bool,
        like: str | None = None,
    ) -> None:
        """Replace `old` by `new` at `path`. None means that there is no file.

        A file keeps its permissions. A new one takes those of `like`.
        """
        if new == old:
            return
        if new is not None:
            self._staged.append(slot_path(self._staging, self.number, len(self.intent.changes)))
            self._disk.create(self._staged[-1], new, like if old is None else path)
        self.intent.changes.append(Change(path, fingerprint(old), fingerprint(new), shared))

    def append(self, path: str, data: bytes) -> None:
        offset = self._disk.size(path) or 0
        self._disk.read(path, offset)  # what cannot be read could not be rolled back, so fail now
        self.intent.additions.append(Addition(path, offset, data))

    def flush(self) -> None:
        barrier(self._disk, [*self._staged, self._staging])

    def discard(self) -> None:
        """Drop the staged files. One that resists is left for the next recovery."""
        for path in self._staged:
            with contextlib.suppress(OSError):
                self._disk.unlink(path)
