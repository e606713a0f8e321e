"""What must be true of a backup, a restored copy and a purged base, whatever struck them."""

import contextlib
import re
import zlib

from ..checks import require
from .base import files_in

_UNFINISHED = ".openkbd-restoring"
_ZLIB = re.compile(rb"\x78[\x01\x5e\x9c\xda]")


def require_whole_backup(base, *, is_due):
    """It may be an earlier one, until it `is_due`."""
    require(base.archive.exists() or not is_due, "the backup is missing")
    if base.archive.exists():
        with contextlib.closing(base.spare()) as copy:
            copy.run("restore", base.archive)
            _require_sound(copy, base if is_due else None)


def require_whole_restore(base, *, is_due):
    """An unfinished one stays for the next run to finish. A whole one makes room for that."""
    names = {path.name for path in base.restored.glob("*")}
    if not is_due and (not names or _UNFINISHED in names):
        return
    require(names and _UNFINISHED not in names, f"the restore has left {sorted(names)}")
    with contextlib.closing(base.spare(base.restored)) as copy:
        copy.run("recover")
        _require_sound(copy, base)


def require_erased(base, words):
    for path, data in files_in(base.root).items():
        texts = [data]
        for start in _ZLIB.finditer(data):
            with contextlib.suppress(zlib.error):
                texts.append(zlib.decompressobj().decompress(memoryview(data)[start.start() :]))
        left = [word for word in words if any(word in text for text in texts)]
        require(not left, f"after a purge, {path} still holds {left}")


def _require_sound(copy, original):
    if original:  # an earlier one has passed this, and its documents have changed since
        copy.run("verify")
        require(copy.pages() == original.pages(), f"{copy.wiki} is not {original.wiki}")
        require(copy.documents() == original.documents(), f"{copy.root} lists other documents")
        require(copy.corrections() == original.corrections(), f"{copy.root} has other corrections")
