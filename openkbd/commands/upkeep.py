"""`compact` and `pause`."""

import contextlib
import logging

from msgspec import Struct

from openkbd.commands.ingest import Call
from openkbd.errors import Blocked, Interrupted
from openkbd.kb.layout import CACHE, JOURNAL, Layout

log = logging.getLogger(__name__)


class Compacted(Struct, frozen=True):
    """Of the journal and the model's cache."""

    bytes_before: int
    bytes_after: int


class Pause(Struct, frozen=True):
    paused: bool


def compact(call: Call) -> Compacted:
    before = _size(call.layout)
    _run(call, "compact")
    return Compacted(before, _size(call.layout))


def pause(call: Call) -> Pause:
    _run(call, "pause")
    return Pause(paused=True)


def _run(call: Call, command: str) -> None:
    report = call.run(command)
    for notice in report.notices:  # as of a page that changed corrections have displaced
        log.warning("%s", notice)
    if report.stop_reason == "interrupted":
        raise Interrupted
    if report.cause:
        raise Blocked(report.cause)


def _size(layout: Layout) -> int:
    size = 0
    for file in (*layout.path(JOURNAL).glob("*.log"), *layout.path(CACHE).glob("*/*")):
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_size
    return size
