"""What the owner is doing right now, for `status`. It is disposable, and never flushed."""

import contextlib
import json
import os
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from openkbd.kb.layout import PROGRESS, Layout


class Progress(Struct, frozen=True):
    pid: int = 0
    preparing: list[bytes] = []
    remaining: int = 0
    done: int = 0  # since the queue was last empty
    per_second: float | None = None
    folders: list[bytes] = []  # being watched
    settling: int = 0  # files that are not complete yet, or await another try
    unsupported: int = 0
    alerts: list[str] = []


def read_progress(layout: Layout) -> Progress:
    try:
        return msgspec.convert(json.loads(layout.path(PROGRESS).read_bytes()), Progress)
    except (OSError, ValueError, msgspec.ValidationError):
        return Progress()


def mounts_of_format_1(layout: Layout) -> list[bytes]:
    """Return the mount points that were kept here, before the journal had a record for them."""
    try:
        return msgspec.convert(
            json.loads(layout.path(PROGRESS).read_bytes())["mounts"], list[bytes]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return []


@contextlib.contextmanager
def alerting(layout: Layout, alert: str) -> Iterator[None]:
    """Have `status` show why the owner waits, for as long as it does."""
    earlier = read_progress(layout)
    ours = earlier if earlier.pid == os.getpid() else Progress(os.getpid())
    write_progress(layout, msgspec.structs.replace(ours, alerts=[alert, *ours.alerts]))
    try:
        yield
    finally:
        write_progress(layout, ours)


def write_progress(layout: Layout, progress: Progress) -> None:
    scratch = layout.path(f"{PROGRESS}.tmp")
    with contextlib.suppress(OSError):
        # Unlike msgspec, json can write an alert that names a file whose name is not UTF-8.
        scratch.write_text(json.dumps(msgspec.to_builtins(progress)))
        scratch.replace(layout.path(PROGRESS))
