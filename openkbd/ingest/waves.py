"""A run takes its slots in waves, since a container's members are known only once it is read.

Archives go first, so that their members take their place in the order, as a folder's files would.
Attachments follow the documents that they came in. Members that have gone come last, since they may
turn out to have moved.
"""

from collections.abc import Iterable, Iterator

from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import INSIDE


class Waves:
    """The slots that a run holds back. Those that need work are queued in the journal already."""

    def __init__(self) -> None:
        self._held: list[Slot] = []
        self._opening: set[Slot] = set()  # archives that are at work, and keep a place in `_held`
        self._found: dict[bytes, list[Slot]] = {}  # by container

    def __iter__(self) -> Iterator[Slot]:
        found = dict(self._found)
        for slot in self._held:
            yield from found.pop(slot.path, ()) if slot in self._opening else (slot,)
        for members in found.values():
            yield from members

    def __bool__(self) -> bool:
        return bool(self._held or self._found)

    def add_members(self, container: bytes, members: list[Slot]) -> None:
        if members:
            self._found.setdefault(container, []).extend(members)

    def take_all(self) -> list[Slot]:
        slots = list(self)
        self._held, self._opening, self._found = [], set(), {}
        return slots

    def release(self, slots: list[Slot], *, is_busy: bool = False) -> list[Slot]:
        """Return those whose turn it is, and hold the others."""
        if archives := unopened(slots):
            self._held, self._opening = slots, set(archives)
            return archives
        if is_busy or any(slot.is_queued for slot in slots):
            self._held = list(filter(_is_departure, slots))
            return [slot for slot in slots if not _is_departure(slot)] if self._held else slots
        return slots


def unopened(slots: Iterable[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.is_queued and slot.is_archive]


def _is_departure(slot: Slot) -> bool:
    return slot.action is Action.MARK_MISSING and INSIDE in slot.path
