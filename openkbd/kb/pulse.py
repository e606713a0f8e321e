"""Telling an owner that works from one that hangs, without a write that would wake the disk.

The owner locks one byte of an empty file. That byte's offset is the time of its last sign of life.
"""

import contextlib
import os
import time

from openkbd.kb.layout import PULSE, Layout

STALL_SECONDS = 15


class Pulse:
    def __init__(self, layout: Layout) -> None:
        self._path = layout.path(PULSE)
        self._descriptor: int | None = None
        self._second, self._is_closed = 0, False

    def beat(self) -> None:
        if (second := _now()) != self._second and not self._is_closed:
            last, self._second = self._second, second
            with contextlib.suppress(OSError):
                if self._descriptor is None:
                    self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
                for offset, command in ((second, os.F_TLOCK), (last, os.F_ULOCK)):
                    os.lseek(self._descriptor, offset, os.SEEK_SET)
                    os.lockf(self._descriptor, command, 1)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._is_closed = None, True


def is_stalled(layout: Layout) -> bool:
    """Say whether another process has last given a sign long ago."""
    with contextlib.suppress(OSError), layout.path(PULSE).open("rb") as file:
        try:
            os.lockf(file.fileno(), os.F_TEST, max(1, _now() - STALL_SECONDS))
        except (BlockingIOError, PermissionError):
            return True
    return False


def _now() -> int:
    """It stands still while the machine sleeps."""
    return int(time.monotonic()) + 1
