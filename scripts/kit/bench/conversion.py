"""PDF and Office files, against a bare process pool that only converts them."""

import math
import sys

from openkbd.prepare.convert import format_of
from tests.harness import write

from .. import corpus
from ..checks import require
from .bench import timed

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
    given = bench.options.documents
    originals = _read(given) if given else list(corpus.office_files(bench.size(30, 3)))
    require(originals, f"{given} holds no PDF or Office file")
    times, seconds = 2, bench.size(20, 0)
    while True:
        folder = _copies(bench, originals, times)
        bare = timed(bench.processes.start, sys.executable, "-c", _BARE_POOL, folder).seconds
        if bare >= seconds:
            break
        times = math.ceil(1.3 * times * seconds / bare)
    exits = (0, 1) if given else (0,)  # real files may be damaged
    two, one = (
        timed(bench.new_base().start, "add", folder, "--jobs", jobs, exits=exits) for jobs in (2, 1)
    )
    bench.say(f"{len(originals)} files, {times} times over; the owner's CPU {two.own_cpu:.1f} s")
    bench.judge(f"2 jobs, {two.seconds:.1f} s to {bare:.1f} s", two.seconds / bare, at_most=1.25)
    bench.judge(f"1 job, {one.seconds:.1f} s, to 2", one.seconds / two.seconds, at_least=1.7)


def _read(folder):
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix != ".epub"]
    return [(p.suffix, p.read_bytes()) for p in paths if format_of(p.name) in ("pdf", "office")]


def _copies(bench, originals, times):
    """Trailing line ends make each copy a document of its own, and change no text."""
    folder = bench.new_path()
    for copy in range(times):
        for number, (suffix, data) in enumerate(originals):
            write(folder, {f"{copy:03}-{number:04}{suffix}": data + b"\n" * copy})
    bench.settle()
    return folder
