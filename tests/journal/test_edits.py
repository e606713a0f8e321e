"""A person saves a file at every step of a transaction, a rollback and a recovery."""

import itertools

import pytest

from tests.journal.scenario import LOG, SCENARIOS, STAGING, History, below, files_in
from tests.journal.sweep import Crashes

MINE = b"what a person wrote"
TARGETS = [
    (name, path)
    for name, scenario in SCENARIOS.items()
    for path in (*scenario.changes, *([LOG] if scenario.addition else []))
]


class Save:
    """Saves just before the nth call."""

    def __init__(self, disk, path, nth, in_place):
        self._disk, self._path, self._left, self._in_place = disk, path, nth, in_place

    @property
    def has_happened(self):
        return self._left < 0

    def __call__(self, call, path):
        self._left -= 1
        if self._left == -1:
            self._disk.edit(self._path, MINE, in_place=self._in_place)


def assert_safe(scenario, disk, path):
    """The person's bytes are in place, or rescued and on record. The rest is whole or absent."""
    image, history = disk.image(), History.read(scenario.store(disk))
    files = files_in(image)
    if MINE not in files.pop(path, b""):
        assert any(MINE in image[copy] for copy in history.ending.rescued)
    expected = scenario.after if history.committed else scenario.before
    assert files == {other: data for other, data in expected.items() if other != path}
    assert not below(STAGING, image)


@pytest.mark.parametrize("in_place", [True, False], ids=["in place", "by rename"])
@pytest.mark.parametrize("can_exchange", [True, False], ids=["exchange", "two renames"])
@pytest.mark.parametrize(("name", "path"), TARGETS)
class TestASave:
    def test_in_a_transaction_outlives_a_crash(self, name, path, can_exchange, in_place):
        scenario, crashes = SCENARIOS[name], Crashes()
        for nth in itertools.count():
            store = scenario.start(can_exchange=can_exchange)
            save = Save(store.disk, path, nth, in_place)
            with crashes.during(store.disk, lambda save=save: save.has_happened, fail=save):
                scenario.commit(store)
            if not save.has_happened:
                break
            assert_safe(scenario, store.disk, path)
            crashes.after(store.disk, True)
        saved = [disk for disk, has_happened in crashes.take() if has_happened]
        assert saved
        for crashed, rollback in itertools.product(saved, (False, True)):
            scenario.store(disk := crashed.killed()).recover(prefer_rollback=rollback)
            assert_safe(scenario, disk, path)

    def test_before_or_in_a_recovery_is_safe(self, name, path, can_exchange, in_place):
        scenario, crashes = SCENARIOS[name], Crashes()
        store = scenario.start(can_exchange=can_exchange)
        with crashes.during(store.disk, lambda: None):
            scenario.commit(store)
        # Journals and empty folders differ in many ways that make no difference here.
        interrupted = {
            frozenset((files_in(disk.image()) | below(STAGING, disk.image())).items()): disk
            for disk, _ in reversed(crashes.take())
            if scenario.store(disk).recover(dry_run=True).interrupted
        }
        assert interrupted
        for crashed, rollback in itertools.product(interrupted.values(), (False, True)):
            for nth in itertools.count():
                disk = crashed.killed()
                disk.watch = save = Save(disk, path, nth, in_place)
                scenario.store(disk).recover(prefer_rollback=rollback)
                disk.watch = None
                if not save.has_happened:
                    break
                assert_safe(scenario, disk, path)
