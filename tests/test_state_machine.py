"""Whatever people, their tools and crashes do, nothing is lost and the wiki is a fresh build's.

For a longer search: STATE_MACHINE_HISTORIES=10000 scripts/test THIS_FILE
For one history: STATE_MACHINE_SEED=1234 STATE_MACHINE_HISTORIES=1 scripts/test THIS_FILE
"""

import os
import shutil

import pytest

from tests import forked
from tests.history import TEXTS, History

HISTORIES = int(os.environ.get("STATE_MACHINE_HISTORIES", "24"))
FIRST_SEED = int(os.environ.get("STATE_MACHINE_SEED", "1"))
STEPS = 6


@pytest.fixture(scope="module", autouse=True)
def _warm_up():
    forked.preload(TEXTS)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + HISTORIES))
def test_any_history(seed, tmp_path):
    history = History(seed, tmp_path.resolve())
    try:
        history.run(STEPS)
    except AssertionError as failure:
        failure.add_note("\n".join(history.steps))
        raise
    assert history.seen["wikis compared"]
    shutil.rmtree(tmp_path)
