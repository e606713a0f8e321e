"""scripts/bench at tiny sizes, so that no part of it breaks unseen."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

BENCH = Path(__file__).resolve().parent.parent / "scripts/bench"
# What each part prints near its end. The longest come first.
ENDINGS = {
    "order": r"\| collect-all \| [\d.]+ s .*\n\nStreaming's first commit comes \d",
    "scale": r"recovery, [\d.]+ s to",
    "model": r"openkbd: 20 documents in .* [1-9]\d* shared pages, [1-9]\d* calls",
    "soak": r"the wiki equals a fresh build",
    "cluster": r"the cluster: \d",
    "formats": r"\| book.pdf \| [\d.]+ s, \d+ MB \|\n.*refused.*\n.*refused",
    "containers": r"expansion.zip, seconds to refuse: \d",
    "conversion": r"1 job, \d",
    "links": r"one more against the first: \d",
    "topics": r"ms of the longest step: \d",
    "idle": r"MiB resident: [1-9]",
    "latency": r"a worker is up, median seconds",
}


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")
def test_a_quick_run_measures_every_part(processes, tmp_path):
    def run(part):
        flags = ("--quick", "--plot", tmp_path / "scale.svg")
        command = [sys.executable, BENCH, part, *flags]
        env = processes.env | {"TMPDIR": str(scratch)}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (scratch := tmp_path / "scratch").mkdir()
    with ThreadPoolExecutor(3) as pool:
        outputs = list(pool.map(run, ENDINGS))

    for output, ending in zip(outputs, ENDINGS.values(), strict=True):
        assert re.search(ending, output), output
    assert "10 documents" in "".join(ElementTree.parse(tmp_path / "scale.svg").getroot().itertext())
    assert not list(scratch.iterdir())
