"""Waiting until a file is complete, however it is being written."""

import time
from collections.abc import Callable

from msgspec import Struct

from openkbd.kb.records import Stamp, trusted

# Taking a file too early costs only work, since the whole version then replaces it.
EMPTY_SECONDS = 2.0  # an empty file is usually about to be written
OPEN_SECONDS = 30.0  # a file that a program keeps open, but has stopped writing
RESTLESS_SECONDS = 300.0  # a file that never rests, such as a log
RECHECK_SECONDS = 0.5
NEW_SECONDS = 0.5


class _Arrival(Struct):
    stamp: Stamp
    first_seen: float
    resting_since: float
    due: float


class Arrivals:
    """New and changed files, by key, until they have rested."""

    def __init__(
        self,
        stamp_of: Callable[[bytes], Stamp | None],
        settle: float,
        is_open: Callable[[bytes], bool],
    ) -> None:
        self._stamp_of = stamp_of
        self._settle = settle
        self._is_open = is_open
        self._files: dict[bytes, _Arrival] = {}
        self._last_came = -float("inf")
        self.next_due = float("inf")

    @property
    def has_newcomer(self) -> bool:
        """Whether one has only just come. Any that stays for longer may stay for very long."""
        return bool(self._files) and time.monotonic() < self._last_came + NEW_SECONDS

    def saw(self, path: bytes, stamp: Stamp, *, delay: float | None = None) -> None:
        now = time.monotonic()
        earlier = self._files.get(path)
        if earlier is None or earlier.stamp != stamp:
            first_seen = earlier.first_seen if earlier else now
            self._last_came = max(self._last_came, first_seen)
            rest = max(self._settle, delay or 0, 0 if stamp[0] else EMPTY_SECONDS)
            due = min(now + rest, first_seen + max(rest, RESTLESS_SECONDS))
            self._files[path] = _Arrival(stamp, first_seen, now, due)
            self.next_due = min(self.next_due, due)

    def __len__(self) -> int:
        return len(self._files)

    def sizes(self) -> dict[bytes, int]:
        return {path: arrival.stamp[0] for path, arrival in self._files.items()}

    def take_settled(self) -> dict[bytes, Stamp]:
        """Return the next set. Files that arrive together are given a moment to stay together."""
        now = time.monotonic()
        if now < self.next_due:
            return {}
        times = [arrival.due for arrival in self._files.values()]
        latest_start = min(times, default=now) + self._settle
        if (together := max((t for t in times if t <= latest_start), default=now)) > now:
            self.next_due = together
            return {}
        due = [path for path, arrival in self._files.items() if arrival.due <= now]
        settled = {
            path: self._files.pop(path).stamp for path in due if self._is_complete(path, now)
        }
        self.next_due = min((a.due for a in self._files.values()), default=float("inf"))
        return settled

    def _is_complete(self, path: bytes, now: float) -> bool:
        arrival, stamp = self._files[path], self._stamp_of(path)
        if stamp is None:
            del self._files[path]
            return False
        if now - arrival.first_seen >= RESTLESS_SECONDS:
            return True
        if stamp != arrival.stamp:
            self.saw(path, stamp)
            return False
        if trusted(stamp) != stamp or (
            now - arrival.resting_since < OPEN_SECONDS and self._is_open(path)
        ):
            arrival.due = now + min(RECHECK_SECONDS, max(0.02, now - arrival.resting_since))
            return False
        return True
