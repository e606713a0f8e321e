"""On Linux, with `mock/sitecustomize.py` standing in for a Mac."""

import os
import sys
import time
from pathlib import Path

import pytest

from openkbd.watch.settle import OPEN_SECONDS
from tests.harness import note, outcomes, write, write_notes
from tests.watch.daemons import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a Mac needs no stand-in")


@pytest.fixture
def mac(docs, tmp_path):
    path = [str(Path(__file__).with_name("mock")), os.environ.get("PYTHONPATH")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "MOCK_VOLUME": str(docs),
        "MOCK_FLUSHES": str(tmp_path / "flushes"),
    }


def test_the_daemon_takes_a_save_in_place_and_a_change_of_case(kb, docs, mac):
    write(docs, {"sea/notes.md": note(0)})
    daemon = kb.watch(docs / "SEA", env=mac)
    wait_until(daemon, "notes.md", "added")
    started = time.monotonic()
    write(docs, {"sea/notes.md": note(1)})
    wait_until(daemon, "notes.md", "updated")
    assert time.monotonic() - started < OPEN_SECONDS
    (docs / "sea/notes.md").rename(docs / "sea/Notes.md")
    wait_until(daemon, "Notes.md", "moved")
    daemon.stop()
    assert kb.states() == {"Notes.md": "committed"}


def test_a_folder_is_the_same_however_it_is_typed_or_renamed(kb, docs, mac):
    kb.run("add", write(docs, {"sea/notes.md": note(0)}))
    (docs / "sea").rename(docs / "Sea")
    report = kb.json("add", docs / "SEA/NOTES.md", env=mac)
    assert [(d["path"], d["outcome"]) for d in report["documents"]] == [
        (str(docs / "Sea/notes.md"), "moved")
    ]


def test_the_memory_limit_holds_and_a_barrier_empties_the_drives_cache_once(kb, docs, mac):
    kb.configure("memory_limit_mb = 150\n")
    write(write_notes(docs, 30), {"z.json": "[" + "[]," * 4_000_000 + "[]]"})
    report = kb.json("add", docs, "--jobs", 1, env=mac, expect=1)
    assert list(outcomes(report).values()) == ["added"] * 30 + ["failed"]
    assert "memory_limit_mb" in report["documents"][-1]["reason"]
    flushes = Path(mac["MOCK_FLUSHES"]).read_text().split()
    assert flushes.count("full") < flushes.count("plain") / 2
    assert flushes[-1] == "full"
