import shutil

import pytest

from openkbd.commands import read
from openkbd.search.index.updater import SMALL_WIKI
from tests import forked
from tests.harness import Base, Processes, write, write_notes
from tests.search.searching import WALRUS, found


@pytest.fixture(scope="package")
def large_original(tmp_path_factory):
    with Processes(folder := tmp_path_factory.mktemp("large")) as processes:
        base = Base(folder / "kb", processes)
        write(base.raw, {"beasts.md": WALRUS})
        base.run("add", write_notes(base.raw, SMALL_WIKI // 2))
    return base


@pytest.fixture
def large(kb, large_original, monkeypatch):
    """A wiki with too many pages to look at each: only the journal tells what has changed."""
    monkeypatch.setattr(read, "ALWAYS_SWEPT", 0)
    shutil.copytree(large_original.root, kb.root)
    return kb


@pytest.fixture
def small(kb):
    forked.preload()
    assert forked.run("--kb-dir", kb.root, "add", write(kb.raw, {"beasts.md": WALRUS}))[0] == 0
    assert found(kb, "walrus")
    return kb
