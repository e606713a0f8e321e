"""What every measurement needs: folders, timed commands, and a verdict."""

import contextlib
import itertools
import os
import statistics
import time
from typing import NamedTuple

from tests.harness import Base, write

from .. import corpus, proc
from ..checks import require, wait_for


class Usage(NamedTuple):
    seconds: float
    own_cpu: float
    children_cpu: float
    peak_mib: float  # of the largest process
    stdout: str

    @property
    def cpu(self):
        return self.own_cpu + self.children_cpu


class Spread(NamedTuple):
    """Of several times, in seconds."""

    median: float
    slowest: float

    @classmethod
    def of(cls, times):
        times = list(times)
        return cls(statistics.median(times), max(times))

    def __str__(self):
        return f"{self.median:.3g} s (slowest {self.slowest:.3g})"


class Bench:
    def __init__(self, processes, options):
        self.processes, self.options = processes, options
        self.misses = 0
        self._numbers = itertools.count()
        # No real key or proxy may reach either tool.
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        processes.env = kept | {"HOME": str(processes.folder), "LANG": "C.UTF-8"}

    def size(self, full, quick):
        return quick if self.options.quick else full

    def new_path(self):
        return self.processes.folder / str(next(self._numbers))

    def new_base(self):
        return Base(self.new_path(), self.processes)

    def corpus(self, count, folder=None):
        """Return a new folder of the corpus's first `count` documents."""
        if source := self.options.corpus:
            files = sorted(path for path in source.rglob("*") if path.is_file())[:count]
            require(len(files) == count, f"{source} has fewer than {count:,} documents")
            documents = ({path.name: path.read_bytes()} for path in files)
        else:
            documents = map(corpus.report, range(count))
        folder = folder or self.new_path()
        for number, files in enumerate(documents):
            write(folder / f"{number // 1000:04}", files)
        self.settle()
        return folder

    def settle(self):
        if not self.options.quick:
            os.sync()  # or the next barrier would pay for what we wrote
            time.sleep(2.5)  # a stamp this young is not trusted

    def spreads(self, *starts, times):
        """Time commands by turns, so that a busy spell slows them alike."""
        rounds = [[timed(*start).seconds for start in starts] for _ in range(self.size(times, 1))]
        return list(map(Spread.of, zip(*rounds, strict=True)))

    def judge(self, figure, value, *, at_most=None, at_least=None):
        is_met = value <= at_most if at_least is None else value >= at_least
        target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        verdict = f", {'met' if is_met else 'MISSED'} ({target})"
        self.misses += not (is_met or self.options.quick)
        self.say(f"{figure}: {value:.3g}{self.size(verdict, '')}")

    @staticmethod
    def say(text):
        print(f"  {text}", flush=True)


def timed(start, *arguments, exits=(0,), **options):
    """Run a command to its end. `start` is that of a `Base` or of `Processes`.

    An import exits 1 if any file fails, and that ends the benchmark.
    """
    began = time.perf_counter()
    process = start(*arguments, **options)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds, stat = time.perf_counter() - began, proc.stat(process.pid)
    _, status, usage = os.wait4(process.pid, 0)
    code = process.popen.returncode = os.waitstatus_to_exitcode(status)
    require(code in exits, f"{arguments} exited with {code}:\n{_complaints(process)}")
    return Usage(seconds, stat.own_cpu, stat.children_cpu, usage.ru_maxrss / 1024, process.stdout)


def _complaints(process):
    failed = [line for line in process.stdout.splitlines() if line.startswith("failed")]
    return "\n".join([*failed[:10], process.stderr[-2000:]])


@contextlib.contextmanager
def running(process, ready):
    """Yield a server once it has logged `ready`, and stop it afterwards."""
    wait_for(lambda: ready in process.stderr or process.popen.poll() is not None, ready, 300, 0.002)
    require(process.popen.poll() is None, f"it ended early:\n{process.stderr[-2000:]}")
    yield process
    process.popen.terminate()
    process.popen.wait()
