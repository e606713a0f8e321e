"""Paths on a volume that ignores case, as a Mac's usually does.

There a file still answers to its old name after `notes.md` became `Notes.md`. Only its folder's
listing tells which name it has.
"""

import os
import time
import unicodedata
from typing import NamedTuple

_MOST_FOLDERS = 4096
_HEEDS_CASE_SECONDS = 60.0  # another volume may be mounted there
_LISTING_SPACING = 20  # a listing is used for this many times what it cost


class _Folder(NamedTuple):
    expires: float
    names: dict[str, bytes] | None  # by their folded form; None if it heeds case

    def vouches_for(self, name: bytes) -> bool:
        is_other = self.names is not None and self.names.get(_folded(name), name) != name
        return not is_other and time.monotonic() < self.expires


_folders: dict[bytes, _Folder] = {}


def real_path(path: str | bytes | os.PathLike[str]) -> bytes:
    """Resolve links, and give each name the case that a scan would find."""
    return as_listed(os.path.realpath(os.fsencode(path)))


def as_listed(path: bytes, known: bytes = b"/") -> bytes:
    """Give each name of an absolute path its own case. The folder `known` has that already."""
    listed = known.rstrip(b"/") if path.startswith(known) else b""
    for name in path[len(listed) + 1 :].split(b"/"):
        listed += b"/" + _listed_name(listed + b"/", name)
    return listed


def _listed_name(folder: bytes, name: bytes) -> bytes:
    if (seen := _folders.get(folder)) and seen.vouches_for(name):
        return name
    if (seen := _look(folder, name)) is None:
        return name
    if len(_folders) >= _MOST_FOLDERS:
        _folders.clear()
    _folders[folder] = seen
    found = (seen.names or {}).get(_folded(name), name)
    # A volume may store accents in a form of its own, which is no renaming.
    return name if _composed(found) == _composed(name) else found


def _look(folder: bytes, name: bytes) -> _Folder | None:
    """Return None if this name cannot tell."""
    started = time.monotonic()
    other = name.swapcase() if name.lower() != name.upper() else _swapped(name)
    try:
        if other == name:
            return None
        os.lstat(folder + name)
        listing = os.listdir(folder) if os.path.lexists(folder + other) else None
    except (OSError, ValueError):
        return None
    names = {_folded(entry): entry for entry in listing or ()}
    if listing is None or len(names) < len(listing):
        return _Folder(started + _HEEDS_CASE_SECONDS, None)
    return _Folder(started + _LISTING_SPACING * (time.monotonic() - started), names)


def _swapped(name: bytes) -> bytes:
    return os.fsencode(os.fsdecode(name).swapcase())


def _composed(name: bytes) -> str:
    return unicodedata.normalize("NFC", os.fsdecode(name))


def _folded(name: bytes) -> str:
    return _composed(name).casefold()
