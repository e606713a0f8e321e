"""Appending to a log."""

import contextlib
from collections.abc import Sequence
from typing import Any

import msgspec

from journal import frames
from journal.disk import Disk, save
from journal.errors import JournalChanged, LogFailed
from journal.frames import Position
from journal.records import Record, payload_decoder

# Every start checks the newest segment, so this bounds the cost of starting.
SEGMENT_SIZE = 4 * 2**20


class LogWriter:
    """Appends at `end`. After one failure it refuses for good.

    A flush that failed may have dropped the data while a second one would succeed, so it is
    never retried: recovery reads what is there and decides.
    """

    def __init__(
        self, disk: Disk, folder: str, record_type: Any, end: Position, segment_size: int
    ) -> None:
        self._disk = disk
        self._folder = folder
        self._decoder = payload_decoder(record_type)
        self._segment_size = segment_size
        self._failure: OSError | None = None
        self.end = end

    def check(self) -> None:
        if self._failure is not None:
            raise LogFailed(self._failure)

    def check_end(self) -> None:
        """Raise unless the log still ends where this writer left it."""
        path = frames.segment_path(self._folder, self.end.segment)
        if self._disk.size(path) != self.end.offset:
            raise JournalChanged(path)

    def append(self, records: Sequence[Record]) -> None:
        """Write one frame, and return once it is durable."""
        self.check()
        if not records:
            return
        payload = self._encode(records)
        try:
            self.check_end()
            if self.end.offset > max(self._segment_size, frames.SEGMENT_HEADER_SIZE):
                self.end = frames.next_segment(self.end)
                start_segment(self._disk, self._folder, self.end)
            frame, end = frames.encode_frame(self.end, payload, len(records))
            path = frames.segment_path(self._folder, end.segment)
            self._disk.write(path, self.end.offset, frame)
            self._disk.flush(path)
        except OSError as error:
            self._failure = error
            raise LogFailed(error) from error
        self.end = end

    def start_over(self, records: Sequence[Record]) -> None:
        """Begin a segment with a snapshot. It is whole and durable before it has its name."""
        self.check()
        self.check_end()
        start, scratch = frames.next_segment(self.end), f"{self._folder}/next.tmp"
        if start.segment == self.end.segment:
            raise RuntimeError("a snapshot must follow a record of the last segment")
        frame, end = frames.encode_frame(start, self._encode(records), len(records))
        try:
            self._disk.create(scratch, frames.encode_segment_header(start, frames.SNAPSHOT) + frame)
            self._disk.flush(scratch)
        except OSError:  # the log is as it was
            with contextlib.suppress(OSError):
                self._disk.unlink(scratch)
            raise
        try:
            self._disk.move(scratch, frames.segment_path(self._folder, start.segment))
            self._disk.flush(self._folder)
        except OSError as error:
            self._failure = error
            raise LogFailed(error) from error
        self.end = end

    def _encode(self, records: Sequence[Record]) -> bytes:
        payload = msgspec.msgpack.encode(records)
        self._decoder.decode(payload)  # encoding checks no types, and a bad record is for ever
        return payload


def start_segment(disk: Disk, folder: str, start: Position) -> None:
    path = frames.segment_path(folder, start.segment)
    save(disk, path, frames.encode_segment_header(start), scratch=f"{folder}/next.tmp")
    disk.flush(folder)
