"""`backup`: the base as of one position in its journal, copied while the owner goes on.

All files are copied, and then again those that transactions have touched meanwhile, until a look
at the journal finds none. An Intent is logged before any of its files moves, so none is missed.
"""

import contextlib
import io
import os
import re
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from msgspec import Struct

from journal import Intent, Position, RealDisk, Store, UnknownPosition
from openkbd.catalog import snapshot
from openkbd.errors import Blocked, OpenkbdError, UsageError, describe
from openkbd.kb import layout as places
from openkbd.kb import privacy, pulse
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import Layout
from openkbd.kb.lock import current_owner
from openkbd.repair import archive
from openkbd.repair.maintenance import recover
from openkbd.scan.members import split
from openkbd.stop import Stop

_STATE = (places.DIGESTS, places.RESCUED, places.CACHE)
_SETTINGS = (places.SETTINGS, places.CORRECTIONS, privacy.GITIGNORE, ".openkbdignore")
_KEYS = re.compile(r"(?:.*\.)?env|\.env\..*")
_DATED = re.compile(r"\d{8}-\d{6}\.tar\.gz")
_PAUSE_SECONDS = 0.005


class Backup(Struct, frozen=True):
    path: str
    files: int
    bytes: int
    left_out: list[str]  # links, and whatever else is no plain file


class _Copy(NamedTuple):
    offset: int  # in the spool
    size: int
    mode: int
    modified: float


def backup(
    layout: Layout, typed: str | os.PathLike[str], stop: Stop, keep: int | None = None
) -> Backup:
    """In a folder, the archive is named for the time, and only the last `keep` of those stay."""
    target = _target(layout, Path(typed), keep)
    with translate_errors(layout):
        store = snapshot.open_store(layout)
        next(store.reader().frames(), None)  # a base without its journal must not pass for whole
        workshop = f".{target.name[:100]}.{secrets.token_hex(4)}"
        disk = RealDisk(target.parent, {workshop: 0o700})
        try:
            with contextlib.closing(disk), tempfile.TemporaryFile(dir=target.parent) as spool:
                copier = _Copier(layout, store, spool, stop)
                copier.copy_all()
                archive.publish(disk, target.name, workshop, _privately(copier, target, workshop))
        except OSError as error:
            about = f" ({error.filename})" if isinstance(error.filename, str) else ""
            raise OpenkbdError(f"cannot make {target}: {describe(error)}{about}") from None
    if keep:
        prefix = f"{layout.root.name}-"
        dated = (f for f in os.listdir(target.parent) if _DATED.fullmatch(f.removeprefix(prefix)))
        for old in sorted(f for f in dated if f.startswith(prefix) and f != target.name)[::-1][
            keep - 1 :
        ]:
            (target.parent / old).unlink()
    return Backup(str(target), copier.count, target.stat().st_size, sorted(copier.left_out))


def _target(layout: Layout, typed: Path, keep: int | None) -> Path:
    target = typed.resolve()
    if target.is_dir():
        target /= f"{layout.root.name}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.tar.gz"
    elif keep:
        raise UsageError(f"{typed} is no folder, so there is nothing to keep; make it first")
    if bytes(target).startswith((*layout.output_prefixes(), bytes(layout.path(places.RAW)) + b"/")):
        raise UsageError(f"{typed} would be part of its own backup; name a file elsewhere")
    if target.exists():
        with target.open("rb") if target.is_file() else io.BytesIO() as file:
            if not archive.is_archive(file):
                raise UsageError(f"{typed} exists, and is no backup; name another file")
    return target


def _privately(copier: "_Copier", target: Path, workshop: str) -> Iterator[archive.Entry]:
    """It is closed as the base is, while it is still empty and in a closed folder."""
    partial, state = target.parent / workshop / "partial", copier.layout.path(places.STATE).stat()
    shares_group = partial.stat().st_gid == state.st_gid
    with contextlib.suppress(PermissionError):  # a file system that has no modes
        partial.chmod(state.st_mode & (0o660 if shares_group else 0o600))
    yield from copier.entries()


class _Copier:
    def __init__(self, layout: Layout, store: Store, spool: IO[bytes], stop: Stop) -> None:
        self.layout, self._store, self._spool, self._stop = layout, store, spool, stop
        self._copies: dict[str, _Copy | None] = {}  # None: there is no such file
        self.left_out: set[str] = set()
        self.count = 0

    def copy_all(self) -> None:
        while True:
            with contextlib.suppress(UnknownPosition):  # the journal was compacted meanwhile
                self._copies.clear()
                self._spool.truncate(0)
                start = self._changes(None)[1]
                for place in (places.WIKI, places.OPENKB, *_STATE, *_SETTINGS):
                    for file in self._files(place):
                        self._copy(file)
                for file, data in self._store.reader().files(self._catch_up(start)):
                    self._keep(file, io.BytesIO(data), 0o644, time.time())
                return

    def entries(self) -> Iterator[archive.Entry]:
        """Originals follow one by one. One that is newer than the journal is only an edit."""
        for file, copy in list(self._copies.items()):
            yield from self._entry(file, copy)
        for file in sorted({*self._files(places.RAW), *self._originals()} - self._copies.keys()):
            self._spool.truncate(0)
            self._copy(file)
            yield from self._entry(file, self._copies[file])

    def _entry(self, file: str, copy: _Copy | None) -> Iterator[archive.Entry]:
        self._stop.check()
        if copy:
            self._spool.seek(copy.offset)
            self.count += 1
            yield archive.Entry(file, *copy[1:], self._spool)

    def _catch_up(self, position: Position) -> Position:
        while True:
            touched, position = self._changes(position)
            if not touched:
                return position
            for file in touched:
                self._copy(file)

    def _changes(self, after: Position | None) -> tuple[set[str], Position]:
        """Wait until no transaction is open. Return the files that changed, and how far that is."""
        touched: set[str] = set()
        while True:
            self._stop.check()
            reader = self._store.reader()
            for _, record in reader.entries(after):
                if isinstance(record, Intent) and after:
                    touched.update(change.path for change in record.changes)
                    touched.update(addition.path for addition in record.additions)
            if touched:
                touched.update(self._files(places.RESCUED))
            if not reader.open_transaction:
                snapshot.make_durable(self._store, reader)
                return touched, reader.settled
            after = reader.settled
            if current_owner(self.layout) is None:
                recover(self.layout)
            elif pulse.is_stalled(self.layout):
                raise Blocked("openkbd is suspended or stuck within a commit; see `openkbd status`")
            time.sleep(_PAUSE_SECONDS)

    def _originals(self) -> Iterator[str]:
        """Yield the documents that lie in the base, and so would not be found beside another."""
        keys = snapshot.read(self.layout, lambda view: [d.path for d in view.catalog.documents])
        return (os.fsdecode(split(self.layout, k)[0]) for k in keys if not k.startswith(b"/"))

    def _files(self, place: str) -> Iterator[str]:
        """Only `place` itself may be a link."""
        if not self.layout.path(place).is_dir():
            yield place
            return
        folders = [place]
        while folders:
            folder = folders.pop()
            with (
                contextlib.suppress(FileNotFoundError),
                os.scandir(self.layout.path(folder)) as found,
            ):
                for entry in found:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}/{entry.name}")
                    else:
                        yield f"{folder}/{entry.name}"

    def _copy(self, file: str) -> None:
        self._stop.check()
        self._copies[file], path = None, self.layout.path(file)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat() if file in _SETTINGS else path.lstat()
            if not stat.S_ISREG(status.st_mode):
                self.left_out.add(str(path))
            elif not _KEYS.fullmatch(path.name):
                with path.open("rb") as content:
                    self._keep(file, content, status.st_mode & 0o777, status.st_mtime)

    def _keep(self, file: str, content: IO[bytes], mode: int, modified: float) -> None:
        offset = self._spool.seek(0, os.SEEK_END)
        shutil.copyfileobj(content, self._spool)
        self._copies[file] = _Copy(offset, self._spool.tell() - offset, mode, modified)
