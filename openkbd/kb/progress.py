"""What the owner is doing right now, for `status`. It is disposable, and never flushed."""

import contextlib

import msgspec
from msgspec import Struct

from openkbd.kb import layout


class Progress(Struct, frozen=True):
    pid: int = 0
    preparing: list[bytes] = []
    remaining: int = 0
    per_second: float | None = None
    folders: list[bytes] = []  # being watched
    unsupported: int = 0
    alerts: list[str] = []
    mounts: list[bytes] = []  # mount points that have held documents


def read_progress(kb: layout.Layout) -> Progress:
    try:
        return msgspec.json.decode(kb.path(layout.PROGRESS).read_bytes(), type=Progress)
    except (OSError, msgspec.DecodeError):
        return Progress()


def write_progress(kb: layout.Layout, progress: Progress) -> None:
    scratch = kb.path(f"{layout.PROGRESS}.tmp")
    with contextlib.suppress(OSError):
        scratch.write_bytes(msgspec.json.encode(progress))
        scratch.replace(kb.path(layout.PROGRESS))
