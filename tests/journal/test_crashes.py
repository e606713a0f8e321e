"""Every step of every protocol, under every crash and fault that the simulated disk allows.

Each test has two things go wrong in a row. With SWEEP_DEEP=1 the second recovery crashes too.
"""

import os

import pytest

from journal import DirtyRollback, LogFailed, disk
from tests.journal import upkeep
from tests.journal.scenario import SCENARIOS, WHOLE
from tests.journal.sweep import TROUBLES, Sweep, faults, sweep_creation

DEEP = bool(os.environ.get("SWEEP_DEEP"))


@pytest.fixture(params=[True, False], ids=["exchange", "two renames"])
def can_exchange(request):
    return request.param


@pytest.fixture(params=SCENARIOS)
def sweep(request, can_exchange):
    return Sweep(SCENARIOS[request.param], can_exchange=can_exchange)


def test_creating_a_knowledge_base_can_stop_anywhere_and_be_repeated():
    assert sweep_creation() > 100


@pytest.mark.parametrize(
    "upkeep_sweep",
    [upkeep.sweep_compaction, upkeep.sweep_backup, upkeep.sweep_restore, upkeep.sweep_purge],
)
def test_upkeep_can_stop_anywhere(upkeep_sweep):
    assert upkeep_sweep() > 20


def test_a_crash_in_a_transaction_and_another_in_its_recovery(sweep):
    sweep.transaction()
    sweep.recover_all(crashing=True)
    sweep.recover_all()
    assert sweep.endings.keys() == {True, "replayed", "rolled back", "torn"}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_failed_call_then_a_crash_in_the_rollback(sweep, trouble):
    for fault in faults(trouble):
        sweep.transaction(fault)
    sweep.recover_all(crashing=DEEP)
    sweep.recover_all()
    assert sweep.endings.keys() >= {True, False, LogFailed, "replayed", "rolled back"}
    if trouble == "one bad call":
        assert DirtyRollback not in sweep.endings
    if trouble == "failing renames":
        assert DirtyRollback in sweep.endings


@pytest.mark.parametrize("trouble", TROUBLES if DEEP else ["one bad call"])
def test_a_crash_in_a_transaction_then_a_failed_call_in_recovery(sweep, trouble):
    sweep.transaction()
    sweep.fail_all_recoveries(trouble)
    sweep.recover_all(crashing=DEEP)
    sweep.recover_all()
    assert sweep.endings.keys() >= {"replayed", "rolled back"}


def test_every_kind_of_change_in_one_transaction(can_exchange):
    sweep = Sweep(WHOLE, can_exchange=can_exchange)
    sweep.transaction()
    sweep.recover_all()
    assert sweep.endings.keys() == {True, "replayed", "rolled back", "torn"}


@pytest.mark.parametrize("can_flush_everything", [True, False])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_transaction_so_large_that_the_whole_disk_is_flushed(
    monkeypatch, scenario, can_flush_everything
):
    monkeypatch.setattr(disk, "MOST_SINGLE_FLUSHES", 0)
    sweep = Sweep(SCENARIOS[scenario], can_flush_everything=can_flush_everything)
    for fault in faults("one bad call"):
        sweep.transaction(fault)
    sweep.recover_all(crashing=DEEP)
    sweep.recover_all()
    assert sweep.endings.keys() >= {True, False, "replayed", "rolled back"}
