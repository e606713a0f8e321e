"""The local executor: worker processes that can each be killed alone.

The standard pool breaks as a whole when one worker dies, and cannot time a task out. Here each
worker has a thread that feeds it, so work also goes on while the owner commits.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait

import msgspec

from openkbd.errors import describe
from openkbd.prepare.job import Job, Result
from openkbd.prepare.reasons import timed_out, worker_died

IDLE_SECONDS = 10.0
START_SECONDS = 60.0
START_ATTEMPTS = 5
_WORKER = "openkbd.prepare.worker"


class _Worker:
    def __init__(self, memory_limit_mb: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _WORKER, str(os.getpid()), str(memory_limit_mb)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of Ctrl-C's reach, and killable with its own children
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._jobs, self._replies = self._process.stdin, self._process.stdout
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._received = b""

    def run(self, job: Job) -> Result | None:
        """Return None if the worker died before it took the job, which is no fault of the job's."""
        try:
            os.write(self._jobs.fileno(), msgspec.json.encode(job) + b"\n")
            self._read_line(START_SECONDS)
        except (BrokenPipeError, EOFError, TimeoutError):
            self.close()
            return None
        try:
            return msgspec.json.decode(self._read_line(job.timeout), type=Result)
        except TimeoutError:
            self.close()
            return Result(error=timed_out(job.timeout), passing=True)
        except EOFError:
            return Result(error=worker_died(self.close()), passing=True)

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

    def _read_line(self, timeout: float) -> bytes:
        while b"\n" not in self._received:
            if not self._poll.poll(timeout * 1000):
                raise TimeoutError
            if not (data := os.read(self._replies.fileno(), 65536)):
                raise EOFError
            self._received += data
        line, _, self._received = self._received.partition(b"\n")
        return line


class ProcessPool:
    """Workers start when there is work for them, and go when they have been idle a while."""

    def __init__(self, width: int, memory_limit_mb: int) -> None:
        self.width = width
        self._memory_limit_mb = memory_limit_mb
        self._changed = threading.Condition()
        self._lanes: dict[int, deque[tuple[Job, Future[Result]]]] = {}
        self._running: dict[Future[Result], _Worker | None] = {}  # less the cancelled ones
        self._threads: set[threading.Thread] = set()
        self._waiting_jobs = 0
        self._closed = False

    def submit(self, job: Job, lane: int) -> Future[Result]:
        future: Future[Result] = Future()
        with self._changed:
            self._lanes.setdefault(lane, deque()).append((job, future))
            self._waiting_jobs += 1
            if len(self._threads) < min(self.width, self._waiting_jobs + len(self._running)):
                self._add_thread()
            self._changed.notify()
        return future

    def warm_up(self, count: int = 1) -> None:
        with self._changed:
            while len(self._threads) < min(count, self.width):
                self._add_thread()

    def cancel(self, futures: Iterable[Future[Result]]) -> None:
        with self._changed:
            started = [future for future in futures if not future.cancel()]
            for future in started:
                if worker := self._running.pop(future, None):
                    worker.kill()
        wait(started)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            threads, running = list(self._threads), list(self._running)
        self.cancel(running)
        for thread in threads:
            thread.join()

    def _add_thread(self) -> None:
        thread = threading.Thread(target=self._feed, name="worker", daemon=True)
        self._threads.add(thread)
        thread.start()

    def _feed(self) -> None:
        worker = None
        with contextlib.suppress(OSError):  # the first job will try again, and report it
            worker = _Worker(self._memory_limit_mb)
        while task := self._take():
            job, future = task
            result, worker = self._run(job, future, worker)
            with self._changed:
                was_cancelled = self._running.pop(future, None) is None
            if was_cancelled and worker is not None:
                worker.close()
            future.set_result(result)
        if worker is not None:
            worker.close()

    def _run(
        self, job: Job, future: Future[Result], worker: _Worker | None
    ) -> tuple[Result, _Worker | None]:
        problem = f"check the installation with `{sys.executable} -m {_WORKER}`"
        for _ in range(START_ATTEMPTS):
            try:
                if worker is None or worker.closed:
                    worker = _Worker(self._memory_limit_mb)
            except OSError as error:
                problem = describe(error)
                continue
            with self._changed:
                if future not in self._running:
                    return Result(error="cancelled", blocked=True), worker
                self._running[future] = worker
            if (result := worker.run(job)) is not None:
                return result, worker
        return Result(error=f"worker processes do not start; {problem}", blocked=True), worker

    def _take(self) -> tuple[Job, Future[Result]] | None:
        """Return the next job, or None when this thread should end."""
        with self._changed:
            while self._changed.wait_for(lambda: self._lanes or self._closed, IDLE_SECONDS):
                if self._closed:
                    return None
                lane = next(iter(self._lanes))
                jobs = self._lanes.pop(lane)
                job, future = jobs.popleft()
                self._waiting_jobs -= 1
                if jobs:
                    self._lanes[lane] = jobs  # to the back of the line
                if future.set_running_or_notify_cancel():
                    self._running[future] = None
                    return job, future
            self._threads.discard(threading.current_thread())
            return None
