"""What the owner is doing right now, for `status`. It is disposable, and never flushed."""

import contextlib
import json

import msgspec
from msgspec import Struct

from openkbd.kb import layout


class Progress(Struct, frozen=True):
    pid: int = 0
    preparing: list[bytes] = []
    remaining: int = 0
    per_second: float | None = None
    folders: list[bytes] = []  # being watched
    settling: int = 0  # files that are not complete yet, or await another try
    unsupported: int = 0
    alerts: list[str] = []
    mounts: list[bytes] = []  # mount points that have held documents


def read_progress(kb: layout.Layout) -> Progress:
    try:
        return msgspec.convert(json.loads(kb.path(layout.PROGRESS).read_bytes()), Progress)
    except (OSError, ValueError, msgspec.ValidationError):
        return Progress()


def write_progress(kb: layout.Layout, progress: Progress) -> None:
    scratch = kb.path(f"{layout.PROGRESS}.tmp")
    with contextlib.suppress(OSError):
        # Unlike msgspec, json can write an alert that names a file whose name is not UTF-8.
        scratch.write_text(json.dumps(msgspec.to_builtins(progress)))
        scratch.replace(kb.path(layout.PROGRESS))
