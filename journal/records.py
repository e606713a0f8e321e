"""The records that transactions write. Field order and tags are part of the stored format."""

import functools
from typing import Any

from msgspec import Struct, msgpack


class Record(Struct, frozen=True, array_like=True, tag=str.lower):
    """The base of every record in a log, the caller's included."""


class Change(Struct, frozen=True, array_like=True):
    """One file, by the fingerprints of its content before and after. None means absent."""

    path: str
    old: bytes | None
    new: bytes | None
    shared: bool  # people edit it too, so their version is kept in place, not displaced


class Addition(Struct, frozen=True, array_like=True):
    """Bytes for the end of a file that was `offset` long."""

    path: str
    offset: int
    data: bytes


class Intent(Record, frozen=True):
    """Ends a frame. The records before it in that frame count only if a Commit follows."""

    changes: list[Change]
    additions: list[Addition]


class Ending(Record, frozen=True):
    """Closes the Intent in the frame before."""

    kept: list[str]  # shared files left as a person made them: the caller must redo these
    rescued: list[str]  # where displaced content went


class Commit(Ending, frozen=True):
    """Every change is durable."""


class Abort(Ending, frozen=True):
    """Every change is durably undone."""


class Snapshot(Record, frozen=True):
    """All earlier records are void. The rest of its frame says all that is true."""

    recalled: int  # how many of the next records only repeat history, and have no effect


@functools.cache
def payload_decoder(record_type: Any) -> "msgpack.Decoder[list[Record]]":
    """`record_type` is the union of the caller's own records."""
    return msgpack.Decoder(list[record_type | Intent | Commit | Abort | Snapshot])
