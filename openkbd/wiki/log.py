"""`log.md`, the one page that holds times and history. It is only ever appended to."""

import os
import re
import time
from collections.abc import Iterable

from openkbd.kb.records import Outcome
from openkbd.wiki.escape import prose

LOG_HEADING = b"# Operations Log\n\n"
_ENTRY = re.compile(r"^## \[[-\d :]+\] (\w+) \| (.*?)\r?$", re.MULTILINE)
_OPERATIONS = {"added": "ingest", "updated": "ingest", "moved": "move", "removed": "remove"}


def log_entries(outcomes: Iterable[Outcome], now: time.struct_time) -> bytes:
    when = time.strftime("%Y-%m-%d %H:%M:%S", now)
    return "".join(
        f"## [{when}] {_OPERATIONS[outcome.outcome]} | {prose(_file_name(outcome.path))}\n\n"
        for outcome in outcomes
        if outcome.outcome in _OPERATIONS
    ).encode()


def last_removed(log: bytes) -> list[str]:
    """Return the file names whose last entry is a removal."""
    last = {name: operation for operation, name in _ENTRY.findall(log.decode(errors="replace"))}
    return [name.replace("\\", "") for name, operation in last.items() if operation == "remove"]


def _file_name(path: bytes) -> str:
    return os.path.basename(path).decode(errors="backslashreplace")
