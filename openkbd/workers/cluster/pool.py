"""The executor for a cluster: the same pool, with couriers for workers."""

import contextlib
import hashlib
import os
import threading
from concurrent.futures import CancelledError, Future

import msgspec
from msgspec.structs import replace

from openkbd.errors import Blocked
from openkbd.kb.records import Stamp
from openkbd.prepare.containers import is_archive, is_container, is_supported
from openkbd.prepare.convert import ConversionError
from openkbd.prepare.job import Executor, Job, Result, write_prepared
from openkbd.prepare.source import read_document
from openkbd.workers.cluster.connection import Connection, WorkersDied
from openkbd.workers.cluster.remote import Parcel, Reply
from openkbd.workers.pool import CANCELLED, Pool

# One job runs while the next ones travel.
COURIERS_PER_THREAD = 4
MAX_COURIERS = 512
_WORKERS_DIED = "several cluster workers died while they had it; run `openkbd retry` to try again"


class ClusterPool(Pool):
    """`local` does the jobs that read other files than the document."""

    def __init__(self, address: str, patience: float, local: Executor, memory_mb: int) -> None:
        self._connection = Connection(address, patience, self._resize)
        super().__init__(COURIERS_PER_THREAD, lambda: _Courier(self._connection, local, memory_mb))

    def close(self) -> None:
        super().close()
        self._connection.close()

    def _resize(self, threads: int) -> None:
        self.width = min(MAX_COURIERS, COURIERS_PER_THREAD * threads)


class _Courier:
    """Takes one job at a time to the cluster, and brings its output back to staging."""

    def __init__(self, connection: Connection, local: Executor, memory_limit_mb: int) -> None:
        self._connection = connection
        self._local = local
        self._memory_limit_mb = memory_limit_mb
        self._lock = threading.Lock()
        self._away: Future[bytes] | None = None
        self._here: Future[Result] | None = None
        self.closed = False

    def run(self, job: Job) -> Result:
        try:
            return self._run_away(job) or self._run_here(job)
        except CancelledError:
            return CANCELLED
        except Blocked as blocked:
            return Result(error=str(blocked), blocked=True)
        finally:
            self._away = self._here = None

    def kill(self) -> None:
        with self._lock:
            self.closed = True
            if away := self._away:
                away.cancel()
            if here := self._here:
                self._local.cancel([here])

    close = kill

    def _run_away(self, job: Job) -> Result | None:
        """Return None if the job must run here."""
        if job.stored or job.openkb_text or job.stop_after:
            return None
        if is_archive(job.path) or not is_supported(job.path):
            return None
        with contextlib.suppress(OSError, ConversionError):  # a local worker says what is wrong
            if (found := self._extract(job) if job.file else read_document(job.path)) is None:
                return None
            data, stamp = found
            read = Result(hashlib.sha256(data).digest(), stamp)
            if read.hash in job.known and not (job.survey or job.recheck or is_container(job.path)):
                return read
            try:
                reply = self._deliver(Parcel(job, data, self._memory_limit_mb))
            except WorkersDied:
                return replace(read, error=_WORKERS_DIED, passing=True)
            result = replace(reply.result, stamp=reply.result.stamp and stamp)
            if reply.prepared and job.output:
                return write_prepared(job.output, reply.prepared, result)
            return None if result.needs_neighbours else result
        return None

    def _extract(self, job: Job) -> tuple[bytes, Stamp] | None:
        """A local worker takes a member out, so that only its own bytes travel."""
        if job.output is None or not job.way[-1].hash:
            return None
        result = self._run_here(replace(job, stop_after="extracting"))
        if result.error or result.stamp is None:
            return None
        data, _ = read_document(output := os.fsencode(job.output))
        os.unlink(output)
        return data, result.stamp

    def _deliver(self, parcel: Parcel) -> Reply:
        encoded = msgspec.msgpack.encode(parcel)
        # Each job ahead of it on its thread may use the whole time limit too.
        seconds = (COURIERS_PER_THREAD + 1) * parcel.job.timeout
        with self._lock:
            if self.closed:
                raise CancelledError
            away = self._away = self._connection.send(encoded, seconds)
        return msgspec.msgpack.decode(away.result(), type=Reply)

    def _run_here(self, job: Job) -> Result:
        with self._lock:
            if self.closed:
                raise CancelledError
            here = self._here = self._local.submit(job, lane=0)
        return here.result()
