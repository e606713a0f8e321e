"""What a worker keeps from job to job, or each member would cost a pass over its container."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from openkbd.prepare.containers.limits import MAX_DEPTH

T = TypeVar("T")

_MOST = 256  # each may hold a file open


class Cache(Generic[T]):
    """It grows only if an order, such as `cost`, goes back and forth between containers."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, T] = OrderedDict()
        self._dropped: set[int] = set()
        self._room = MAX_DEPTH

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._room = min(_MOST, self._room + (hash(key) in self._dropped))
            self._kept[key] = make()
        self._kept.move_to_end(key)
        if len(self._kept) > self._room:
            self._dropped.add(hash(self._kept.popitem(last=False)[0]))
        return self._kept[key]
