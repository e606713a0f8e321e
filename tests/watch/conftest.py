import pytest

from tests.harness import SlowFile
from tests.watch.daemons import Namespace


@pytest.fixture
def namespace(processes):
    return Namespace(processes)


@pytest.fixture
def slow(kb, tmp_path):
    return SlowFile(kb.raw / "slow.pdf", tmp_path / "tools")
