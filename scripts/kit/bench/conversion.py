"""Files of every format, against a bare process pool that only converts them."""

import json
import math
import statistics
import sys
from collections import defaultdict

from openkbd.prepare.convert import format_of, is_photo
from openkbd.workers.worker import GC_THRESHOLD
from tests.harness import write

from .. import corpus, files
from ..checks import require
from .bench import timed

_UTF16_LINE_ENDS = {b"\xff\xfe": b"\n\0", b"\xfe\xff": b"\0\n"}
_BARE_POOL = f"""
import gc, json, multiprocessing, sys, time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from openkbd.prepare.convert import convert, format_of

def work(path):
    began = time.perf_counter()
    convert(path.read_bytes(), format_of(path.name))
    return path.name.partition("-")[2], time.perf_counter() - began

gc.set_threshold({GC_THRESHOLD})  # as in a worker, or the same conversions would be slower here
with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    print(json.dumps(list(pool.map(work, sorted(Path(sys.argv[1]).iterdir())))))
"""


def measure(bench):
    for given in bench.options.documents or [None]:
        originals = dict(_read(given) if given else _generated(bench.size(3, 1)))
        require(originals, f"{given} holds no document")
        _measure(bench, originals)


def _measure(bench, originals):
    times, seconds = bench.size((2, 10), (1, 0))
    while True:
        folder = _copies(bench, originals, times)
        bare = timed(bench.processes.start, sys.executable, "-c", _BARE_POOL, folder)
        if bare.seconds >= seconds:
            break
        times = math.ceil(1.3 * times * seconds / bare.seconds)
    kinds = sorted({name.rpartition(".")[2] for name in originals})
    bench.say(f"{len(originals)} files, {times} times over: {', '.join(kinds)}")
    _by_file(bench, json.loads(bare.stdout))
    two, one = (timed(bench.new_base().start, "add", folder, "--jobs", jobs) for jobs in (2, 1))
    bench.say(f"CPU: {bare.cpu:.1f} s in the pool; {two.cpu:.1f} s, {two.own_cpu:.1f} the owner's")
    figure = f"2 jobs, {two.seconds:.1f} s to {bare.seconds:.1f} s"
    bench.judge(figure, two.seconds / bare.seconds, at_most=1.35)
    bench.judge(f"1 job, {one.seconds:.1f} s, to 2", one.seconds / two.seconds, at_least=1.7)


def _by_file(bench, conversions):
    times = defaultdict(list)
    for name, seconds in conversions:
        times[name].append(1000 * seconds)
    usual = {name: statistics.median(each) for name, each in times.items()}
    median, slowest = statistics.median(usual.values()), max(usual, key=usual.get)
    bench.say(f"to convert: median {median:.1f} ms, slowest {usual[slowest]:.0f} ms ({slowest})")


def _generated(rounds):
    """The nth file of each format holds n * n documents."""
    builders = files.FORMATS | {"letter.msg": files.outlook}
    for size in range(1, rounds + 1):
        for place, (name, build) in enumerate(builders.items()):
            first = 100 * place + 10 * size
            yield f"{size}-{name}", build(corpus.paragraphs(range(first, first + size**2)))


def _read(folder):
    """Leave out only what `add` would not read there."""
    for number, path in enumerate(sorted(folder.rglob("*"))):
        if path.is_file() and format_of(path.name) and not is_photo(path.name):
            yield f"{number}-{path.name}", path.read_bytes()


def _copies(bench, originals, times):
    """Trailing line ends make each copy a document of its own, and change no text."""
    folder = bench.new_path()
    for copy in range(times):
        for name, data in originals.items():
            end = _UTF16_LINE_ENDS.get(data[:2], b"\n")
            write(folder, {f"{copy:03}-{name}": data + end * copy})
    bench.settle()
    return folder
