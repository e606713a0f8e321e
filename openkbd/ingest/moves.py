"""Moves that show only in a scan as a whole: files that trade places, and moved folders.

A file that simply went from one free path to another is matched when it is committed.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from os.path import basename, dirname, join

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commit.slots import Action, Move, Slot
from openkbd.kb.layout import Layout
from openkbd.kb.names import path_order
from openkbd.kb.records import Stamp
from openkbd.scan.files import content_of, current_stamp, documents_below, has_folder, is_gone
from openkbd.scan.members import split
from openkbd.stop import Stop


def match_moves(
    layout: Layout, catalog: Catalog, slots: list[Slot], stop: Stop
) -> tuple[list[Move], list[Slot]]:
    """Return the moves to make first, and the slots that are left then."""
    files = {s.path: s.stamp for s in slots if s.may_cost and s.stamp and not s.download}
    if not (files and catalog.documents.has_published()):
        return [], slots
    scan = _Scan(layout, catalog, files, stop)
    moves = scan.displacements()
    edited, lost = scan.moved_folders(moves)
    done = {move.path for move in moves}
    known = {slot.path for slot in slots}
    left = [s for s in slots if s.path not in done or s.redo or s.handling.rank]
    left += (Slot(path, Action.MARK_MISSING) for path in lost if path not in known)
    return moves + edited, left


def relinked(layout: Layout, catalog: Catalog, old: bytes, new: bytes) -> list[Slot]:
    """Return what follows when a link that led to the folder `old` leads to `new`."""
    moves, left = [], []
    for document in documents_below(layout, catalog, old):
        if layout.absolute(document.path).startswith(join(new, b"")):
            continue
        path = layout.key(new + layout.absolute(document.path).removeprefix(old))
        there = catalog.documents.get(path)
        file = split(layout, path)[0]  # a member is looked for once its container has been listed
        if (
            document.published
            and not (there and there.name)
            and current_stamp(layout, catalog, file)
        ):
            moves.append(Move(document.path, path, document.published, None))
        elif document.state not in ("missing", "removed"):
            left.append(Slot(document.path, Action.LEAVE))
    return [Slot(new, Action.MOVE, moves=tuple(moves))] * bool(moves) + left


def _is_new(document: Document | None) -> bool:
    """A member is queued before it can be matched."""
    return document is None or document.settled is None


class _Scan:
    """Only a file that has the size of another's published version is ever read."""

    def __init__(
        self, layout: Layout, catalog: Catalog, files: dict[bytes, Stamp], stop: Stop
    ) -> None:
        self._layout = layout
        self._catalog = catalog
        self._files = files
        self._stop = stop
        self._content = functools.cache(self._read)
        self._changed: dict[bytes, Document] = {}  # published, and their files may have changed
        self._renamed: dict[bytes, bytes] = {}  # to where, by the stamps of files that are gone
        pending = list(files)
        while pending:
            stop.check()
            pending += self._look_up(pending.pop())

    def displacements(self) -> list[Move]:
        """Return the moves out of a path that holds another file now, and those into it."""
        sizes: dict[int | None, set[bytes]] = defaultdict(set)
        for document in self._changed.values():
            sizes[document.size].add(document.path)
        suspects = set()
        for path, stamp in self._files.items():
            if len(owners := sizes.get(stamp[0], ())) > (path in owners):
                suspects.add(path)
        if suspects:
            used = {self._files[path][0] for path in suspects}
            suspects.update(d.path for d in self._changed.values() if d.size in used)
        found: dict[bytes, tuple[bool, Move]] = {}  # by origin
        for path in sorted(suspects, key=path_order):
            if candidate := self._match(path):
                is_sure, move = candidate
                if move.origin not in found or is_sure > found[move.origin][0]:
                    found[move.origin] = candidate
        # Copying a file and then editing it is no move. It is one if another document moved in.
        moves = [move for is_sure, move in found.values() if is_sure]
        for move in moves:
            if (displaced := found.get(move.path)) and not displaced[0]:
                moves.append(found.pop(move.path)[1])
        return moves

    def moved_folders(self, moves: list[Move]) -> tuple[list[Move], list[bytes]]:
        """Of the documents in a folder that moved, return those edited since, and those lost."""
        edited, lost = [], []
        taken = {path for move in moves for path in (move.origin, move.path)}
        taken.update(self._renamed, self._renamed.values())
        for old, new in sorted(set(self._folder_moves())):
            documents = list(documents_below(self._layout, self._catalog, old))
            # One that was missing before the others went was deleted, not moved.
            states = {"committed", *(d.settled for d in documents if d.path in self._renamed)}
            for document in documents:
                if document.path in taken:
                    continue
                taken.add(document.path)
                path = self._layout.key(
                    new + self._layout.absolute(document.path).removeprefix(old)
                )
                is_free = document.settled in states and path not in taken
                if document.published and is_free and self._is_new_version(path):
                    edited.append(Move(document.path, path, document.published, None))
                    taken.add(path)
                elif document.state not in ("missing", "removed"):
                    lost.append(document.path)
        return edited, lost

    def _look_up(self, path: bytes) -> Iterator[bytes]:
        """Yield the files outside the scan that this one may have been renamed from."""
        stamp, own = self._files[path], self._catalog.documents.get(path)
        if own and own.name and own.hash == own.published and own.stamp != stamp:
            self._changed[path] = own
        for other in self._catalog.documents.stamped_like(stamp):
            if other.path in self._files:
                continue
            if (current := current_stamp(self._layout, self._catalog, other.path)) is None:
                is_namesake = basename(other.path) == basename(path)
                if _is_new(own) and (is_namesake or other.path not in self._renamed):
                    self._renamed[other.path] = path
            elif current != other.stamp:
                self._files[other.path] = current
                yield other.path

    def _match(self, path: bytes) -> tuple[bool, Move] | None:
        """Return a move to this path, and whether it surely is one."""
        if (found := self._content(path)) is None:
            return None
        content, stamp = found
        origin, own = self._catalog.documents.publisher(content), self._catalog.documents.get(path)
        if origin is None or (own and content in (own.hash, own.published)):
            return None
        move = Move(origin.path, path, content, stamp)
        if is_gone(self._layout, self._catalog, origin.path):
            return True, move
        there = self._content(origin.path) if origin.path in self._changed else None
        # Renaming keeps a file's time.
        return (origin.modified == stamp[1], move) if there and there[0] != content else None

    def _folder_moves(self) -> Iterator[tuple[bytes, bytes]]:
        absolute = self._layout.absolute
        is_there = functools.partial(has_folder, self._layout, self._catalog)
        pairs = {
            (dirname(absolute(origin)), dirname(absolute(path)))
            for origin, path in self._renamed.items()
            if basename(origin) == basename(path)
        }
        for old, new in pairs:
            while basename(old) == basename(new) and not is_there(dirname(old)):
                old, new = dirname(old), dirname(new)
            if not is_there(old):
                yield old, new

    def _is_new_version(self, path: bytes) -> bool:
        if path not in self._files or not _is_new(self._catalog.documents.get(path)):
            return False
        found = self._content(path)
        return found is not None and self._catalog.documents.publisher(found[0]) is None

    def _read(self, path: bytes) -> tuple[bytes, Stamp] | None:
        self._stop.check()
        return content_of(self._layout, self._catalog, path)
