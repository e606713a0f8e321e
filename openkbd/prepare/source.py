"""Where a job's bytes come from: a file, or a member of a container."""

import contextlib
import hashlib
import io
import os
import stat
from typing import IO

from openkbd.kb.records import Member, Stamp, stamp_of, trusted
from openkbd.prepare.containers import is_archive, is_container, is_supported
from openkbd.prepare.containers.attachments import Unreadable
from openkbd.prepare.containers.reader import Container, Nest, read_whole
from openkbd.prepare.convert import ConversionError
from openkbd.prepare.convert.neighbours import FolderPictures, Neighbours
from openkbd.prepare.ignore import IgnoreFiles
from openkbd.prepare.job import Job
from openkbd.prepare.packed_pictures import PackedPictures
from openkbd.prepare.picture_index import search_folder
from openkbd.prepare.reasons import unsupported


class Source:
    """`opened` closes its files."""

    def __init__(self, job: Job, opened: contextlib.ExitStack) -> None:
        self._job = job
        self._scratch = job.output and os.path.dirname(job.output)
        self._nest = None
        if not is_supported(job.path):
            raise ConversionError(unsupported(job.path))
        self._file, self.stamp = _open(job.file or job.path, opened)
        self._weight = job.way[-1].weight if job.way else self.stamp[0]
        if job.file:
            self._nest = Nest(job.file, self._file, self.stamp, job.way, self._scratch)
            copy, member = self._nest.extract()
            self._file, self.stamp = opened.enter_context(copy), member.stamp
            self._weight = member.weight

    def read(self) -> tuple[bytes | None, bytes]:
        """Return its bytes and their hash. An archive's never have to fit in memory."""
        if is_archive(self._job.path):
            self._file.seek(0)
            content = hashlib.sha256()
            while chunk := self._file.read(2**20):
                content.update(chunk)
            return None, content.digest()
        return (data := read_whole(self._file)), hashlib.sha256(data).digest()

    def members(self, data: bytes | None) -> list[Member] | None:
        """Return None if it is no container, or one whose converter will refuse it."""
        if not is_container(path := self._job.path):
            return None
        file, depth = self._file if data is None else io.BytesIO(data), len(self._job.way)
        with contextlib.suppress(Unreadable):
            return Container(path, file, depth, self._weight, self._scratch).members()
        return None

    def pictures(self) -> Neighbours:
        """A file that lies in no added folder has only those in its own folder and below it."""
        job = self._job
        if job.ignoring is None:
            return PackedPictures(self._nest, job.path) if self._nest else FolderPictures(job.path)
        base, root = job.ignoring
        hides = IgnoreFiles(base, lambda folder: folder == root).hides
        if self._nest:
            return PackedPictures(self._nest, job.path, hides)

        def search(wanted: str) -> bytes | None:
            return root and search_folder(
                base, root, job.pictures_since_ns, wanted, job.path, hides
            )

        return FolderPictures(job.path, root, hides, search)


def read_document(path: bytes) -> tuple[bytes, Stamp]:
    """Return the bytes of a file on disk, which is not parsed."""
    with contextlib.ExitStack() as opened:
        file, stamp = _open(path, opened)
        return read_whole(file), stamp


def _open(path: bytes, opened: contextlib.ExitStack) -> tuple[IO[bytes], Stamp]:
    """The stamp is from before any read, so a later write shows."""
    file = open(path, "rb", opener=lambda name, how: os.open(name, how | os.O_NONBLOCK))  # noqa: SIM115
    status = os.fstat(opened.enter_context(file).fileno())
    if not stat.S_ISREG(status.st_mode):
        raise ConversionError("it is not a regular file")
    return file, trusted(stamp_of(status))
