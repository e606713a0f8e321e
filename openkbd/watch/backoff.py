"""How long to wait before trying again."""

ATTEMPTS = 5
LONGEST_BLOCKED_SECONDS = 60.0


def retry_delay(failures: int) -> float | None:
    """Return the wait after a document's passing failure, or None once it is set aside."""
    return None if failures >= ATTEMPTS else 4.0 ** (failures - 1)


class Backoff:
    """For a fault that is no document's, such as a full disk. It never gives up."""

    def __init__(self) -> None:
        self._delay = 0.5

    def next_delay(self) -> float:
        self._delay = min(LONGEST_BLOCKED_SECONDS, 2 * self._delay)
        return self._delay
