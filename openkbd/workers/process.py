"""The owner's end of one worker process, which it can time and kill."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable

import msgspec

from openkbd.prepare.job import Job, Result
from openkbd.prepare.reasons import OUT_OF_MEMORY, timed_out, worker_died

START_SECONDS = 60.0
WEIGH_SECONDS = 0.1
WORKER_MODULE = "openkbd.workers.worker"


class WorkerProcess:
    """`spare` says how many workers are idle, whose places this one may borrow for a job."""

    def __init__(self, memory_limit_mb: int, spare: Callable[[], int]) -> None:
        self.borrowed = 0
        self._spare = spare
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", WORKER_MODULE, str(os.getpid()), str(memory_limit_mb)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Out of Ctrl-C's reach, and killable with its own children. A session would do that
            # too, but Linux shares the CPU evenly among sessions, however nice their processes are.
            process_group=0,
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._jobs, self._replies = self._process.stdin, self._process.stdout
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._received = bytearray()
        self._most_bytes = memory_limit_mb * 2**20

    def run(self, job: Job) -> Result | None:
        try:
            os.write(self._jobs.fileno(), msgspec.json.encode(job) + b"\n")
            self._read_line(START_SECONDS)
        except (BrokenPipeError, EOFError, TimeoutError, MemoryError):
            self.close()
            return None
        try:
            return self._await_result(time.monotonic() + job.timeout)
        except TimeoutError:
            self.close()
            return Result(error=timed_out(job.timeout), passing=True)
        except MemoryError:
            self.close()
            return Result(error=OUT_OF_MEMORY)
        except (BrokenPipeError, EOFError):
            return Result(error=worker_died(self.close()), passing=True)
        finally:
            self.borrowed = 0

    @property
    def closed(self) -> bool:
        return self._jobs.closed

    def kill(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> int:
        self.kill()
        self._jobs.close()
        self._replies.close()
        return self._process.wait()

    def _await_result(self, deadline: float) -> Result:
        while (line := self._read_line(max(0, deadline - time.monotonic()))) == b"?":
            self.borrowed += (more := self._spare())
            os.write(self._jobs.fileno(), b"%d\n" % more)
        return msgspec.json.decode(line, type=Result)

    def _read_line(self, timeout: float) -> bytearray:
        data = bytes(self._received)
        while b"\n" not in data:  # a container's listing is a long line
            self._await_reply(timeout)
            if not (data := os.read(self._replies.fileno(), 65536)):
                raise EOFError
            self._received += data
        line, _, self._received = self._received.partition(b"\n")
        return line

    def _await_reply(self, timeout: float) -> None:
        """Only Linux can be trusted to hold a worker to its limit. Elsewhere it is watched."""
        is_watched, deadline = sys.platform != "linux", time.monotonic() + timeout
        while not self._poll.poll(1000 * (min(timeout, WEIGH_SECONDS) if is_watched else timeout)):
            if not is_watched or time.monotonic() >= deadline:
                raise TimeoutError
            if _resident_bytes(self._process.pid) > self._most_bytes:
                raise MemoryError


def _resident_bytes(pid: int) -> int:
    """Return those of the process, or of its largest child, such as the OCR program."""
    import psutil

    try:
        process = psutil.Process(pid)
        return int(max(p.memory_info().rss for p in (process, *process.children())))
    except psutil.Error:  # it has just ended
        return 0
