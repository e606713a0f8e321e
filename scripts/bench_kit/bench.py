"""What every measurement needs: folders, timed commands, and a verdict."""

import contextlib
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench_kit import corpus

BIN = Path(sys.executable).parent
PATIENCE = 300


class Usage(NamedTuple):
    seconds: float
    own_cpu: float
    children_cpu: float
    peak_mib: float  # of the largest process
    output: str


class Bench:
    def __init__(self, folder, options):
        self.options = options
        self.misses = 0
        self._folder = folder
        self._numbers = itertools.count()
        # No real key or proxy may reach either tool.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}

    def new_path(self):
        return self._folder / str(next(self._numbers))

    def corpus(self, count, folder=None):
        """Return a new folder of the corpus's first `count` documents."""
        folder = folder or self.new_path()
        if source := self.options.corpus:
            files = sorted(path for path in source.rglob("*") if path.is_file())[:count]
            if len(files) < count:
                sys.exit(f"{source} has fewer than {count:,} documents")
            texts = ((path.name, path.read_bytes()) for path in files)
        else:
            texts = ((f"report-{n:06}.md", corpus.document(n).encode()) for n in range(count))
        for number, (name, text) in enumerate(texts):
            (part := folder / f"{number // 1000:04}").mkdir(parents=True, exist_ok=True)
            (part / name).write_bytes(text)
        os.sync()  # or the first barrier would pay for writing them
        time.sleep(2.5)  # a stamp this young is not trusted
        return folder

    @staticmethod
    def openkbd(kb, *arguments):
        return [BIN / "openkbd", "--kb-dir", kb, *arguments]

    @contextlib.contextmanager
    def started(self, command, env=None, **options):
        """Yield a process, whose `log()` is all that it has printed."""
        log = self.new_path()
        with log.open("wb") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=self.env | (env or {}),
                start_new_session=True,
                **options,
            )
        process.log = lambda: log.read_text(errors="replace")
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
            log.unlink()

    def run(self, command, *, exits=(0,), **options):
        began = time.perf_counter()
        with self.started(command, **options) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            seconds = time.perf_counter() - began
            fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output = process.log()
        if process.returncode not in exits:
            sys.exit(f"{command} exited with {process.returncode}:\n{output[-2000:]}")
        user, system, *children = (int(n) / os.sysconf("SC_CLK_TCK") for n in fields[11:15])
        return Usage(seconds, user + system, sum(children), usage.ru_maxrss / 1024, output)

    def medians(self, *commands, times=7):
        """Time commands by turns, so that a busy spell slows them alike."""
        rounds = [[self.run(command).seconds for command in commands] for _ in range(times)]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]

    def judge(self, figure, value, *, at_most=None, at_least=None):
        is_met = value <= at_most if at_least is None else value >= at_least
        target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        self.misses += not is_met
        self.say(f"{figure}: {value:.3g}, {'met' if is_met else 'MISSED'} ({target})")

    @staticmethod
    def say(text):
        print(f"  {text}", flush=True)

    @staticmethod
    def discard(folder):
        shutil.rmtree(folder)
        os.sync()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            sys.exit("gave up waiting")
        time.sleep(0.002)
    return result


def wait_for_output(process, pattern):
    def found():
        has_ended, match = process.poll() is not None, re.search(pattern, process.log())
        if has_ended and not match:
            sys.exit(f"{process.args} ended early:\n{process.log()[-2000:]}")
        return match

    return wait_for(found)
