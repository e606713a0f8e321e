"""OpenKB's lock, held for each transaction so that the two tools take turns."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from openkbd.errors import Blocked
from openkbd.kb import layout
from openkbd.kb.lock import try_lock
from openkbd.stop import Stop

_POLL_SECONDS = 0.05
_SILENT_POLLS = 20

log = logging.getLogger(__name__)


class _Mutation(msgspec.Struct):
    status: str = "active"


@contextlib.contextmanager
def openkb_lock(kb: layout.Layout, stop: Stop) -> Iterator[None]:
    """Wait for the lock. Raises Blocked if OpenKB would later roll back what is written now."""
    try:
        descriptor = os.open(kb.path(layout.OPENKB_LOCK), os.O_RDONLY | os.O_CREAT, 0o666)
    except FileNotFoundError:  # without its folder, OpenKB sees no knowledge base here
        yield
        return
    with os.fdopen(descriptor, "rb", buffering=0) as file:
        polls = 0
        while not try_lock(file):
            stop.check()
            time.sleep(_POLL_SECONDS)
            if (polls := polls + 1) == _SILENT_POLLS:
                log.info("waiting for OpenKB to finish with this knowledge base")
        for journal in filter(_is_unfinished, kb.path(layout.OPENKB_JOURNAL).glob("*.json")):
            raise Blocked(
                f"OpenKB left a change unfinished ({journal}); "
                "run `openkb remove --dry-run x`, which makes it roll that back, then try again"
            )
        yield


def _is_unfinished(journal: Path) -> bool:
    try:
        return msgspec.json.decode(journal.read_bytes(), type=_Mutation).status == "active"
    except msgspec.DecodeError:  # OpenKB deletes such a file without acting on it
        return False
