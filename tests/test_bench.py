"""scripts/bench at tiny sizes, so that no part of it breaks unseen."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.harness import OPENKBD, write

BENCH = Path(__file__).resolve().parent.parent / "scripts/bench"
# What each part prints near its end. The longest come first.
ENDINGS = {
    "order": r"\| collect-all \| [\d.]+ s .*\n\nStreaming's first commit comes \d",
    "scale": r"ms of the longest step: \d(?s:.*)recovery, [\d.]+ s \(slowest",
    "model": r"openkbd: 20 documents in .* [1-9]\d* shared pages, [1-9]\d* calls",
    "soak": r"the wiki equals a fresh build",
    "cluster": r"the cluster: \d",
    "formats": r"\| book.pdf \| [\d.]+ s, \d+ MB \|\n.*refused.*\n.*refused",
    "containers": r"expansion.zip, seconds to refuse: \d",
    "conversion": r"docx, eml, epub(?s:.*)1 job, \d",
    "against": r"3 generated notes, times as fast: \d",
    "links": r"one more against the first: \d",
    "idle": r"MiB resident: [1-9]",
    "latency": r"a worker is up, median seconds",
}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")


def test_a_file_that_fails_ends_the_benchmark(processes, tmp_path):
    folder = write(tmp_path / "real", {"a.md": "Tides turn.", "b.pdf": "%PDF-1.4 cut short"})
    command = [sys.executable, BENCH, "conversion", "--quick", "--documents", folder]
    env = processes.env | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, "the PDF is damaged" in done.stderr) == (1, True)


def test_a_quick_run_measures_every_part(processes, tmp_path):
    def run(part):
        flags = ("--quick", "--against", OPENKBD, "--plot", tmp_path / "scale.svg")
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
    assert "30 documents" in "".join(ElementTree.parse(tmp_path / "scale.svg").getroot().itertext())
    assert not list(scratch.iterdir())
