"""Finding a picture by its name, anywhere in an added folder or in a container.

A process lists a folder when a document first needs that, and keeps the list until it is told that
pictures may have changed. The owner asks the same question as a worker, to see if the answer holds.
"""

import bisect
import contextlib
import functools
import itertools
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator

from openkbd.kb.inputs import SEARCH, is_below
from openkbd.kb.layout import Layout, image_type, is_output_folder
from openkbd.kb.records import Stamp
from openkbd.links.documents import MOST_HOLDERS, Holder, file_handle, find_document, place
from openkbd.prepare.ignore import IgnoreFiles, Rules

IsIgnored = Callable[[bytes], bool]

_KEPT = 8


class PictureIndex:
    def __init__(self, top: bytes, list_paths: Callable[[], Iterable[bytes]]) -> None:
        self.made_ns = time.monotonic_ns()
        self._top = top
        self._holders: dict[str, list[Holder]] = {}
        for path in filter(is_picture, list_paths()):
            with contextlib.suppress(UnicodeDecodeError):  # an input is stored as text
                path[len(top) :].decode()
                holder = Holder(*place(path), os.fsdecode(path))
                self._holders.setdefault(file_handle(holder.file), []).append(holder)
        for holders in self._holders.values():
            holders.sort()

    def find(self, wanted: str, document: bytes, is_ignored: IsIgnored) -> bytes | None:
        """Follow a searched input as a link to a document is followed."""

        def may_show(holder: Holder) -> bool:
            real = os.path.realpath(path := os.fsencode(holder.name))
            is_there = real == path or os.path.isfile(real)
            return is_there and is_below(real, self._top) and not any(map(is_ignored, {path, real}))

        def holders(handle: str, folder: str, is_recursive: bool) -> list[Holder]:
            known, last = self._holders.get(handle, []), folder + "\U0010ffff" * is_recursive
            start = bisect.bisect_left(known, folder, key=lambda holder: holder.folder)
            end = bisect.bisect_right(known, last, key=lambda holder: holder.folder)
            within = map(known.__getitem__, range(start, end))
            return list(itertools.islice(filter(may_show, within), MOST_HOLDERS))

        kind, _, name = (reference := wanted.removeprefix(SEARCH)).partition(":")
        found = find_document(reference, document, holders)[0]
        if found is None and kind == "path" and "/" not in name:
            # Obsidian writes a bare name only if no other file has it. Any other is a guess.
            file = place(name.encode())[1]
            namesakes = [h.name for h in holders(file_handle(file), "", True) if h.file == file]
            found = namesakes[0] if len(namesakes) == 1 else None
        return None if found is None else os.fsencode(found)


_indexes: OrderedDict[Hashable, PictureIndex] = OrderedDict()


def is_picture(path: bytes) -> bool:
    return image_type(path[-8:].decode("latin-1")) is not None


def search_folder(
    base: bytes, root: bytes, since_ns: int, wanted: str, document: bytes, hides: IsIgnored
) -> bytes | None:
    """Use a list that was made after this time of the monotonic clock."""

    def find(since_ns: int) -> bytes | None:
        index = _kept((base, root), root, functools.partial(_walk, base, root), since_ns)
        return index.find(wanted, document, hides)

    found = find(since_ns)
    # It may have moved a moment ago, with the event still to come.
    return find(time.monotonic_ns()) if found and not os.path.lexists(found) else found


def container_index(top: bytes, stamp: Stamp | None, names: Iterable[bytes]) -> PictureIndex:
    def paths() -> Iterator[bytes]:
        for name in filter(is_picture, names):
            if not any(Rules().ignores(part, part, is_folder=True) for part in name.split(b"/")):
                yield top + b"/" + name

    return _kept((top, stamp), top, paths, 0)


def _kept(
    key: Hashable, top: bytes, list_paths: Callable[[], Iterable[bytes]], since_ns: int
) -> PictureIndex:
    index = _indexes.pop(key, None)
    if index is None or index.made_ns < since_ns:
        index = PictureIndex(top, list_paths)
    _indexes[key] = index
    if len(_indexes) > _KEPT:
        _indexes.popitem(last=False)
    return index


def _walk(base: bytes, root: bytes) -> Iterator[bytes]:
    """It enters the folders that a scan for documents does, so never a wiki."""
    ignore_files = IgnoreFiles(base, lambda folder: folder == root)
    output, pending = Layout(os.fsdecode(base)).output_prefixes(), [root]
    while pending:
        with contextlib.suppress(OSError):
            if (rules := ignore_files.rules_in(folder := pending.pop())) is None:
                continue
            with os.scandir(folder) as entries:
                for entry in entries:
                    path, is_folder = entry.path, entry.is_dir(follow_symlinks=False)
                    is_wanted = is_folder or is_picture(path)
                    if not is_wanted or rules.ignores(path, entry.name, is_folder=is_folder):
                        continue
                    if not is_folder:
                        yield path
                    elif not (path + b"/" in output or is_output_folder(path)):
                        pending.append(path)
