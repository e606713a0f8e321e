"""A kill and a power cut at every step of a compaction, a backup, a restore and a purge.

Each sweep returns the count of crashes that it checked.
"""

import contextlib
import io
import itertools

from journal import LogFailed, Store, frames
from journal.disk import folders_above
from openkbd.kb import layout
from openkbd.kb.create import create
from openkbd.kb.records import AnyRecord
from openkbd.owner.purge import wipe_cache
from openkbd.repair import archive
from openkbd.repair.restore import unpack
from tests.journal.scenario import HOME, JOURNAL, LATER, Note, below
from tests.journal.simulated import SimulatedDisk
from tests.journal.sweep import Crashes, faults

HISTORY = [Note("secret"), Note("recalled"), Note("true")]
MARK = f"{layout.RESTORING}/verified"
RECALLED, STATE = HISTORY[1:2], HISTORY[2:]


def _troubles():
    yield None
    yield from itertools.chain(faults("one bad call"), faults("full disk"))


def _disk_with(files, **abilities):
    return SimulatedDisk(dict.fromkeys(["", *folders_above(files)]) | files, **abilities)


def _files(image):
    return {path: data for path, data in image.items() if data is not None}


def _store(disk):
    return Store(disk, HOME, Note, segment_size=1)


def _notes(disk):
    entries = _store(disk).reader().entries()
    return [entry.record for entry in entries if isinstance(entry.record, Note)]


def sweep_compaction(*, skips_flush=None):
    """The log is whole before or after. Once recovered, no power cut brings the history back."""
    (store := _store(start := _disk_with({}))).create()
    store.recover()
    for note in HISTORY:
        store.append([note])
    crashes = Crashes(skips_flush)
    for fault in _troubles():
        (store := _store(disk := start.killed())).recover()
        is_done = None
        with crashes.during(disk, lambda: None, fail=fault), contextlib.suppress(LogFailed):
            try:
                store.compact(RECALLED, STATE)
                is_done = True
            except OSError:
                is_done = False
        if is_done:
            _check_that_history_is_gone(disk)
        crashes.after(disk, is_done)
    for is_first_round in (True, False):
        for disk, is_done in crashes.take():
            notes, store = _notes(disk), _store(disk)
            assert notes in {None: (HISTORY, STATE), True: (STATE,), False: (HISTORY,)}[is_done]
            with (
                crashes.during(disk, lambda d=is_done: d) if is_first_round else _as(crashes, disk)
            ):
                store.recover()
            assert _notes(disk) == notes
            if notes == STATE:
                _check_that_history_is_gone(disk)
            store.append([LATER])
            assert all(_notes(SimulatedDisk(left)) == [*notes, LATER] for left in disk.power_cuts())
    return crashes.total


@contextlib.contextmanager
def _as(crashes, disk):
    disk.watch = crashes.skips
    yield
    disk.watch = None


def _check_that_history_is_gone(disk):
    for image in disk.power_cuts():
        assert not any(b"secret" in data for data in _files(image).values())
        assert next(iter(sorted(below(JOURNAL, image).items())))[1] == frames.PLACEHOLDER


def _entries(files):
    return (archive.Entry(p, len(data), 0o600, 0, io.BytesIO(data)) for p, data in files.items())


def _archive(files):
    archive.publish(disk := SimulatedDisk(), "backup", "aside", _entries(files))
    return disk.read("backup")


def sweep_backup(*, skips_flush=None):
    """Its name never holds a part of one, and the backup that it replaces is never lost first."""
    new, crashes = _archive({"page": b"new"}), Crashes(skips_flush)
    olds = (None, _archive({"page": b"old"}))
    for old, can_exchange in itertools.product(olds, (True, False)):
        for fault in _troubles():
            disk = _disk_with({"backup": old} if old else {}, can_exchange=can_exchange)
            is_done = False
            with crashes.during(disk, lambda: False, fail=fault), contextlib.suppress(OSError):
                archive.publish(disk, "backup", "aside", _entries({"page": b"new"}))
                is_done = True
            assert is_done or fault.calls
            crashes.after(disk, is_done)
            for crashed, was_done in crashes.take():
                found = crashed.read("backup")
                if found is None and old and not can_exchange:
                    found = crashed.read("aside/earlier")
                assert found in ((new,) if was_done else (old, new))
    return crashes.total


def sweep_restore(*, skips_flush=None):
    """The folder is whole, or marked as unfinished, or empty. Running it again finishes it."""
    create(Store(source := SimulatedDisk(), layout.STATE, AnyRecord, folders=layout.FOLDERS))
    files = below(layout.JOURNAL, source.image()) | {"wiki/page.md": b"a page"}
    data, crashes = _archive(files), Crashes(skips_flush)

    def restore(disk):
        unpack(disk, io.BytesIO(data), lambda *_: None)

    for fault in _troubles():
        disk, is_done = _disk_with({}), False
        with contextlib.suppress(OSError):
            if fault:  # the crashes of a run that fails are those of the one that does not
                disk.watch = lambda *call, fault=fault: fault(*call) or crashes.skips(*call)
                restore(disk)
            else:
                with crashes.during(disk, lambda: False):
                    restore(disk)
            is_done = True
        disk.watch = None
        (crashes.after if is_done else crashes.kill)(disk, is_done)
    # The next run discards what was unpacked and checked, but never moved.
    marked = {f"{layout.RESTORING}/base/{path}": data for path, data in files.items()}
    with crashes.during(disk := _disk_with(marked | {MARK: b"old"}), lambda: False):
        restore(disk)
    for disk, is_done in crashes.take():
        names = disk.names("")
        assert disk.size(MARK) is None or len(_files(disk.image())) == len(files) + 1
        if is_done or (names and layout.RESTORING not in names):
            assert _files(disk.image()) == files
            assert layout.RESTORING not in names
            continue
        with _as(crashes, disk):
            restore(disk)
        assert all(_files(image) == files for image in disk.power_cuts())
    return crashes.total


def sweep_purge(*, skips_flush=None):
    """Its other steps are transactions and a compaction. This is the one that is neither."""
    replies = {f"{layout.CACHE}/{key[0]}/{key}": b"secret" for key in ("aa", "ab", "ba")}
    crashes = Crashes(skips_flush)
    with crashes.during(disk := _disk_with(replies), lambda: None):
        wipe_cache(disk)
    crashes.after(disk, None)
    for disk, _ in crashes.take():
        with _as(crashes, disk):
            wipe_cache(disk)
        assert not any(map(_files, disk.power_cuts()))
    return crashes.total
