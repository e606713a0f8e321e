"""The files that travel in an e-mail or a PDF."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import IO, Any

from openkbd.prepare.containers import limits
from openkbd.prepare.containers.names import safe_name


def as_zip(format: str, data: bytes, room: int, spool: Callable[[], IO[bytes]]) -> IO[bytes] | None:
    """Return them, if there are any, in a form that spares parsing the document for each."""
    archive, size = None, 0
    with warnings.catch_warnings(action="ignore"):  # of namesakes
        for count, (name, content) in enumerate(_READERS[format](data), 1):
            limits.check_count(count, limits.MAX_FILES, "attachments")
            limits.check_expansion(size := size + len(content), count, room)
            archive = archive or zipfile.ZipFile(file := spool(), "w")
            archive.writestr(zipfile.ZipInfo(safe_name(name).decode()), content)
    if archive is None:
        return None
    archive.close()
    return file


def _of_mail(data: bytes) -> Iterator[tuple[str, bytes]]:
    from openkbd.prepare.convert import mail

    return mail.attachments(mail.parse(data))


def _of_msg(data: bytes) -> Iterator[tuple[str, bytes]]:
    from openkbd.prepare.convert import mail, msg

    return mail.attachments(msg.parse(data))


def _of_pdf(data: bytes) -> Iterator[tuple[str, bytes]]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise Unreadable from error
    with closing(document):
        for index in range(document.count_attachments()):
            with suppress(pypdfium2.PdfiumError):
                yield _read(document.get_attachment(index))
        # Pages are slow to load. A file's own stream cannot be hidden in a compressed one.
        if b"/EmbeddedFile" in data or b"/FileAttachment" in data:
            for number in range(len(document)):
                with suppress(pypdfium2.PdfiumError), closing(document[number]) as page:
                    yield from _pinned_to(page)


def _pinned_to(page: Any) -> Iterator[tuple[str, bytes]]:
    from pypdfium2 import PdfAttachment, raw

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        attachment = raw.FPDFAnnot_GetFileAttachment(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if attachment:
            yield _read(PdfAttachment(attachment, page.pdf))


def _read(attachment: Any) -> tuple[str, bytes]:
    """One whose bytes cannot be had is empty, and so fails by itself."""
    from pypdfium2 import PdfiumError

    with suppress(PdfiumError):
        return attachment.get_name(), bytes(attachment.get_data())
    return attachment.get_name(), b""


class Unreadable(Exception):
    """The document's converter will say why."""


_READERS = {"mail": _of_mail, "msg": _of_msg, "pdf": _of_pdf}
