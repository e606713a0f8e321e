"""Reasons for failure that both the owner and its workers give."""

import os
import signal

from openkbd.prepare.convert.limits import MAX_FILE_BYTES, MB

TOO_LARGE = f"the file is over the limit of {MAX_FILE_BYTES // MB} MB; split it"
OUT_OF_MEMORY = "it needs more memory than a worker may use; raise memory_limit_mb, or split it"
UNREADABLE = "cannot read the file"
PHOTO = "a picture; to read its text by OCR, name it to `openkbd add`, or set ocr_pictures = true"
_PICTURES = (".gif", ".svg", ".webp")


def unsupported(path: bytes) -> str:
    extension = os.path.splitext(path)[1].decode(errors="backslashreplace") or "no extension"
    advice = "save it as PDF, Word, HTML, Markdown or text"
    if extension.lower() in _PICTURES:
        advice = "a picture shows in the documents that link to it"
    return f"unsupported file type ({extension}); {advice}"


def timed_out(seconds: float) -> str:
    return f"it timed out after {seconds:g} s; run `openkbd retry` with a longer --timeout"


def worker_died(status: int) -> str:
    how = f"exited with status {status}"
    if -status in set(signal.Signals):
        how = f"was killed by {signal.Signals(-status).name}"
    if -status in (signal.SIGKILL, signal.SIGABRT):  # by the kernel, or by a native allocator
        how += ", perhaps for lack of memory"
    return f"its worker {how}; run `openkbd retry` to try again"
