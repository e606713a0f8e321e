"""OpenKB's lock, held for each transaction so that the two tools take turns."""

import contextlib
import itertools
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from openkbd.errors import Blocked, describe
from openkbd.kb.faults import blockage
from openkbd.kb.layout import OPENKB_JOURNAL, OPENKB_LOCK, Layout
from openkbd.kb.lock import try_lock
from openkbd.kb.progress import alerting
from openkbd.stop import Stop

WAITING = "waiting for OpenKB to finish with this knowledge base"
_POLL_SECONDS = 0.05
_SILENT_POLLS = 20

log = logging.getLogger(__name__)


class _Mutation(msgspec.Struct):
    status: str = "active"


@contextlib.contextmanager
def openkb_lock(layout: Layout, stop: Stop) -> Iterator[None]:
    """Wait for the lock. Raises Blocked if OpenKB would later roll back what is written now."""
    path = layout.path(OPENKB_LOCK)
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NONBLOCK, 0o666)
    except FileNotFoundError:  # without its folder, OpenKB sees no knowledge base here
        yield
        return
    except OSError as error:
        advice = "delete it, or make it a file that this user may read"
        raise blockage(error) or Blocked(
            f"cannot open {path}: {describe(error)}; {advice}"
        ) from None
    with os.fdopen(descriptor, "rb", buffering=0) as file:
        if not _wait(file, stop, _SILENT_POLLS):
            log.info("%s", WAITING)
            with alerting(layout, WAITING):
                _wait(file, stop, None)
        for journal in filter(_is_unfinished, layout.path(OPENKB_JOURNAL).glob("*.json")):
            raise Blocked(
                f"OpenKB left a change unfinished ({journal}); "
                "run `openkb remove --dry-run x`, which makes it roll that back, then try again"
            )
        yield


def _wait(file: BinaryIO, stop: Stop, polls: int | None) -> bool:
    for _ in itertools.islice(itertools.count(), polls):
        if try_lock(file):
            return True
        stop.check()
        time.sleep(_POLL_SECONDS)
    return False


def _is_unfinished(journal: Path) -> bool:
    try:
        return msgspec.json.decode(journal.read_bytes(), type=_Mutation).status == "active"
    except (msgspec.DecodeError, OSError):  # OpenKB deletes such a file without acting on it
        return False
