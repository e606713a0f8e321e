"""The bytes of a segment: one header, then a checksummed frame for each flush."""

import re
import struct
import zlib
from typing import NamedTuple

from msgspec import Struct

# A segment of version 2 starts with a snapshot, and stands for all before it. No other has it, so
# a log that was never compacted stays in version 1.
FORMAT_VERSION = SNAPSHOT = 2
SEGMENT_NAME = re.compile(r"\d{16}\.log")

_SEGMENT_MAGIC = b"OKBDJRNL"
_FRAME_MAGIC = b"\xf1FRM"
_SEGMENT = struct.Struct("<8sIQI")  # magic, version, last seq before it, chain
_FRAME = struct.Struct("<4sQIII")  # magic, last seq before it, records, payload size, chain
_CRC_SIZE = 4
SEGMENT_HEADER_SIZE = _SEGMENT.size + _CRC_SIZE
FRAME_HEADER_SIZE = _FRAME.size + _CRC_SIZE


class Position(Struct, frozen=True, array_like=True):
    """A point between frames. `chain` is a checksum of every payload before it."""

    segment: int
    offset: int
    seq: int
    chain: int


START = Position(segment=1, offset=SEGMENT_HEADER_SIZE, seq=0, chain=0)


class Frame(NamedTuple):
    start: Position
    end: Position
    payload: memoryview


def segment_path(folder: str, segment: int) -> str:
    return f"{folder}/{segment:016d}.log"


def next_segment(after: Position) -> Position:
    """A segment is named for the sequence number of its first record."""
    return Position(after.seq + 1, SEGMENT_HEADER_SIZE, after.seq, after.chain)


def encode_segment_header(start: Position, version: int = 1) -> bytes:
    return _seal(_SEGMENT.pack(_SEGMENT_MAGIC, version, start.seq, start.chain))


def decode_segment_header(data: bytes) -> tuple[int, Position] | None:
    """Return the format version and where the segment starts, or None if it is damaged."""
    fields = _unseal(_SEGMENT, data, 0)
    if fields is None or not data.startswith(_SEGMENT_MAGIC):
        return None
    version, seq, chain = fields
    return version, Position(seq + 1, SEGMENT_HEADER_SIZE, seq, chain)


def encode_frame(start: Position, payload: bytes, records: int) -> tuple[bytes, Position]:
    chain = zlib.crc32(payload, start.chain)
    frame = _seal(_FRAME.pack(_FRAME_MAGIC, start.seq, records, len(payload), chain)) + payload
    return frame, Position(start.segment, start.offset + len(frame), start.seq + records, chain)


def decode_frame(data: bytes, start: Position) -> Frame | None:
    """Return the frame that continues the log at `start`, or None if those bytes are not one."""
    fields = _unseal(_FRAME, data, start.offset)
    if fields is None:
        return None
    seq, records, size, chain = fields
    end = start.offset + FRAME_HEADER_SIZE + size
    payload = memoryview(data)[end - size : end]
    if seq != start.seq or len(payload) != size or zlib.crc32(payload, start.chain) != chain:
        return None
    return Frame(start, Position(start.segment, end, seq + records, chain), payload)


def has_later_frame(data: bytes, after: Position) -> bool:
    """Say whether a flush began after the one at `after`, which therefore was not torn."""
    offset = after.offset
    while (offset := data.find(_FRAME_MAGIC, offset + 1)) != -1:
        fields = _unseal(_FRAME, data, offset)
        if fields is not None and fields[0] > after.seq:
            return True
    return False


def _seal(header: bytes) -> bytes:
    return header + zlib.crc32(header).to_bytes(_CRC_SIZE, "little")


def _unseal(layout: struct.Struct, data: bytes, offset: int) -> tuple[int, ...] | None:
    """Return a header's fields after its magic, if its checksum holds."""
    sealed = data[offset : offset + layout.size + _CRC_SIZE]
    header = sealed[: layout.size]
    return layout.unpack(header)[1:] if _seal(header) == sealed and header else None


# The first segment of a compacted log. It tells an older release that the log is newer than it.
PLACEHOLDER = encode_segment_header(START, SNAPSHOT)
