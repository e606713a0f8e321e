"""The executor: workers that can each be killed alone.

The standard pool breaks as a whole when one worker dies, and cannot time a task out. Here each
worker has a thread that feeds it, so work also goes on while the owner commits.
"""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Protocol

from openkbd.errors import describe
from openkbd.prepare.job import Job, Result
from openkbd.workers.process import WORKER_MODULE, WorkerProcess

IDLE_SECONDS = 10.0
START_ATTEMPTS = 5
NOTE_BYTES, NOTE_SHARE = 16_000, 1 / 8
CANCELLED = Result(error="cancelled", blocked=True)


class Worker(Protocol):
    def run(self, job: Job) -> Result | None:
        """Return None if the worker died before it took the job, which is no fault of the job's."""

    @property
    def closed(self) -> bool: ...

    def kill(self) -> None:
        """Make `run` return soon. Any thread may call it."""

    def close(self) -> object: ...


class Pool:
    """Workers start when there is work for them, and go when they have been idle a while."""

    def __init__(self, width: int, start_worker: Callable[[], Worker]) -> None:
        self.width = width
        self._start_worker = start_worker
        self._changed = threading.Condition()
        self._lanes: dict[int, deque[tuple[Job, Future[Result]]]] = {}
        self._running: dict[Future[Result], Worker | None] = {}  # less the cancelled ones
        self._threads: set[threading.Thread] = set()
        self._load = 0.0  # the workers that the unfinished jobs are worth
        self._closed = False

    def submit(self, job: Job, lane: int) -> Future[Result]:
        future: Future[Result] = Future()
        with self._changed:
            self._lanes.setdefault(lane, deque()).append((job, future))
            self._load += (share := self._share(job))
            if len(self._threads) < min(self.width, self._load):
                self._add_thread()
            self._changed.notify()
        future.add_done_callback(lambda _: self._unload(share))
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

    def _share(self, job: Job) -> float:
        return 1

    def _unload(self, share: float) -> None:
        with self._changed:
            self._load -= share

    def _add_thread(self) -> None:
        thread = threading.Thread(target=self._feed, name="worker", daemon=True)
        self._threads.add(thread)
        thread.start()

    def _feed(self) -> None:
        worker = None
        with contextlib.suppress(OSError):  # the first job will try again, and report it
            worker = self._start_worker()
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
        self, job: Job, future: Future[Result], worker: Worker | None
    ) -> tuple[Result, Worker | None]:
        problem = f"check the installation with `{sys.executable} -m {WORKER_MODULE}`"
        for _ in range(START_ATTEMPTS):
            try:
                if worker is None or worker.closed:
                    worker = self._start_worker()
            except OSError as error:
                problem = describe(error)
                continue
            with self._changed:
                if future not in self._running:
                    return CANCELLED, worker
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
                if jobs:
                    self._lanes[lane] = jobs  # to the back of the line
                if future.set_running_or_notify_cancel():
                    self._running[future] = None
                    return job, future
            self._threads.discard(threading.current_thread())
            return None


class ProcessPool(Pool):
    def __init__(self, width: int, memory_limit_mb: int) -> None:
        super().__init__(width, lambda: WorkerProcess(memory_limit_mb, self._spare))

    def _spare(self) -> int:
        with self._changed:
            workers = (w for w in self._running.values() if isinstance(w, WorkerProcess))
            busy = len(self._running) + sum(worker.borrowed for worker in workers)
            return 0 if self._lanes else max(0, self.width - busy)

    def _share(self, job: Job) -> float:
        """One worker is done with a few notes before a second could have started."""
        is_note = job.path.endswith((b".md", b".txt")) and 0 < job.size <= NOTE_BYTES
        return NOTE_SHARE if is_note and not job.is_remote else 1  # Dask counts on its threads
