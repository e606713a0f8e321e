"""A disk in memory that promises no more than a journaling file system does.

Names and bytes become durable separately. A change of names is atomic, and is sure to last only
once every folder that it touches has been flushed, and those folders' own names are durable.
Until then a power cut may lose it, whatever came later, unless that used the same name.
"""

import copy
import errno
import itertools
import os
from typing import NamedTuple

FOLDER = 0  # files are numbered from 1


class Renaming(NamedTuple):
    names: dict  # path: a file's number, FOLDER, or None for gone
    unflushed: frozenset  # folders
    needs: frozenset  # the earlier renamings that cannot be lost if this one is not
    folders: frozenset  # those among them that made its folders


class Write(NamedTuple):
    offset: int
    data: bytes | None  # None: truncate

    def onto(self, content):
        head = content[: self.offset].ljust(self.offset, b"\0")
        if self.data is None:
            return head
        return head + self.data + content[self.offset + len(self.data) :]

    def remains(self, content):
        """Return what a power cut may leave: all, nothing, either half, or just the new length."""
        if self.data is None:
            return [content, self.onto(content)]
        half = len(self.data) // 2
        return [
            content,
            self.onto(content),
            Write(self.offset, self.data[:half]).onto(content),
            Write(self.offset + half, self.data[half:]).onto(content),
            content.ljust(self.offset + len(self.data), b"\0"),
        ]


def error(code, path):
    return OSError(code, os.strerror(code), path)


def parent(path):
    return path.rpartition("/")[0] if path else ".."


class SimulatedDisk:
    """`watch(call, path)` runs before each call. It may raise, or return True to skip a flush."""

    def __init__(self, image=None, *, can_exchange=True, can_flush_everything=True):
        """`image` maps paths to bytes, or to None for folders. Without one, the root is new."""
        self.abilities = {
            "can_exchange": can_exchange,
            "can_flush_everything": can_flush_everything,
        }
        self.watch = None
        self._names, self._cache, self._writes, self._pending = {}, {}, {}, {}
        for number, (path, data) in enumerate((image or {}).items(), 1):
            self._names[path] = FOLDER if data is None else number
            self._cache[number] = data
        self._durable_names, self._durable = dict(self._names), dict(self._cache)
        self._counter = len(self._names)
        if not image:
            self._rename({"": FOLDER})

    # What tests do to it.

    def image(self):
        """Return what a program would see now."""
        return self._image(self._names, self._cache)

    def state(self):
        """Return a value that is equal for disks that will behave alike."""
        names = tuple(sorted(self._names.items()))
        pending = tuple((tuple(r.names.items()), r.unflushed) for r in self._pending.values())
        files = tuple(
            (self._cache[n], self._durable[n], self._writes.get(n)) for _, n in names if n
        )
        if not pending:
            names = tuple(path for path, _ in names)
        return names, pending, files

    def killed(self):
        """Return the disk that the next process would find if this one died now."""
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict):
                setattr(twin, name, dict(value))
        twin.watch = None
        return twin

    def power_cuts(self):
        """Yield every image that a power cut now could leave."""
        choices = [(frozenset(), self._durable_names)]
        for number, renaming in self._pending.items():
            needs = renaming.needs & self._pending.keys()
            choices += [
                (kept | {number}, names | renaming.names)
                for kept, names in choices
                if needs <= kept
            ]
        remains = {}
        for file, writes in self._writes.items():
            remains[file] = [self._durable[file]]
            for write in writes:
                found = (left for content in remains[file] for left in write.remains(content))
                remains[file] = list(dict.fromkeys(found))
        for _, names in choices:
            dirty = [file for file in remains if file in names.values()]
            for contents in itertools.product(*(remains[file] for file in dirty)):
                yield self._image(names, self._durable | dict(zip(dirty, contents, strict=True)))

    def edit(self, path, data, *, in_place=False):
        """Save or (with None) delete a file as a person's editor does: at once, and durably."""
        if parent(path) not in self._names:
            for folder in itertools.accumulate(parent(path).split("/"), "{}/{}".format):
                if folder not in self._names:
                    self._persist({self._rename({folder: FOLDER})})
        if data is None or not in_place or path not in self._names:
            self._persist({self._rename({path: None if data is None else self._new_file()})})
        if data is not None:
            file = self._names[path]
            # If the file is new, the editor's flush makes its creation durable too.
            self._persist({n for n, r in self._pending.items() if r.names == {path: file}})
            self._cache[file] = self._durable[file] = data
            self._writes.pop(file, None)

    # The Disk protocol.

    def read(self, path, offset=0):
        self._step("read", path)
        return self._cache[self._file(path)][offset:] if path in self._names else None

    def size(self, path):
        self._step("size", path)
        file = self._names.get(path)
        return len(self._cache[file]) if file else file

    def names(self, folder):
        self._step("names", folder)
        return sorted(path.rpartition("/")[2] for path in self._below(folder))

    def is_open(self, path):
        return False

    def create(self, path, data, like=None):
        if path in self._names:
            self.truncate(path, 0)
        self._put("create", path, 0, data)

    def write(self, path, offset, data):
        self._file(path)
        self._put("write", path, offset, data)

    def append(self, path, data):
        self._put("append", path, None, data)

    def truncate(self, path, size):
        self._step("truncate", path)
        self._write(path, Write(size, None))

    def move(self, source, target):
        self._step("move", target)
        file = FOLDER if self._names.get(source) == FOLDER else self._file(source)
        self._check_free(target)
        inside = {p: f for p, f in self._names.items() if p.startswith(f"{source}/")}
        moved = {target + path.removeprefix(source): file for path, file in inside.items()}
        number = self._rename({source: None, target: file} | dict.fromkeys(inside) | moved)
        unflushed = frozenset(map(parent, (source, target)))  # a folder takes its entries along
        self._pending[number] = self._pending[number]._replace(unflushed=unflushed)

    def exchange(self, first, second):
        if self.abilities["can_exchange"]:
            self._step("exchange", second)
            self._rename({first: self._file(second), second: self._file(first)})
        return self.abilities["can_exchange"]

    def unlink(self, path):
        self._step("unlink", path)
        self._file(path)
        self._rename({path: None})

    def mkdir(self, folder):
        self._step("mkdir", folder)
        self._check_free(folder)
        self._rename({folder: FOLDER})

    def rmdir(self, folder):
        self._step("rmdir", folder)
        if folder not in self._names or self._below(folder):
            raise error(errno.ENOTEMPTY if folder in self._names else errno.ENOENT, folder)
        self._rename({folder: None})

    def flush(self, path):
        if self._flush_step("flush", path, [self._names.get(path)]):
            return
        if path != ".." and self._names.get(path) != FOLDER:
            self._flush_file(self._file(path))
            return
        for number, renaming in self._pending.items():
            if path in renaming.unflushed:
                self._pending[number] = renaming._replace(unflushed=renaming.unflushed - {path})
        for number, renaming in list(self._pending.items()):
            if not renaming.unflushed and renaming.folders.isdisjoint(self._pending):
                self._persist({number})

    def flush_everything(self):
        able = self.abilities["can_flush_everything"]
        if able and not self._flush_step("flush_everything", "", list(self._writes)):
            self._persist(set(self._pending))
            for file in list(self._writes):
                self._flush_file(file)
        return able

    def _step(self, call, path):
        return self.watch and self.watch(call, path)

    def _flush_step(self, call, path, files):
        try:
            return self._step(call, path)
        except OSError:
            # As on Linux: the pages stay readable, but count as clean and are never written.
            for file in self._writes.keys() & files:
                self._writes[file] = tuple(w for w in self._writes[file] if w.data is None)
            raise

    def _flush_file(self, file):
        for write in self._writes.pop(file, ()):
            self._durable[file] = write.onto(self._durable[file])

    def _put(self, call, path, offset, data):
        failure = None
        try:
            self._step(call, path)
        except OSError as raised:
            failure, data = raised, data[: len(data) // 2]
        if path not in self._names:
            self._check_free(path)
            self._rename({path: self._new_file()})
        end = len(self._cache[self._file(path)])
        self._write(path, Write(end if offset is None else offset, data))
        if failure:
            raise failure

    def _write(self, path, write):
        file = self._file(path)
        self._cache[file] = write.onto(self._cache[file])
        self._writes[file] = (*self._writes.get(file, ()), write)

    def _rename(self, names):
        needs, folders = set(), set()
        for number, earlier in self._pending.items():
            for (before, made), path in itertools.product(earlier.names.items(), names):
                if made == FOLDER and (not before or path.startswith(f"{before}/")):
                    folders.add(number)
                elif path in (before, parent(before)):
                    needs.add(number)
        self._counter += 1
        self._pending[self._counter] = Renaming(
            names, frozenset(map(parent, names)), frozenset(needs | folders), frozenset(folders)
        )
        self._apply(self._names, names)
        return self._counter

    def _persist(self, numbers):
        for number in reversed(self._pending):
            if number in numbers:
                numbers |= self._pending[number].needs
        for number in sorted(numbers & self._pending.keys()):
            self._apply(self._durable_names, self._pending.pop(number).names)

    def _new_file(self):
        self._counter += 1
        self._cache[self._counter] = self._durable[self._counter] = b""
        return self._counter

    def _file(self, path):
        if not self._names.get(path):
            raise error(errno.EISDIR if path in self._names else errno.ENOENT, path)
        return self._names[path]

    def _check_free(self, path):
        if path in self._names or parent(path) not in self._names:
            raise error(errno.EEXIST if path in self._names else errno.ENOENT, path)

    def _below(self, folder):
        return [p for p in self._names if p.startswith(folder) and parent(p) == folder]

    @staticmethod
    def _apply(names, changes):
        for path, file in changes.items():
            if file is None:
                names.pop(path, None)
            else:
                names[path] = file

    @staticmethod
    def _image(names, contents):
        return {path: contents.get(file) for path, file in names.items() if file is not None}
