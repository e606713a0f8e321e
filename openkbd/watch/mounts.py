"""The volumes that a folder's documents lie on, so that an unmounting is not taken for deletion."""

import os
from collections.abc import Iterable


class Mounts:
    """Mount points above, at or below one folder. All paths are absolute."""

    def __init__(self, remembered: Iterable[bytes]) -> None:
        self.points = set(remembered)
        self._checked: set[bytes] = set()

    def devices(self) -> dict[bytes, int | None]:
        """Return a value that changes when a volume comes or goes."""
        return {point: _device(point) for point in self.points}

    def unmounted(self) -> tuple[bytes, ...]:
        """Return the prefixes of the paths that are out of reach."""
        return tuple(point + b"/" for point in self.points if not _is_mount(point))

    def look_above(self, folders: Iterable[bytes]) -> None:
        for folder in folders:
            while folder != b"/" and folder not in self._checked:
                self._checked.add(folder)
                if _is_mount(folder):
                    self.points.add(folder)
                folder = os.path.dirname(folder)

    def review(self, absent: list[bytes]) -> None:
        """Forget the volumes that have gone, unless they took one of the `absent` files along."""
        self._checked.clear()
        for prefix in self.unmounted():
            if not any(path.startswith(prefix) for path in absent):
                self.points.discard(prefix[:-1])


def _is_mount(folder: bytes) -> bool:
    """The standard library's resolves the whole path, which in deep folders takes seconds."""
    return _device(folder) not in (None, _device(os.path.dirname(folder)))


def _device(path: bytes) -> int | None:
    try:
        return os.stat(path).st_dev
    except OSError:
        return None
