"""How long to wait before trying again."""

from openkbd.catalog.documents import Document
from openkbd.prepare.reasons import UNREADABLE
from openkbd.scan.files import can_read

ATTEMPTS = 5
GROWTH = 4.0
LONGEST_RETRY_SECONDS = 3600.0
LONGEST_BLOCKED_SECONDS = 60.0


def retry_delay(document: Document, path: bytes) -> float | None:
    """Return the wait after a document's failure, or None while it is set aside."""
    if not document.passing:
        return None
    if document.failures < ATTEMPTS:
        return GROWTH ** (document.failures - 1)
    # A file may be locked or forbidden for any time, and it costs nothing to see if it still is.
    if (document.reason or "").startswith(UNREADABLE) and can_read(path):
        return min(LONGEST_RETRY_SECONDS, GROWTH ** min(document.failures - ATTEMPTS, 10))
    return None


class Backoff:
    """For a fault that is no document's, such as a full disk. It never gives up."""

    def __init__(self) -> None:
        self._delay = 0.5

    def next_delay(self) -> float:
        self._delay = min(LONGEST_BLOCKED_SECONDS, 2 * self._delay)
        return self._delay
