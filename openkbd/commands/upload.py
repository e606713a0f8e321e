"""Putting a file that came from the browser into `raw/`, in place of nothing."""

import contextlib
import filecmp
import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from journal.syscalls import full_fsync
from openkbd.catalog import snapshot
from openkbd.errors import UsageError, describe
from openkbd.kb.layout import RAW, Layout, image_type
from openkbd.prepare.containers import is_supported
from openkbd.prepare.convert.limits import MAX_FILE_BYTES
from openkbd.prepare.reasons import TOO_LARGE
from openkbd.text.marks import normalize

_LONGEST_NAME = 240  # bytes, which leaves room for a number


def save_upload(layout: Layout, typed: str, content: IO[bytes]) -> Path:
    """Return where it is. A name that is taken gets a number, unless the bytes are the same."""
    name = normalize("NFC", typed.replace("\\", "/").rpartition("/")[2]).strip()
    if name.startswith(".") or not name.isprintable() or len(name.encode()) > _LONGEST_NAME:
        raise UsageError(f"cannot take {name!r}: its name is hidden, odd or too long; rename it")
    if not (is_supported(name.encode()) or image_type(name)):
        raise UsageError(f"cannot take {name}: openkbd does not read this kind of file")
    if content.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
        raise UsageError(f"cannot take {name}: {TOO_LARGE}")
    content.seek(0)
    folder = layout.path(RAW)
    partial = folder / f".upload-{secrets.token_hex(8)}"  # hidden, so the daemon leaves it
    try:
        folder.mkdir(exist_ok=True)
        with partial.open("xb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            full_fsync(file.fileno())
        return next(path for path in _paths(folder / name) if _place(layout, partial, path))
    except OSError as error:
        raise UsageError(f"cannot save {name} in {folder}: {describe(error)}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _paths(first: Path) -> Iterator[Path]:
    yield first
    yield from (first.with_stem(f"{first.stem} ({number})") for number in itertools.count(2))


def _place(layout: Layout, partial: Path, path: Path) -> bool:
    """A document whose file has gone keeps its path too, or its pages would be replaced."""
    if path.is_file():
        return filecmp.cmp(partial, path, shallow=False)
    key = layout.key(bytes(path))
    known = snapshot.read(layout, lambda view: view.catalog.documents.get(key))
    if not (known and known.name):
        with contextlib.suppress(FileExistsError):
            os.link(partial, path)  # unlike a rename, it never replaces
            return True
    return False
