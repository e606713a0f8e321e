"""Claimed slots while they are prepared, and how far ahead of the commits that may run."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future

from openkbd.commit.slots import Slot

LOOK_AHEAD = 4096
LOOK_AHEAD_BYTES = 512 * 2**20


class InFlight:
    def __init__(self, *, as_completed: bool) -> None:
        self.slots: deque[Slot] = deque()
        self.placing: Future[list[Slot]] | None = None  # the order of its first slots
        self._as_completed = as_completed
        self._preparing: list[Slot] = []
        self._ahead: set[Slot] = set()  # claimed work with no outcome yet, here or at the batcher
        self._bytes = 0

    def has_space(self) -> bool:
        return len(self._ahead) < LOOK_AHEAD and self._bytes < LOOK_AHEAD_BYTES

    def room(self, batch: int) -> int:
        """Return how many slots to claim now, so that a batch or two are always in flight."""
        # Jobs start in order, so those still in flight are nearly all at the end.
        if len(self._preparing) >= batch and not self._preparing[-batch // 2].is_prepared():
            return 0
        self._preparing = [slot for slot in self._preparing if not slot.is_prepared()]
        return batch if len(self._preparing) < batch else 0

    def enter(self, slot: Slot) -> None:
        self.slots.append(slot)
        if slot.line is None:
            self._ahead.add(slot)
            self._bytes += slot.size
            self._preparing.append(slot)

    def next_prepared(self) -> Slot | None:
        """Bring the slot that is next in commit order to the front, if it is prepared."""
        for index, slot in enumerate(self.slots):
            if slot.is_unplaced:
                break
            if slot.is_prepared() and (slot.is_queued or slot.line or not index):
                del self.slots[index]
                self.slots.appendleft(slot)
                return slot
            if not (self._as_completed and slot.future and slot.future.running()):
                break
        return None

    def forget(self, slots: Iterable[Slot]) -> None:
        """These have an outcome, or are back in the queue."""
        for slot in self._ahead.intersection(slots):
            self._ahead.remove(slot)
            self._bytes -= slot.size

    def withdraw(self, slots: list[Slot]) -> None:
        leaving = set(slots)
        self.slots = deque(slot for slot in self.slots if slot not in leaving)
        self._preparing = [slot for slot in self._preparing if slot not in leaving]
        self.forget(slots)
