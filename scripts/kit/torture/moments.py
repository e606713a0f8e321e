"""When a fault strikes: after a delay, or on entering the nth system call of some kind."""

import contextlib
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ..checks import wait_for
from ..proc import alive

# strace counts each call of a set by itself. `?` marks those that some architectures lack.
CALLS = {
    "rename": "?rename,?renameat,renameat2",
    "fsync": "fsync,fdatasync",
    "syncfs": "syncfs",
    "unlink": "?unlink,unlinkat",
    "write": "write,pwrite64",
}


class Delay(NamedTuple):
    seconds: float
    staging: Path | None = None  # if given, the clock starts once this folder holds a file

    kind = "at a random moment"

    @contextlib.contextmanager
    def killing(self, pid, _log):
        """Yield a function to poll, which kills the process when due, and says whether it has."""
        due, has_struck = math.inf, False

        def strike():
            nonlocal due, has_struck
            if due == math.inf and (self.staging is None or any(self.staging.glob("*"))):
                due = time.monotonic() + self.seconds
            if not has_struck and time.monotonic() >= due and alive(pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    has_struck = True
            return has_struck

        yield strike


class Call(NamedTuple):
    name: str
    number: int

    @property
    def kind(self):
        return f"at the nth {self.name}"

    @contextlib.contextmanager
    def killing(self, pid, log):
        calls = CALLS[self.name]
        inject = f"inject={calls}:signal=KILL:when={self.number}"
        command = ["strace", "-p", str(pid), "-o", log, "-e", f"trace={calls}", "-e", inject]

        def has_struck():
            if strace.poll() is None or not log.exists():
                return False
            names = [line.partition("(")[0] for line in log.read_text().splitlines()]
            return any(names.count(call.lstrip("?")) >= self.number for call in calls.split(","))

        with subprocess.Popen(command, stderr=subprocess.PIPE) as strace:
            try:
                strace.stderr.readline()  # that it has attached, or why not
                yield has_struck
            finally:
                strace.terminate()


def why_no_strace(log):
    """Return the reason why `Call` cannot work here, or None. `log` is a scratch file."""
    if not shutil.which("strace"):
        return "strace is not installed"
    chatter = [sys.executable, "-c", "import os; input(); os.write(1, b'x')"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(chatter, **pipes) as probe, Call("write", 1).killing(probe.pid, log):
        probe.stdin.write(b"\n")
        probe.stdin.flush()
        wait_for(lambda: probe.poll() is not None, "the probe of strace")
    return None if probe.returncode == -signal.SIGKILL else "strace may not attach to a process"
