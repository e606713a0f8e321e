"""The batcher lets slots through in order, in groups that grow with the backlog."""

import itertools
import time
from collections import deque

from openkbd.commit.slots import Slot

MAX_GROUP = 1024
MAX_GROUP_BYTES = 64 * 2**20
GROWTH = 4

# A ready slot waits for company this many times as long as the last commit took, within limits.
LINGER_FACTOR = 4
MIN_LINGER_SECONDS = 0.25
MAX_LINGER_SECONDS = 4.0


class CommitBatcher:
    """Holds one run's admitted slots, in commit order."""

    def __init__(self) -> None:
        self.slots: deque[Slot] = deque()
        self._unready: deque[Slot] = deque()  # the tail of `slots`, from the first unready one
        self._ready_work = 0
        self._ready_since: float | None = None
        self.target = 1  # the first document is not kept waiting
        self._limit = MAX_GROUP
        self._linger = MIN_LINGER_SECONDS

    def enter(self, slot: Slot) -> None:
        self.slots.append(slot)
        self._unready.append(slot)

    def next_group(self, *, more_coming: bool) -> list[Slot]:
        """Return the slots to commit now. They stay until `passed`."""
        while self._unready and self._unready[0].is_ready():
            self._ready_work += self._unready.popleft().line is None
        ready = len(self.slots) - len(self._unready)
        if not ready:
            return []
        self._ready_since = self._ready_since or time.monotonic()
        is_worth_waiting = 0 < self._ready_work < min(self.target, self._limit) and (
            self._unready or more_coming
        )
        if is_worth_waiting and self.seconds_to_wait():
            return []
        group: list[Slot] = []
        work = size = 0
        for slot in itertools.islice(self.slots, ready):
            if slot.line is None:
                if work >= self._limit or size >= MAX_GROUP_BYTES:
                    break
                work, size = work + 1, size + slot.size
            group.append(slot)
        return group

    def seconds_to_wait(self) -> float:
        if self._ready_since is None:
            return MAX_LINGER_SECONDS
        return max(0.0, self._ready_since + self._linger - time.monotonic())

    def passed(self, count: int, seconds: float) -> None:
        """Drop the first `count` slots, whose commit took `seconds`."""
        slots = [self.slots.popleft() for _ in range(count)]
        work = [slot for slot in slots if slot.line is None]
        self._ready_work -= len(work)
        self._ready_since = None
        if work:
            self.target = min(MAX_GROUP, GROWTH * len(work))
            self._limit = min(MAX_GROUP, 2 * self._limit)
            self._linger = min(MAX_LINGER_SECONDS, max(MIN_LINGER_SECONDS, LINGER_FACTOR * seconds))

    def split(self, failed: int) -> None:
        """Halve the next group after one of `failed` documents did not commit."""
        self._limit = max(1, failed // 2)

    def turn_back(self) -> list[Slot]:
        """Give up every slot, since the first has to be prepared again."""
        slots = list(self.slots)
        self.slots, self._unready, self._ready_work, self._ready_since = deque(), deque(), 0, None
        return slots
