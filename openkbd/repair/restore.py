"""`restore`: unpack in a folder of its own, check all of it, and only then move it into place."""

import contextlib
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO

from msgspec import Struct

from journal import Disk, JournalDamaged, RealDisk, Store
from journal.disk import barrier, empty_folder, folders_above, make_folders_for, save
from openkbd.catalog import snapshot
from openkbd.errors import OpenkbdError, UsageError, describe
from openkbd.kb import privacy
from openkbd.kb.faults import blockage, translate_errors
from openkbd.kb.layout import RESTORING, STATE, Layout
from openkbd.kb.records import AnyRecord
from openkbd.repair import archive
from openkbd.repair.maintenance import recover
from openkbd.stop import Stop

_UNPACKED, _VERIFIED = f"{RESTORING}/base", f"{RESTORING}/verified"
_OF_AN_EMPTY_VOLUME = ("lost+found", ".DS_Store")


class Restored(Struct, frozen=True):
    path: str
    documents: int


def restore(layout: Layout, typed: str | os.PathLike[str], stop: Stop) -> Restored:
    def finish(path: str, entry: archive.Entry) -> None:
        stop.check()
        with contextlib.suppress(PermissionError, OverflowError):  # no modes here, or no such time
            os.utime(layout.path(path), (entry.modified,) * 2)
            if not entry.path.startswith(f"{STATE}/"):
                layout.path(path).chmod(entry.mode & 0o777 | 0o400)
            top, is_folder, _ = entry.path.partition("/")
            if is_folder and top not in closed:  # raw/ too, which may have been so
                closed.add(top)
                layout.path(f"{_UNPACKED}/{top}").chmod(privacy.private_mode())

    closed: set[str] = set()
    made = list(itertools.takewhile(lambda f: not f.exists(), (layout.root, *layout.root.parents)))
    try:
        with Path(typed).open("rb") as file:
            layout.root.mkdir(privacy.private_mode(), parents=True, exist_ok=True)
            disk = RealDisk(layout.root, {RESTORING: 0o700})
            with translate_errors(layout), contextlib.closing(disk):
                unpack(disk, file, finish)
    except OSError as error:
        cause = f"cannot restore {typed} to {layout.root}: {describe(error)}"
        raise blockage(error) or UsageError(cause) from None
    except archive.Damaged as damage:
        raise OpenkbdError(
            f"{typed} is damaged, or no backup ({damage}); nothing changed"
        ) from None
    finally:
        for folder in made:
            with contextlib.suppress(OSError):  # unless it is empty
                folder.rmdir()
    recover(layout)
    documents = snapshot.read(layout, lambda view: len(view.catalog.documents.names()))
    return Restored(str(layout.root), documents)


def unpack(disk: Disk, file: IO[bytes], finish: Callable[[str, archive.Entry], None]) -> None:
    """If it was cut short, doing it again finishes it. `finish` is told of each file."""
    reader, others = archive.Reader(file), set(disk.names("")) - {RESTORING, *_OF_AN_EMPTY_VOLUME}
    if others:  # they are ours if this same archive was being moved into place
        is_ours = disk.size(RESTORING) is not None
        for _, chunks in reader if is_ours else ():
            for _ in chunks:
                pass
        is_done = is_ours and not disk.names(_UNPACKED)
        if not (is_ours and disk.read(_VERIFIED) in (reader.checksum, *[None] * is_done)):
            raise UsageError("the folder is not empty; give a new or empty one with --kb-dir")
    else:
        _discard(disk)
        try:
            _unpack_aside(disk, reader, finish)
        except BaseException:
            with contextlib.suppress(OSError):
                _discard(disk)
            raise
    for name in disk.names(_UNPACKED):
        disk.move(f"{_UNPACKED}/{name}", name)
    barrier(disk, [_UNPACKED, "", ".."], missing_ok=True)
    _discard(disk)


def _unpack_aside(
    disk: Disk, reader: archive.Reader, finish: Callable[[str, archive.Entry], None]
) -> None:
    files: dict[str, None] = {}
    folders: set[str] = set()
    for entry, chunks in reader:
        if (path := f"{_UNPACKED}/{entry.path}") in files or entry.path.startswith(RESTORING):
            raise archive.Damaged(f"it holds {entry.path!r} twice")
        if (folder := path.rpartition("/")[0]) not in folders:
            make_folders_for(disk, [path])
            folders.add(folder)
        if disk.size(path) is not None:
            raise UsageError(f"this file system takes {entry.path!r} for another file; use another")
        disk.create(path, next(chunks, b""))
        for chunk in chunks:
            disk.append(path, chunk)
        finish(path, entry)
        files[path] = None
    try:
        for _ in Store(disk, f"{_UNPACKED}/{STATE}", AnyRecord).reader().entries():
            pass
    except JournalDamaged:
        raise archive.Damaged("its journal is not whole") from None
    barrier(disk, [*files, *folders_above(files)])
    save(disk, _VERIFIED, reader.checksum, scratch=f"{RESTORING}/next")
    disk.flush(RESTORING)


def _discard(disk: Disk) -> None:
    """The mark goes first, and durably: without its files it would vouch for too little."""
    if disk.size(RESTORING) is not None:
        if disk.size(_VERIFIED) is not None:
            disk.unlink(_VERIFIED)
            disk.flush(RESTORING)
        empty_folder(disk, RESTORING)
        disk.rmdir(RESTORING)
        disk.flush("")
