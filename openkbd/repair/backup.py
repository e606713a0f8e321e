"""`backup`: the base as of one position in its journal, copied while the owner goes on.

All files are copied, and then again those that transactions have touched meanwhile, until a look
at the journal finds none. An Intent is logged before any of its files moves, so none is missed.
"""

import contextlib
import fcntl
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
from openkbd.catalog.catalog import Catalog
from openkbd.errors import Blocked, NeedsAttention, OpenkbdError, UsageError, describe
from openkbd.kb import layout as places
from openkbd.kb import privacy, pulse
from openkbd.kb.case import real_path
from openkbd.kb.faults import blockage, translate_errors
from openkbd.kb.layout import Layout
from openkbd.kb.lock import current_owner
from openkbd.kb.stored import is_whole_digest
from openkbd.repair import archive
from openkbd.repair.maintenance import recover
from openkbd.scan.members import split
from openkbd.stop import Stop

_STATE = (places.DIGESTS, places.RESCUED, places.CACHE)
_SETTINGS = (places.SETTINGS, places.CORRECTIONS, privacy.GITIGNORE, ".openkbdignore")
_KEYS = re.compile(r"(?:.*\.)?env|\.env\..*")
_DATED = r"-\d{8}-\d{6}\.tar\.gz"
_WORKSHOP = ".openkbd-backup-"
_IDLE = 600  # seconds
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
        workshop = f"{_WORKSHOP}{secrets.token_hex(4)}"
        try:
            with (
                _working_in(target.parent),
                contextlib.closing(RealDisk(target.parent, {workshop: 0o700})) as disk,
                tempfile.TemporaryFile(dir=target.parent) as spool,
            ):
                copier = _Copier(layout, store, spool, stop)
                copier.copy_all()
                damaged = copier.damaged_digests()
                archive.publish(disk, target.name, workshop, _privately(copier, target, workshop))
                if keep and not damaged:  # or the last sound one would go in its turn
                    _delete_older(layout, target, keep)
        except OSError as error:
            about = f" ({error.filename})" if isinstance(error.filename, str) else ""
            cause = blockage(error) or describe(error) + about
            raise OpenkbdError(f"cannot make {target}: {cause}") from None
    if damaged:
        raise NeedsAttention(
            f"{damaged[0]} is damaged, and so is its copy in {target}; restore an earlier backup, "
            "or run `openkbd recover --salvage`"
        )
    return Backup(str(target), copier.count, target.stat().st_size, sorted(copier.left_out))


@contextlib.contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Each backup shares a lock on the folder. One that is alone clears up after the killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for left in folder.glob(f"{_WORKSHOP}*"):
                # Another machine's lock may not show here.
                if all(file.stat().st_mtime < time.time() - _IDLE for file in left.iterdir()):
                    archive.clear_up(RealDisk(folder), left.name)
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def _delete_older(layout: Layout, newest: Path, keep: int) -> None:
    is_ours = re.compile(re.escape(layout.label()) + _DATED).fullmatch
    others = sorted(set(filter(is_ours, os.listdir(newest.parent))) - {newest.name}, reverse=True)
    for name in others[keep - 1 :]:
        (newest.parent / name).unlink(missing_ok=True)


def _target(layout: Layout, typed: Path, keep: int | None) -> Path:
    target = typed.resolve()
    if target.is_dir():
        target /= f"{layout.label()}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.tar.gz"
    elif keep:
        raise UsageError(f"{typed} is no folder, so there is nothing to keep; make it first")
    copied = (*layout.output_prefixes(), real_path(layout.path(places.RAW)) + b"/")
    if real_path(target).startswith(copied):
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

    def damaged_digests(self) -> list[str]:
        """A stray file is none: it would have to have a page."""

        def is_damaged(file: str, copy: _Copy) -> bool:
            name = places.digest_name(file)
            if not (name and self._copies.get(places.page_file(places.SOURCE.page(name)))):
                return False
            self._spool.seek(copy.offset)
            return not is_whole_digest(self._spool.read(copy.size))

        return [file for file, copy in self._copies.items() if copy and is_damaged(file, copy)]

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
        """Yield the documents and pictures that lie in the base, as no other base has them."""

        def keys(catalog: Catalog) -> set[bytes]:
            pictures = (k for k in catalog.documents.inputs() if places.image_type(os.fsdecode(k)))
            return {*(document.path for document in catalog.documents), *pictures}

        found = snapshot.read_indexed(self.layout, keys)
        inside = (key for key in found if not key.startswith((b"/", b"../")))
        files = {os.fsdecode(split(self.layout, key)[0]) for key in inside}
        files = {file for file in files if file.partition("/")[0] not in places.OUTPUT}
        return (file for file in files if not os.path.isdir(self.layout.path(file)))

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
