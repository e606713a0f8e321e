"""Where in raw/ the copy of a document goes. It never replaces a file that is not its own."""

import hashlib
import itertools
import os

from journal import Disk
from openkbd.kb.layout import RAW
from openkbd.kb.stored import Published


def place_for_copy(disk: Disk, new: Published, earlier: Published | None) -> bytes:
    extension = os.path.splitext(new.path)[1].decode().lower()
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    candidates = (f"{RAW}/{new.name}{suffix}{extension}" for suffix in suffixes)

    def is_free(file: str) -> bool:
        try:
            content = None if (data := disk.read(file)) is None else hashlib.sha256(data).digest()
        except OSError:
            return False
        is_ours = earlier is not None and (earlier.copy, earlier.hash) == (file.encode(), content)
        return is_ours or content in (None, new.hash)

    return next(filter(is_free, candidates)).encode()
