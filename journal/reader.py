"""Reading a log. It changes nothing, and is safe beside a live writer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from journal import frames
from journal.disk import Disk
from journal.errors import JournalDamaged, NewerFormat, UnknownPosition
from journal.frames import Frame, Position
from journal.records import Abort, Commit, Intent, Record, Snapshot, payload_decoder


class Entry(NamedTuple):
    seq: int
    record: Record


class LogReader:
    """One pass over a log. The attributes describe the log as far as the pass has come."""

    def __init__(self, disk: Disk, folder: str, record_type: Any) -> None:
        """`record_type` is the union of the caller's own records."""
        self._disk = disk
        self.folder = folder
        self._decoder = payload_decoder(record_type)
        self.end = frames.START
        self.settled = frames.START  # like `end`, but never inside a transaction
        self.last_frame: Frame | None = None
        self.torn_tail = b""
        self.start = frames.START.segment  # or that of the last snapshot, in a pass over all
        self.superseded: list[int] = []  # the segments before that
        self.open_transaction: list[Entry] = []  # the Intent is last

    def ends_at(self, position: Position) -> bool:
        """Say cheaply, without reading it, whether the log has grown past `position`."""
        size = self._disk.size(frames.segment_path(self.folder, position.segment))
        return size == position.offset and self.segments()[-1] == position.segment

    def entries(
        self, after: Position | None = None, *, with_recalled: bool = False
    ) -> Iterator[Entry]:
        """Yield what took effect. An aborted transaction shows only as its Intent and Abort."""
        for frame in self.frames(after):
            entries = self.decode(frame)
            first, last = entries[0].record, entries[-1].record
            if isinstance(first, Snapshot) and not with_recalled:
                del entries[1 : 1 + first.recalled]
            if bool(self.open_transaction) != isinstance(first, Commit | Abort):
                raise self._damage(frame.start, "a transaction without its start or end")
            if isinstance(last, Intent):
                self.open_transaction = entries
                continue
            yield from self.open_transaction[0 if isinstance(first, Commit) else -1 :]
            yield from entries
            self.open_transaction = []
            self.settled = frame.end

    def frames(self, after: Position | None = None) -> Iterator[Frame]:
        """Yield the frames past `after`. The whole segment that holds it is checked."""
        segments = self.segments()
        wanted = self._start(segments, after)
        reached = False
        remaining = [segment for segment in segments if segment >= wanted.segment]
        for segment in remaining:
            data = self._open_segment(segment, continues=segment != remaining[0])
            while True:
                if not reached and self.end == wanted:
                    reached, self.settled = True, wanted
                if (frame := frames.decode_frame(data, self.end)) is None:
                    break
                self.end, self.last_frame = frame.end, frame
                if reached:
                    yield frame
            self.torn_tail = data[self.end.offset :]
            if self.end.offset == frames.SEGMENT_HEADER_SIZE and _is_snapshot(data):
                raise self._damage(self.end, "its snapshot is damaged or missing")
            if self.torn_tail and (
                segment != segments[-1] or frames.has_later_frame(data, self.end)
            ):
                raise self._damage(self.end, "a bad checksum")
        if not reached:
            raise UnknownPosition(wanted)

    def files(self, end: Position) -> Iterator[tuple[str, bytes]]:
        """Yield the path and the bytes of each segment of the log as it was at `end`."""
        segments = self.segments()
        first = self._start(segments, None).segment
        if first > end.segment:
            raise UnknownPosition(end)
        if first != frames.START.segment:
            yield frames.segment_path(self.folder, frames.START.segment), frames.PLACEHOLDER
        for segment in (segment for segment in segments if first <= segment <= end.segment):
            data = self._open_segment(segment, continues=False)
            size = end.offset if segment == end.segment else len(data)
            yield frames.segment_path(self.folder, segment), data[:size]

    def decode(self, frame: Frame) -> list[Entry]:
        try:
            records = self._decoder.decode(frame.payload)
        except msgspec.DecodeError as error:
            # Its checksum holds, so these are the very bytes that some writer meant.
            raise NewerFormat(f"a record that this release does not know ({error})") from error
        return [Entry(seq, record) for seq, record in enumerate(records, frame.start.seq + 1)]

    def segments(self) -> list[int]:
        names = filter(frames.SEGMENT_NAME.fullmatch, self._disk.names(self.folder))
        return [int(name.partition(".")[0]) for name in names]

    def _start(self, segments: list[int], after: Position | None) -> Position:
        """Return `after` unless a snapshot has superseded it, or else where the log begins."""
        is_whole = frames.START.segment in segments
        earliest = after.segment if after and is_whole else frames.START.segment
        for segment in reversed([segment for segment in segments if segment > earliest]):
            if _is_snapshot(self._disk.read(frames.segment_path(self.folder, segment)) or b""):
                if after and after.segment < segment:
                    raise UnknownPosition(after)
                self.start = segment
                self.superseded = [earlier for earlier in segments if earlier < segment]
                self._open_segment(segment, continues=False)
                self.settled = self.end
                return after or self.end
        if not is_whole:
            raise self._damage(Position(frames.START.segment, 0, 0, 0), "the file is missing")
        return after or frames.START

    def _open_segment(self, segment: int, *, continues: bool) -> bytes:
        data = self._disk.read(frames.segment_path(self.folder, segment))
        is_gone = data is None or data == frames.PLACEHOLDER
        if is_gone and self._start(self.segments(), None).segment > segment:
            raise UnknownPosition(self.end)  # it was compacted under this reader
        data = data or b""
        header = frames.decode_segment_header(data)
        if header is None:
            raise self._damage(Position(segment, 0, 0, 0), "a bad header")
        version, start = header
        if version > frames.FORMAT_VERSION:
            raise NewerFormat(f"journal format {version}")
        if start.segment != segment:
            raise self._damage(Position(segment, 0, 0, 0), "the header of another segment")
        if continues and start != frames.next_segment(self.end):
            raise self._damage(self.end, "records are missing after this point")
        self.end = start
        return data

    def _damage(self, where: Position, problem: str) -> JournalDamaged:
        path = frames.segment_path(self.folder, where.segment)
        return JournalDamaged(path, where.offset, problem)


def _is_snapshot(segment: bytes) -> bool:
    header = frames.decode_segment_header(segment)
    return header is not None and header[0] == frames.SNAPSHOT
