"""Real PDF and Office files, against a bare process pool that only converts them."""

import math
import os
import sys

from openkbd.prepare.convert import format_of

RUN_SECONDS = 20
_BARE_POOL = """
import contextlib, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from openkbd.prepare.convert import ConversionError, convert, format_of

def work(path):
    with contextlib.suppress(ConversionError):
        convert(path.read_bytes(), format_of(path.name))

with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    list(pool.map(work, sorted(Path(sys.argv[1]).iterdir())))
"""


def measure(bench):
    originals = [
        path
        for path in sorted(bench.options.documents.rglob("*"))
        if format_of(path.name) in ("pdf", "office") and path.suffix != ".epub"
    ]
    times = 2
    while True:
        folder = _copies(bench, originals, times)
        if (bare := bench.run([sys.executable, "-c", _BARE_POOL, folder]).seconds) >= RUN_SECONDS:
            break
        times = math.ceil(1.3 * times * RUN_SECONDS / bare)
    two, one = (
        bench.run(bench.openkbd(bench.new_path(), "add", folder, "--jobs", jobs), exits=(0, 1))
        for jobs in (2, 1)
    )
    bench.say(f"{len(originals)} files, {times} times over; the owner's CPU {two.own_cpu:.1f} s")
    bench.judge(f"2 jobs, {two.seconds:.1f} s to {bare:.1f} s", two.seconds / bare, at_most=1.25)
    bench.judge(f"1 job, {one.seconds:.1f} s, to 2", one.seconds / two.seconds, at_least=1.7)


def _copies(bench, originals, times):
    """Trailing line ends make each copy a document of its own, and change no text."""
    (folder := bench.new_path()).mkdir()
    for copy in range(times):
        for number, path in enumerate(originals):
            data = path.read_bytes() + b"\n" * copy
            (folder / f"{copy:03}-{number:04}{path.suffix}").write_bytes(data)
    os.sync()  # or the first barrier would pay for writing them
    return folder
