"""The other files that a document is made of, such as the pictures that a note shows."""

import os
import zlib
from collections.abc import Callable, Iterable

from openkbd.kb.records import Stamp, stamp_of, trusted

UNSEEN = 0  # in place of a stamp: the files must be looked at again
# An input is a path from the document's folder. Or it is this, which no path holds, and then a
# reference that was searched for, such as `note:photo.png`. The file that it found is one too.
SEARCH = "\0"


def input_files(document: bytes, inputs: Iterable[str], top: bytes | None = None) -> set[bytes]:
    """Given `top`, leave out those that lie or lead outside it."""
    folder = os.path.dirname(document)
    names = (os.fsencode(name) for name in inputs if not name.startswith(SEARCH))
    files = {os.path.normpath(os.path.join(folder, name)) for name in names}
    return {file for file in files if top is None or is_below(os.path.realpath(file), top)}


def is_below(path: bytes, folder: bytes) -> bool:
    return path.startswith(os.path.join(folder, b""))


def inputs_stamp(
    files: Iterable[bytes],
    is_ignored: Callable[[bytes], bool],
    *,
    read_since_ns: int | None = None,
    stamp_of_member: Callable[[bytes], Stamp | None] | None = None,
) -> int:
    """Return a number that changes when one of the files changes, comes, goes or is ignored."""
    stamps = []
    for file in files:
        try:
            stamp = stamp_of_member(file) if stamp_of_member else stamp_of(os.stat(file))
        except OSError:
            stamp = None
        if stamp is None:
            continue
        if read_since_ns is not None and trusted(stamp, read_since_ns) != stamp:
            return UNSEEN
        stamps.append((-1, 0, 0) if is_ignored(os.path.realpath(file)) else stamp)
    return 1 + zlib.crc32(repr(sorted(stamps)).encode())
