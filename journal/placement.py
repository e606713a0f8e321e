"""Moving a transaction's files into place, or back. Every step is safe to repeat.

A target is *old*, *new* or *foreign* (someone else changed it). Nothing here overwrites a file:
what leaves a target goes to staging, so both directions stay open until the transaction ends,
and whatever turns out to be foreign is found there afterwards.
"""

import contextlib
import errno
import hashlib
import posixpath

from journal.disk import Disk, barrier, folders_above, make_folders_for
from journal.records import Addition, Change, Intent

SLOT_NAME = r"\d+-\d+(?:\.old)?(?:\.probe)?"
_LONGEST_RESCUED_NAME = 200  # bytes, which leaves room for the prefix


def fingerprint(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()[:16]


def slot_path(staging: str, transaction: int, index: int) -> str:
    return f"{staging}/{transaction}-{index}"


def rescued_name(path: str) -> str:
    name = posixpath.basename(path).encode(errors="replace")
    return name[-_LONGEST_RESCUED_NAME:].decode(errors="ignore")


class Placement:
    """The files of one Intent. `transaction` is the sequence number that its frame starts at."""

    def __init__(
        self,
        disk: Disk,
        intent: Intent,
        transaction: int,
        *,
        staging: str,
        rescued: str,
        permanent: frozenset[str],
    ) -> None:
        self._disk = disk
        self._intent = intent
        self._staging = staging
        self._rescue_prefix = f"{rescued}/{transaction}-"
        self._permanent = permanent
        steps = [
            (change, slot_path(staging, transaction, index))
            for index, change in enumerate(intent.changes)
        ]
        # New files, then replaced ones, then deletions: nothing refers to a file that is absent.
        self._steps = sorted(steps, key=lambda step: (step[0].new is None, step[0].old is not None))
        self._additions = [
            (addition, slot_path(staging, transaction, index))
            for index, addition in enumerate(intent.additions, len(steps))
        ]
        self.kept: list[str] = []
        self.rescued: list[str] = []
        self.leftovers: list[str] = []  # what `apply` displaced into staging

    def apply(self) -> None:
        """Place files that were staged just now, and so need not be looked for."""
        for change, slot in self._steps:
            # Only a shared file would be left in place, so only that is worth a look beforehand.
            found = self._fingerprint(change.path) if change.shared and change.old else change.old
            displaced = self._place(change, slot, slot if change.new else None, found)
            if displaced is None:
                continue
            is_open = self._disk.is_open(displaced)  # asked first, so no write falls in between
            # A save that came after the look above is now in staging.
            if change.shared and self._fingerprint(displaced) not in (change.old, change.new):
                displaced = self._swap(change.path, slot, displaced) or displaced
                self.kept.append(change.path)
                self._rescue_if_foreign(change, displaced)
            elif is_open:  # what its program writes from now on goes to this file
                self._rescue(displaced, change.path)
            elif not change.shared:
                self._rescue_if_foreign(change, displaced)
            self.leftovers.append(displaced)
        for addition in self._intent.additions:
            self._disk.append(addition.path, addition.data)
        self._finish()

    def can_replay(self) -> bool:
        """Say whether every new file is intact, in staging or in place."""
        return all(
            change.new is None or self._find(change.new, change.path, slot, _spare(slot))
            for change, slot in self._steps
        )

    def can_roll_back(self) -> bool:
        """Say whether every change that took effect still has its old file, and can be undone."""
        return not any(map(self._is_buried, self._intent.additions)) and all(
            change.old is None
            or self._fingerprint(change.path) != change.new
            or self._find(change.old, slot, _spare(slot))
            for change, slot in self._steps
        )

    def replay(self) -> None:
        self.kept = []
        for change, slot in self._steps:
            self._settle(change, slot, change.new)
        for addition, slot in self._additions:
            # Even if it looks whole: after a failed flush, it may be so only in memory.
            self._withdraw(addition, slot)
            if self._disk.size(addition.path) == addition.offset or addition.data not in (
                self._disk.read(addition.path) or b""
            ):
                self._disk.append(addition.path, addition.data)
        self._finish(recovering=True)

    def roll_back(self) -> None:
        self.kept = []
        for addition, slot in self._additions:
            self._withdraw(addition, slot)
        for change, slot in reversed(self._steps):
            self._settle(change, slot, change.old)
        self._finish(recovering=True)

    def _settle(self, change: Change, slot: str, wanted: bytes | None) -> None:
        """Bring one target to `wanted`, from whatever state an interruption left."""
        for held in (slot, _spare(slot)):
            self._rescue_if_foreign(change, held)
        found = self._fingerprint(change.path)
        if found == wanted:
            return
        source = wanted and self._find(wanted, slot, _spare(slot))
        if wanted is None or source:
            displaced = self._place(change, slot, source or None, found)
            if source and wanted == change.old and self.kept[-1:] == [change.path]:
                # They edited the new file, which may lack what only the old one holds.
                self._rescue(source, change.path)
            elif displaced:
                self._rescue_if_foreign(change, displaced)
        elif change.shared:
            self.kept.append(change.path)
        elif wanted == change.new or (found is not None and found == change.new):
            raise OSError(errno.ENOENT, "its other version is gone from staging", change.path)

    def _place(
        self, change: Change, slot: str, source: str | None, found: bytes | None
    ) -> str | None:
        """Put `source` (None: nothing) at the target. Return a staged file left to look at."""
        if found is None:
            if source is None or self._move_in(source, change.path):
                return None
            found = self._fingerprint(change.path)
        if change.shared and found not in (change.old, change.new):
            self.kept.append(change.path)
            return source
        return self._swap(change.path, slot, source)

    def _swap(self, target: str, slot: str, source: str | None) -> str | None:
        """Replace `target` by `source`, and return where its content went."""
        away = _spare(slot) if source == slot else slot
        with contextlib.suppress(FileNotFoundError):
            if source is not None and self._disk.exchange(source, target):
                return source
        with contextlib.suppress(FileNotFoundError):
            self._disk.unlink(away)  # at most a second copy of the old or the new content
        displaced: str | None = away
        try:
            self._disk.move(target, away)
        except FileNotFoundError:
            displaced = None
        if source is not None and not self._move_in(source, target):
            self._rescue(target, target)  # saved in the instant that the name was free
            self._disk.move(source, target)
        return displaced

    def _move_in(self, source: str, target: str) -> bool:
        try:
            try:
                self._disk.move(source, target)
            except FileNotFoundError:
                make_folders_for(self._disk, [target])
                self._disk.move(source, target)
        except FileExistsError:
            return False
        return True

    def _rescue_if_foreign(self, change: Change, held: str) -> None:
        if self._fingerprint(held) not in (None, change.old, change.new):
            self._rescue(held, change.path)

    def _rescue(self, held: str, target: str) -> None:
        if found := self._fingerprint(held):
            path = f"{self._rescue_prefix}{found[:4].hex()}-{rescued_name(target)}"
            self._move_in(held, path)
            self.rescued.append(path)

    def _withdraw(self, addition: Addition, slot: str) -> None:
        """Cut an addition off again. That is done in staging, where no save can race it."""
        if addition.offset == 0 and self._ends_with(addition, slot):
            self._disk.unlink(slot)  # a power cut brought it back, perhaps beside a newer copy
        if self._disk.size(slot) is None and self._ends_with(addition, addition.path):
            with contextlib.suppress(FileNotFoundError):
                self._disk.move(addition.path, slot)
        if self._disk.size(slot) is None:
            return
        if self._ends_with(addition, slot):
            if addition.offset == 0:
                self._disk.unlink(slot)
                return
            self._disk.truncate(slot, addition.offset)
        if not self._move_in(slot, addition.path):
            self._rescue(slot, addition.path)

    def _is_buried(self, addition: Addition) -> bool:
        """Say whether someone has written around an addition, so that it cannot be cut off."""
        tail = self._disk.read(addition.path, addition.offset) or b""
        return addition.data in tail and tail != addition.data

    def _ends_with(self, addition: Addition, path: str) -> bool:
        """Say whether all that follows the offset is the addition, whole or torn."""
        tail = self._disk.read(path, addition.offset)
        if not tail:
            return tail is not None and addition.offset == 0
        return len(tail) <= len(addition.data) and all(
            found in (wanted, 0) for found, wanted in zip(tail, addition.data, strict=False)
        )

    def _finish(self, *, recovering: bool = False) -> None:
        """Drop emptied folders, and make the result durable."""
        if recovering:
            for change, slot in self._steps:
                for held in filter(self._disk.is_open, (slot, _spare(slot))):
                    self._rescue(held, change.path)
            # An earlier attempt may have rescued files too.
            folder, prefix = posixpath.split(self._rescue_prefix)
            names = self._disk.names(folder)
            self.rescued = [f"{folder}/{name}" for name in names if name.startswith(prefix)]
        appended = [addition.path for addition in self._intent.additions]
        targets = [change.path for change in self._intent.changes]
        folders = folders_above([*targets, *appended, *self.rescued, f"{self._staging}/"])
        for folder in reversed(folders):
            if folder not in self._permanent:
                with contextlib.suppress(OSError):  # not empty, most often: listing it costs more
                    self._disk.rmdir(folder)
        barrier(self._disk, appended + folders, missing_ok=True)

    def _fingerprint(self, path: str) -> bytes | None:
        return fingerprint(self._disk.read(path))

    def _find(self, wanted: bytes, *paths: str) -> str | None:
        return next((path for path in paths if self._fingerprint(path) == wanted), None)


def _spare(slot: str) -> str:
    """Where a displaced file waits, on file systems that cannot exchange two names."""
    return f"{slot}.old"
