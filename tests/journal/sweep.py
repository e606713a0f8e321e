"""Crashing at every step, recovering, and crashing at every step of that."""

import contextlib
import errno
import itertools
from collections import Counter

from journal import DirtyRollback, LogFailed, Recovery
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


class Crashes:
    """Collects every distinct disk that a kill or a power cut could leave."""

    def __init__(self, skips_flush=None):
        self._skips_flush = skips_flush
        self._seen = set()
        self.found = []
        self.counts = Counter()

    @contextlib.contextmanager
    def during(self, disk, promise, *, kills=True, fail=None):
        """`promise` is whatever had been acknowledged when the block began."""

        def watch(call, path):
            if kills and call not in LOOKS:
                self.kill(disk, promise)
            # Between flushes the possible losses only grow, so the last instant covers them all.
            if call.startswith("flush"):
                self.cut(disk, promise)
            if fail:
                fail(call, path)
            return call.startswith("flush") and self._skips_flush and self._skips_flush(path)

        disk.watch = watch
        try:
            yield
        finally:
            disk.watch = None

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
    """Fails the nth call, and with `lasting` every later call that needs space."""

    def __init__(self, nth, *, lasting=False):
        self._left = nth
        self._lasting = lasting
        self.hit = None

    def __call__(self, call, path):
        self._left -= 1
        if self._left == -1:
            self.hit = call
            raise error(errno.ENOSPC if self._lasting else errno.EIO, path)
        if self._left < 0 and self._lasting and call in ("create", "write", "append", "mkdir"):
            raise error(errno.ENOSPC, path)


class Sweep:
    """A promise is True (committed), False (refused) or None, and the torn tails reported."""

    def __init__(self, scenario, *, skips_flush=None, **abilities):
        self.scenario = scenario
        self.crashes = Crashes(skips_flush)
        store = scenario.start(**abilities)
        self._disk, self._checkpoint = store.disk, store.position
        self._expected = {False: with_folders(scenario.before), True: with_folders(scenario.after)}

    def transaction(self, fault=None):
        """Run it, collecting crashes from the start or, if there is a fault, from that on."""
        disk = self._disk.killed()
        store = self.scenario.store(disk)
        store.recover(self._checkpoint)
        outcome = None
        with self.crashes.during(disk, (None, ()), fail=fault):
            try:
                self.scenario.commit(store)
                outcome = True
            except OSError:
                outcome = False
            except (LogFailed, DirtyRollback):
                pass
        if fault and fault.hit == "rmdir":  # an empty folder may stay: see the next line's caller
            self.crashes.take()
            assert files_in(disk.image()) == self.scenario.after
            return
        if outcome is not None:
            assert tree(disk.image()) == self._expected[outcome]
            assert not below(STAGING, disk.image()) or fault.hit == "unlink"
        self.crashes.kill(disk, (outcome, ()))
        self.crashes.cut(disk, (outcome, ()))

    def failing_transactions(self, *, lasting):
        for nth in itertools.count():
            self.transaction(fault := Fault(nth, lasting=lasting))
            yield
            if not fault.hit:
                return

    def recover_all(self, *, crashing, kills=True):
        """Recover each disk found so far both ways, and with `crashing` collect new ones."""
        for disk, promise in self.crashes.take():
            if self._recover(disk.killed(), promise, crashing, kills, prefer_rollback=False):
                self._recover(disk, promise, crashing, kills, prefer_rollback=True)

    def _recover(self, disk, promise, crashing, kills, *, prefer_rollback):
        """Check one recovery. Return whether it found an open transaction."""
        store = self.scenario.store(disk)
        acknowledged, tails = promise
        disk.watch = _only_looks
        plan = store.recover(self._checkpoint, prefer_rollback=prefer_rollback, dry_run=True)
        disk.watch = None
        before = disk.image()
        watching = self.crashes.during(disk, promise, kills=kills)
        with watching if crashing else contextlib.nullcontext():
            done = store.recover(self._checkpoint, prefer_rollback=prefer_rollback)

        image, history = disk.image(), History.read(store)
        assert tree(image) == self._expected[history.committed]
        assert acknowledged in (None, history.committed)
        assert not below(STAGING, image)
        assert (plan.replayed, plan.rolled_back) == (done.replayed, done.rolled_back)
        if done.interrupted:
            assert done.replayed == history.committed == (not prefer_rollback)
        rescued = below(RESCUED, image)
        assert all("torn-tail" in path for path in rescued)
        assert set(tails) <= set(rescued.values())
        if done.torn_bytes:
            last = before[max(path for path in below(JOURNAL, before) if path.endswith(".log"))]
            tails = (*tails, last[-done.torn_bytes :])
            assert [rescued[path] for path in done.rescued] == [tails[-1]]
        if crashing:
            self.crashes.cut(disk, (history.committed, tails))
            self._check_that_it_can_go_on(disk.killed(), store.position)
        assert self.scenario.store(disk).recover(store.position) == Recovery()
        assert disk.image() == image
        return bool(done.interrupted)

    def _check_that_it_can_go_on(self, disk, checkpoint):
        store = self.scenario.store(disk)
        store.recover(checkpoint)
        store.append([LATER])
        worst = SimulatedDisk(next(disk.power_cuts()))
        assert History.read(self.scenario.store(worst)).notes[-1] == LATER


def _only_looks(call, path):
    assert call in LOOKS, f"a dry run called {call} on {path}"
