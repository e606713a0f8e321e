"""Opening a document's original: only the bytes that the catalog says are that document."""

import contextlib
import hashlib
import io
import os
import stat
import threading
from typing import IO

from openkbd.catalog import snapshot
from openkbd.errors import OpenkbdError, describe
from openkbd.kb.layout import Layout
from openkbd.kb.records import Member, Stamp, stamp_of
from openkbd.scan.members import last_listed, split

_unpacking = threading.Lock()  # the reader of containers keeps caches


class Unavailable(OpenkbdError):
    pass


def open_original(layout: Layout, name: str) -> tuple[IO[bytes], str]:
    """Return it at its start, and its file's name. A copy in the base stands in for a lost one."""

    def question(view: snapshot.Snapshot) -> tuple[IO[bytes], str]:
        documents = view.catalog.documents
        if (document := documents.named(name)) is None:
            raise Unavailable("no document has that name")
        cause = "it has changed since it was read; it opens again once the wiki has caught up"
        for path in filter(None, (document.path, documents.copy_of(name))):
            way = last_listed(layout, view.catalog, path)
            try:
                file, stamp = _open(layout.absolute(split(layout, path)[0]), way)
            except OSError as error:
                cause = describe(error)
                continue
            if stamp == document.stamp or _hash(file) in (document.published, document.hash):
                return file, os.fsdecode(document.path.rpartition(b"/")[2])
            file.close()
        raise Unavailable(f"cannot open {layout.shown(document.path)}: {cause}")

    return snapshot.read(layout, question)


def _open(path: bytes, way: list[Member]) -> tuple[IO[bytes], Stamp]:
    with contextlib.ExitStack() as unless_returned:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        file = unless_returned.enter_context(open(descriptor, "rb"))
        if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            raise OSError("it is no longer a file")
        if not way:
            unless_returned.pop_all()
            return file, stamp_of(status)
        from openkbd.prepare.containers.reader import Nest
        from openkbd.prepare.convert import ConversionError

        try:
            with _unpacking:
                copy, member = Nest(path, file, stamp_of(status), way, None).extract()
        except ConversionError as error:
            raise OSError(str(error)) from None
        copy.seek(0)
        return copy, member.stamp


def _hash(file: IO[bytes]) -> bytes:
    content = hashlib.sha256()
    while chunk := file.read(io.DEFAULT_BUFFER_SIZE * 128):
        content.update(chunk)
    file.seek(0)
    return content.digest()
