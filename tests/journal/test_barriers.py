"""The sweep has teeth: leave out any one barrier, and it finds a crash that breaks a promise."""

import ast
import inspect
import sys

import pytest

from journal import JournalDamaged, UnknownPosition, disk, placement, store, transaction, writer
from openkbd.errors import UsageError
from openkbd.kb import create
from openkbd.owner import purge
from openkbd.repair import archive, restore
from tests.journal import upkeep
from tests.journal.scenario import SCENARIOS
from tests.journal.sweep import Sweep, sweep_creation

BROKEN_PROMISE = (AssertionError, JournalDamaged, UnknownPosition, UsageError)
PLUMBING = ("barrier", "transaction")  # these only pass another function's barrier on


def barriers():
    """Find every barrier in the source, so that a new one is put to the test too."""
    for module in (disk, placement, store, transaction, writer, create, archive, restore, purge):
        functions = ast.walk(ast.parse(inspect.getsource(module)))
        for function in functions:
            if isinstance(function, ast.FunctionDef) and function.name not in PLUMBING:
                for call in ast.walk(function):
                    called = ast.unparse(call.func) if isinstance(call, ast.Call) else ""
                    name = called.rpartition(".")[2]
                    if name in ("barrier", "flush") and called != "ledger.flush":
                        label = f"{module.__name__}.{function.name}-{name}"
                        yield pytest.param(module.__file__, function.name, call.lineno, id=label)


def is_within(file, line):
    frame = sys._getframe()
    while frame and (frame.f_code.co_filename, frame.f_lineno) != (file, line):
        frame = frame.f_back
    return frame is not None


def sweep_transactions(*, skips_flush):
    for scenario in SCENARIOS.values():
        sweep = Sweep(scenario, skips_flush=skips_flush)
        sweep.transaction()
        sweep.recover_all(crashing=True)
        sweep.recover_all()


SWEEPS = {
    create.__file__: sweep_creation,
    archive.__file__: upkeep.sweep_backup,
    restore.__file__: upkeep.sweep_restore,
    purge.__file__: upkeep.sweep_purge,
    "start_over": upkeep.sweep_compaction,
    "_delete": upkeep.sweep_compaction,
}


@pytest.mark.parametrize(("file", "function", "line"), list(barriers()))
def test_the_sweep_fails_without(file, function, line):
    sweep = SWEEPS.get(file) or SWEEPS.get(function, sweep_transactions)
    with pytest.raises(BROKEN_PROMISE):
        sweep(skips_flush=lambda path: is_within(file, line))
