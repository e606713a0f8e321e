"""Files that have gone: telling a deletion from a move, a save or a vanished volume."""

import time

# An editor's save, and a move between folders, make a file vanish for a moment.
QUIET_SECONDS = 1.0
# A large deletion takes a while, and must be judged as a whole.
LONGEST_WAIT_SECONDS = 10.0

# Too many to be taken at their word: all of a folder's documents, or most of a larger one's.
FEWEST_FOR_ALL = 3
FEWEST_FOR_MOST = 10
# Files that go this soon after such a loss are taken for part of it.
STRAGGLER_SECONDS = 30.0


def is_mass_disappearance(gone: int, documents: int) -> bool:
    return (gone >= FEWEST_FOR_ALL and gone >= documents) or (
        gone >= FEWEST_FOR_MOST and 2 * gone > documents
    )


class Departures:
    """Documents whose files were not found, with their sizes, by key."""

    def __init__(self, settle: float) -> None:
        self._quiet = max(QUIET_SECONDS, settle)
        self._files: dict[bytes, int | None] = {}
        self._deadline = self.next_due = float("inf")

    def saw(self, path: bytes, size: int | None) -> None:
        if path not in self._files:
            now = time.monotonic()
            self._files[path] = size
            self._deadline = min(self._deadline, now + self._quiet + LONGEST_WAIT_SECONDS)
            self.next_due = min(self._deadline, now + self._quiet)

    def take(self, arriving_sizes: set[int]) -> list[bytes]:
        """Hold back any file that one on its way in may turn out to be."""
        files, self._files = self._files, {}
        self._deadline = self.next_due = float("inf")
        for path, size in files.items():
            if size in arriving_sizes:
                self.saw(path, size)
        return [path for path in files if path not in self._files]
