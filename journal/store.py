"""A log and the files that it governs: the commit protocol, and recovery.

    stage, barrier  ->  Intent, flush  ->  place, barrier  ->  Commit, flush

An Intent is always ended before anything else is logged. A rollback moves files back rather than
destroying them, so it needs no free space and no record of its own: until the Abort is durable,
recovery may still go either way.
"""

import contextlib
import errno
import itertools
import posixpath
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from journal import frames
from journal.disk import Disk, barrier, folders_above, make_folders_for, save
from journal.errors import DirtyRollback, LogFailed
from journal.frames import Frame, Position
from journal.placement import SLOT_NAME, Placement, rescued_name
from journal.reader import LogReader
from journal.records import Abort, Commit, Ending, Intent, Record, Snapshot
from journal.transaction import Transaction
from journal.writer import SEGMENT_SIZE, LogWriter, start_segment

_INTERRUPTED = OSError(errno.EINTR, "it was interrupted")


class Recovery(Struct):
    """What a recovery did, or in a dry run would do."""

    interrupted: list[Record] = []  # the caller's records in the open transaction
    replayed: int = 0
    rolled_back: int = 0
    torn_bytes: int = 0
    stray_files: int = 0
    kept: list[str] = []
    rescued: list[str] = []


class Store:
    """The caller ensures a single writer, and calls `recover` before writing."""

    _log: LogWriter

    def __init__(
        self,
        disk: Disk,
        home: str,
        record_type: Any,
        *,
        folders: Sequence[str] = (),
        scratch: Sequence[str] = (),
        segment_size: int = SEGMENT_SIZE,
    ) -> None:
        """Keep the log below `home`. Other folders than `folders` go when they become empty.

        `scratch` holds patterns for the names of the caller's own files in staging.
        """
        self._is_disposable = re.compile("|".join([SLOT_NAME, *scratch])).fullmatch
        self.disk = disk
        self._record_type = record_type
        self._segment_size = segment_size
        self._unfinished: OSError | None = None  # why an Intent is open
        self._folder, self._staging, self._rescued = (
            f"{home}/{name}" for name in ("journal", "staging", "rescued")
        )
        permanent = (self._folder, self._staging, self._rescued, *folders)
        self._permanent = frozenset(folders_above(f"{folder}/" for folder in permanent))

    @property
    def position(self) -> Position:
        return self._log.end

    def reader(self) -> LogReader:
        return LogReader(self.disk, self._folder, self._record_type)

    def exists(self) -> bool:
        return any(map(frames.SEGMENT_NAME.fullmatch, self.disk.names(self._folder)))

    def create(self) -> None:
        """Start an empty log."""
        self._make_folders()
        start_segment(self.disk, self._folder, frames.START)

    def check(self) -> None:
        """Raise if another program has changed the log."""
        self._log.check_end()

    def append(self, records: Sequence[Record]) -> None:
        """Log records that change no file, durably."""
        self._check_writable()
        self._log.append(records)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Collect files. Log nothing else until `commit`, which comes after the block."""
        self._check_writable()
        transaction = Transaction(self.disk, self._staging, self.position.seq + 1)
        try:
            yield transaction
            if transaction.intent.changes:
                transaction.flush()
        except BaseException:
            transaction.discard()
            raise

    def commit(self, transaction: Transaction, records: Sequence[Record]) -> Ending:
        """Make the files and the records take effect together. An OSError means neither did."""
        intent = transaction.intent
        if not intent.changes and not intent.additions:
            self.append(records)
            return Commit([], [])
        if transaction.number != self.position.seq + 1:  # recovery would not find its files
            raise RuntimeError("the log grew while a transaction was being collected")
        self.append([*records, intent])
        self._unfinished = _INTERRUPTED
        placement = self._placement(intent, transaction.number)
        try:
            placement.apply()
        except OSError:
            self._roll_back(placement)
            with contextlib.suppress(OSError):
                for name in self.disk.names(self._staging):
                    if name.startswith(f"{transaction.number}-"):
                        self.disk.unlink(f"{self._staging}/{name}")
            raise
        ending = Commit(placement.kept, placement.rescued)
        self._end(ending)
        for path in placement.leftovers:
            with contextlib.suppress(OSError):  # the commit stands; recovery clears the rest
                self.disk.unlink(path)
        return ending

    def compact(self, recalled: Sequence[Record], state: Sequence[Record]) -> None:
        """Replace the log by `state`. `recalled` is history to keep, which has no effect.

        An OSError means that nothing changed.
        """
        self._check_writable()
        self._log.start_over([Snapshot(len(recalled)), *recalled, *state])
        try:
            self._delete([s for s in self.reader().segments() if s < self.position.segment])
        except OSError as error:  # recovery deletes them
            raise LogFailed(error) from error

    def recover(
        self,
        checkpoint: Position | None = None,
        *,
        prefer_rollback: bool = False,
        dry_run: bool = False,
    ) -> Recovery:
        """Cut off a torn tail, end an open transaction and clear staging. Safe to kill and repeat.

        `checkpoint` is a position known to be durable. Older segments are not read.
        """
        reader = self.reader()
        for _ in reader.entries(checkpoint):
            pass
        recovery = Recovery(torn_bytes=len(reader.torn_tail))
        placement = None
        if reader.open_transaction:
            *recovery.interrupted, intent = (entry.record for entry in reader.open_transaction)
            assert isinstance(intent, Intent)
            placement = self._placement(intent, reader.open_transaction[0].seq)
        else:
            recovery.stray_files = len(self.disk.names(self._staging))

        if not dry_run:
            if self.disk.size(scratch := f"{self._folder}/next.tmp") is not None:
                self.disk.unlink(scratch)  # it may be a large snapshot
            # Before staging goes: until an Ending is durable, its files may yet be needed.
            if reader.end != checkpoint and reader.last_frame is not None:
                self._rewrite(reader.last_frame)
            if placement is None:
                recovery.rescued += self._clear_staging()  # early: it may be what fills the disk
            if reader.end != checkpoint or any(self.disk.size(f) is None for f in self._permanent):
                self._make_folders()
            if checkpoint is None and reader.start != frames.START.segment:
                self._delete(reader.superseded)
            if reader.torn_tail:
                recovery.rescued.append(self._cut_off(reader.torn_tail, reader.end))
            self._log = LogWriter(
                self.disk, self._folder, self._record_type, reader.end, self._segment_size
            )
            self._unfinished = None if placement is None else _INTERRUPTED
        if placement is not None:
            replayed = self._replay(placement, reluctantly=prefer_rollback, dry_run=dry_run)
            recovery.replayed, recovery.rolled_back = int(replayed), int(not replayed)
            if not dry_run:
                if not replayed:
                    self._roll_back(placement)
                recovery.rescued += self._clear_staging()
            recovery.kept = placement.kept
            recovery.rescued += placement.rescued
        return recovery

    def _clear_staging(self) -> list[str]:
        """Delete our own files. Return where the others went."""
        rescued = []
        for name in self.disk.names(self._staging):
            path = f"{self._staging}/{name}"
            try:
                if self._is_disposable(name):
                    self.disk.unlink(path)
                    continue
            except FileNotFoundError:
                continue  # a dying worker took it
            except (IsADirectoryError, PermissionError):  # macOS answers EPERM for a folder
                pass
            places = (
                f"{self._rescued}/staging-{n}-{rescued_name(name)}" for n in itertools.count(1)
            )
            rescued.append(next(place for place in places if self.disk.size(place) is None))
            make_folders_for(self.disk, rescued[-1:])
            self.disk.move(path, rescued[-1])
        return rescued

    def _delete(self, superseded: Sequence[int]) -> None:
        """The snapshot's name must be durable by now."""
        first = frames.segment_path(self._folder, frames.START.segment)
        for path in (frames.segment_path(self._folder, segment) for segment in superseded):
            if path != first or self.disk.size(first) != len(frames.PLACEHOLDER):
                self.disk.unlink(path)
        if self.disk.size(first) is None:
            save(self.disk, first, frames.PLACEHOLDER, scratch=f"{self._folder}/next.tmp")
        self.disk.flush(self._folder)

    def _check_writable(self) -> None:
        self._log.check()
        if self._unfinished is not None:
            raise DirtyRollback(self._unfinished)

    def _replay(self, placement: Placement, *, reluctantly: bool, dry_run: bool) -> bool:
        try:
            if (reluctantly or not placement.can_replay()) and placement.can_roll_back():
                return False
            if dry_run:
                return True
            placement.replay()
        except OSError:
            return False
        self._end(Commit(placement.kept, placement.rescued))
        return True

    def _roll_back(self, placement: Placement) -> None:
        try:
            placement.roll_back()
        except OSError as error:
            self._unfinished = error
            raise DirtyRollback(error) from error
        self._end(Abort(placement.kept, placement.rescued))

    def _end(self, ending: Ending) -> None:
        self._log.append([ending])
        self._unfinished = None

    def _rewrite(self, frame: Frame) -> None:
        """After a failed flush, the kernel may show a frame that it no longer means to write."""
        path = frames.segment_path(self._folder, frame.start.segment)
        records = frame.end.seq - frame.start.seq
        data, _ = frames.encode_frame(frame.start, bytes(frame.payload), records)
        self.disk.write(path, frame.start.offset, data)
        self.disk.flush(path)

    def _cut_off(self, tail: bytes, end: Position) -> str:
        """Move a torn tail out of the log, and return where it went."""
        rescued = posixpath.join(self._rescued, f"torn-tail-{end.seq}-{zlib.crc32(tail):08x}.bin")
        if self.disk.size(rescued) is None:
            save(self.disk, rescued, tail, scratch=f"{self._folder}/next.tmp")
        barrier(self.disk, [self._rescued, self._folder])
        path = frames.segment_path(self._folder, end.segment)
        self.disk.truncate(path, end.offset)
        self.disk.flush(path)
        return rescued

    def _make_folders(self) -> None:
        make_folders_for(self.disk, (f"{folder}/" for folder in self._permanent if folder))
        barrier(self.disk, sorted(self._permanent))

    def _placement(self, intent: Intent, transaction: int) -> Placement:
        return Placement(
            self.disk,
            intent,
            transaction,
            staging=self._staging,
            rescued=self._rescued,
            permanent=self._permanent,
        )
