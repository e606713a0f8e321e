"""Crashing at every step, recovering, and crashing at every step of that."""

import contextlib
import errno
import itertools
from collections import Counter
from typing import NamedTuple

import pytest

from journal import DirtyRollback, LogFailed, Recovery, Store
from openkbd.kb import layout
from openkbd.kb.create import create
from openkbd.kb.records import AnyRecord
from tests.journal.scenario import (
    JOURNAL,
    LATER,
    RESCUED,
    STAGING,
    History,
    below,
    files_in,
    tree,
    with_folders,
)
from tests.journal.simulated import SimulatedDisk, error

LOOKS = {"read", "size", "names"}
NEED_SPACE = {"create", "write", "append", "mkdir"}
RENAMES = {"move", "exchange"}
TROUBLES = {
    "one bad call": (errno.EIO, set()),
    "full disk": (errno.ENOSPC, NEED_SPACE),
    "failing renames": (errno.EIO, RENAMES),  # which makes a rollback dirty
}


class Crashes:
    """Collects every distinct disk that a kill or a power cut could leave."""

    def __init__(self, skips_flush=None):
        self._skips_flush = skips_flush
        self._seen = set()
        self.found = []
        self.counts = Counter()

    @contextlib.contextmanager
    def during(self, disk, promise, *, fail=None):
        """`promise()` returns whatever has been acknowledged so far."""

        def watch(call, path):
            if call not in LOOKS:
                self.kill(disk, promise())
            # Between flushes the possible losses only grow, so the last instant covers them all.
            if call.startswith("flush"):
                self.cut(disk, promise())
            if fail:
                fail(call, path)
            return self.skips(call, path)

        disk.watch = watch
        try:
            yield
        finally:
            disk.watch = None

    def skips(self, call, path):
        return call.startswith("flush") and self._skips_flush and self._skips_flush(path)

    def after(self, disk, promise):
        self.kill(disk, promise)
        self.cut(disk, promise)

    def kill(self, disk, promise):
        if self._is_new("kill", disk.state(), promise):
            self.found.append((disk.killed(), promise))

    def cut(self, disk, promise):
        if self._is_new(None, disk.state(), promise):
            for image in disk.power_cuts():
                if self._is_new("power cut", frozenset(image.items()), promise):
                    self.found.append((SimulatedDisk(image, **disk.abilities), promise))

    def take(self):
        found, self.found = self.found, []
        return found

    def _is_new(self, kind, *key):
        if (kind, key) in self._seen:
            return False
        self._seen.add((kind, key))
        self.counts[kind] += 1
        return True

    @property
    def total(self):
        return self.counts["kill"] + self.counts["power cut"]


class Fault:
    """Fails the nth call, and after it each call that the trouble goes on to affect."""

    def __init__(self, trouble, nth):
        self._code, self._lasts_for = TROUBLES[trouble]
        self._left = nth
        self.calls = []  # those that it failed

    def __call__(self, call, path):
        self._left -= 1
        if self._left == -1 or (self._left < 0 and call in self._lasts_for):
            self.calls.append(call)
            raise error(self._code, path)


def faults(trouble):
    """Yield a fault for each call in turn, until one is never reached."""
    for nth in itertools.count():
        yield (fault := Fault(trouble, nth))
        if not fault.calls:
            return


class Promise(NamedTuple):
    """What the program had told its caller, which no crash may take back."""

    committed: bool | None = None
    torn_tails: tuple = ()
    is_tidy: bool = True  # False once a folder's removal has failed, so an empty one may stay


class Sweep:
    """One scenario, and the crashed disks that wait to be recovered and checked."""

    def __init__(self, scenario, *, skips_flush=None, **abilities):
        self.scenario = scenario
        self.crashes = Crashes(skips_flush)
        self.endings = Counter()  # how transactions ended, and how recoveries did
        store = scenario.start(**abilities)
        self._disk, self._checkpoint = store.disk, store.position

    def transaction(self, fault=None):
        """Run the transaction, collecting a crash at every step."""
        disk = self._disk.killed()
        store = self.scenario.store(disk)
        store.recover(self._checkpoint)
        committed = None
        with self.crashes.during(disk, lambda: _promise(Promise(), fault), fail=fault):
            try:
                self.scenario.commit(store)
                committed = True
            except OSError:
                committed = False
            except (LogFailed, DirtyRollback) as failure:
                self.endings[type(failure)] += 1
                _check_that_it_writes_no_more(store)
        promise = _promise(Promise(committed), fault)
        if committed is not None:
            self.endings[committed] += 1
            self._check_files(disk.image(), committed, promise)
            assert not below(STAGING, disk.image()) or "unlink" in fault.calls
        self.crashes.after(disk, promise)

    def recover_all(self, *, crashing=False):
        """Recover each disk found so far both ways, and with `crashing` collect new ones."""
        for disk, promise in self.crashes.take():
            if self._recover(disk.killed(), promise, crashing, prefer_rollback=False):
                self._recover(disk, promise, crashing, prefer_rollback=True)

    def fail_all_recoveries(self, trouble):
        """Recover each disk found so far with a fault at each call, and collect what is left."""
        for (crashed, promise), rollback in itertools.product(self.crashes.take(), (False, True)):
            for fault in faults(trouble):
                disk = crashed.killed()
                disk.watch, store = fault, self.scenario.store(disk)
                try:
                    done = store.recover(self._checkpoint, prefer_rollback=rollback)
                except (OSError, LogFailed, DirtyRollback):
                    self.crashes.after(disk, _promise(promise, fault))
                    continue
                said = bool(done.replayed) if done.interrupted else promise.committed
                self.crashes.after(disk, _promise(promise._replace(committed=said), fault))

    def _recover(self, disk, promise, crashing, *, prefer_rollback):
        """Check one recovery. Return whether it found an open transaction."""
        store = self.scenario.store(disk)
        disk.watch = _only_looks
        plan = store.recover(self._checkpoint, prefer_rollback=prefer_rollback, dry_run=True)
        disk.watch = None
        before = disk.image()
        with self.crashes.during(disk, lambda: promise) if crashing else contextlib.nullcontext():
            done = store.recover(self._checkpoint, prefer_rollback=prefer_rollback)

        image, history = disk.image(), History.read(store)
        self._check_files(image, history.committed, promise)
        assert promise.committed in (None, history.committed)
        assert not below(STAGING, image)
        assert (plan.replayed, plan.rolled_back) == (done.replayed, done.rolled_back)
        if done.interrupted:
            assert done.replayed == history.committed == (not prefer_rollback)
            self.endings["replayed" if done.replayed else "rolled back"] += 1
        rescued, tails = below(RESCUED, image), promise.torn_tails
        assert all("torn-tail" in path for path in rescued)
        assert set(tails) <= set(rescued.values())
        if done.torn_bytes:
            last = before[max(path for path in below(JOURNAL, before) if path.endswith(".log"))]
            tails = (*tails, last[-done.torn_bytes :])
            assert [rescued[path] for path in done.rescued] == [tails[-1]]
            self.endings["torn"] += 1
        if crashing:
            for left in disk.power_cuts() if done.torn_bytes else ():
                History.read(self.scenario.store(SimulatedDisk(left)))  # the tail stays cut off
            self.crashes.cut(disk, Promise(history.committed, tails, promise.is_tidy))
            self._check_that_it_can_go_on(disk.killed(), store.position)
        assert self.scenario.store(disk).recover(store.position) == Recovery()
        assert disk.image() == image
        return bool(done.interrupted)

    def _check_files(self, image, committed, promise):
        expected = self.scenario.after if committed else self.scenario.before
        assert files_in(image) == expected
        assert tree(image) == with_folders(expected) or not promise.is_tidy

    def _check_that_it_can_go_on(self, disk, checkpoint):
        store = self.scenario.store(disk)
        store.recover(checkpoint)
        disk.watch = self.crashes.skips
        store.append([LATER])
        for image in disk.power_cuts():
            assert History.read(self.scenario.store(SimulatedDisk(image))).notes[-1] == LATER


def _promise(promise, fault):
    return promise._replace(is_tidy=False) if fault and "rmdir" in fault.calls else promise


def _check_that_it_writes_no_more(store):
    store.disk.watch = _only_looks
    with pytest.raises((LogFailed, DirtyRollback)):
        store.append([LATER])


def _only_looks(call, path):
    assert call in LOOKS, f"{call} was called on {path}"


def sweep_creation(*, skips_flush=None):
    """Crash and fail at every step of creating a knowledge base. Return the count of crashes."""
    _create(whole := SimulatedDisk())
    expected = _lasting(whole.image())
    crashes = Crashes(skips_flush)
    for fault in itertools.chain(faults("one bad call"), faults("full disk")):
        disk = SimulatedDisk()
        disk.watch = lambda call, path, fault=fault: fault(call, path) or crashes.skips(call, path)
        with contextlib.suppress(OSError):
            _create(disk)
        crashes.kill(disk, None)
    with crashes.during(disk := SimulatedDisk(), lambda: None):
        _create(disk)
    crashes.kill(disk, None)
    for disk, _ in crashes.take():
        if "" not in disk.image():  # even the root was lost
            disk = SimulatedDisk()
        disk.watch = crashes.skips
        _create(disk)
        for image in disk.power_cuts():
            assert _lasting(image) == expected
    return crashes.total


def _create(disk):
    """Start as every owner does."""
    store = Store(disk, layout.STATE, AnyRecord, folders=layout.FOLDERS)
    if not store.exists():
        create(store)
    store.recover()


def _lasting(image):
    return {path: data for path, data in image.items() if not path.startswith(f"{layout.STAGING}/")}
