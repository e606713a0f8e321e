"""The same imports by this tree and by another commit, by turns."""

import io
import shutil
import subprocess
import tarfile
import venv
from functools import partial
from pathlib import Path

from tests.harness import OPENKBD

from .. import ROOT
from .bench import Spread, timed


def measure(bench):
    if not (other := bench.options.against):
        bench.say("not measured, for want of --against")
        return
    starts = {
        "this tree": partial(bench.processes.start, OPENKBD),
        other: partial(bench.processes.start, _command(bench, other), env={"PYTHONPATH": ""}),
    }
    count = bench.size(5000, 3)
    folders = {f"{count:,} generated notes": bench.corpus(count)}
    folders |= {folder.name: folder.absolute() for folder in bench.options.documents or ()}
    warm_up = bench.corpus(2)
    for start in starts.values():
        _import(bench, start, warm_up)
    for name, folder in folders.items():
        rounds = range(bench.size(bench.options.rounds, 1))
        usages = [[_import(bench, start, folder) for start in starts.values()] for _ in rounds]
        medians = []
        for tool, column in zip(starts, zip(*usages, strict=True), strict=True):
            wall, cpu = (
                Spread.of(getattr(u, field) for u in column) for field in ("seconds", "cpu")
            )
            bench.say(f"{name}, {tool}: {wall}; CPU {cpu}")
            medians.append(wall.median)
        bench.judge(f"{name}, times as fast", medians[1] / medians[0], at_least=1)


def _import(bench, start, folder):
    usage = timed(start, "--kb-dir", base := bench.new_path(), "add", folder)
    shutil.rmtree(base)
    bench.settle()
    return usage


def _command(bench, other):
    """A commit is installed with the libraries that it asks for."""
    if Path(other).is_file():
        return Path(other).absolute()
    source, home = bench.new_path(), bench.new_path()
    packed = subprocess.check_output(["git", "-C", ROOT, "archive", other])
    with tarfile.open(fileobj=io.BytesIO(packed)) as tree:
        tree.extractall(source)
    venv.create(home, with_pip=True)
    subprocess.run([home / "bin/pip", "install", "--quiet", source], check=True)
    return home / "bin/openkbd"
