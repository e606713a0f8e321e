"""The owner's connection to a Dask scheduler. It is made on first use, and again after a loss."""

import asyncio
import concurrent.futures
import contextlib
import functools
import importlib.metadata
import logging
import pickle
import time
import warnings
from collections.abc import Callable
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError
from distributed.protocol.pickle import dumps
from distributed.versions import VersionMismatchWarning

from openkbd.errors import Blocked
from openkbd.loops import start_loop
from openkbd.workers.cluster.remote import OtherVersion, version

CHECK_SECONDS = 1.0
CLOSE_SECONDS = 0.5
_SAME_EVERYWHERE = "install the same openkbd, Python and Dask on the scheduler and each worker"


class WorkersDied(Exception):
    """Dask gave up on a task, after it had outlived several workers."""


def _task() -> Callable[[str, bytes], bytes | str]:
    """Dask sends a local function as code, so a worker of any release can load it."""

    def carry_out(owners_version: str, parcel: bytes) -> bytes | str:
        try:
            from openkbd.workers.cluster import remote
        except ImportError:
            return importlib.metadata.version("openkbd")
        return remote.carry_out(owners_version, parcel)

    return carry_out


class _Pickled(functools.partial[bytes | str]):
    """Sent as the function that it wraps, whose code is pickled once and not for each job."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (_pickled(self.func),)


_pickled = functools.cache(dumps)


class Connection:
    """`patience` is how long a silent scheduler, or one without workers, is waited for."""

    def __init__(self, address: str, patience: float, on_threads: Callable[[int], None]) -> None:
        self._address = address
        self._patience = patience
        self._on_threads = on_threads
        self._task = _Pickled(_task())
        self._client: Any = None
        self._check: asyncio.Task[Any] | None = None
        self._checked = 0.0
        self._loop = start_loop("cluster")
        # Whatever matters comes back as one sentence of ours.
        for library in ("distributed", "tornado", "asyncio"):
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", category=VersionMismatchWarning)
        warnings.filterwarnings("ignore", message="Sending large graph")

    def send(self, parcel: bytes, seconds: float) -> concurrent.futures.Future[bytes]:
        """The future gives the reply, or raises Blocked or WorkersDied. It can be cancelled.

        `seconds` is the longest that a working cluster needs for it.
        """
        return asyncio.run_coroutine_threadsafe(self._send(parcel, seconds), self._loop)

    def close(self) -> None:
        with contextlib.suppress(Exception):
            asyncio.run_coroutine_threadsafe(self._drop(), self._loop).result(CLOSE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _send(self, parcel: bytes, seconds: float) -> bytes:
        client = await self._live_client()
        try:
            task = client.submit(self._task, version(), parcel, pure=False)
        except ClosedClientError:
            raise self._lost() from None
        reply = asyncio.ensure_future(self._reply(task))
        try:
            # The scheduler may answer every check while a worker, or the way to it, is stuck.
            async with asyncio.timeout(limit := seconds + self._patience):
                while not (await asyncio.wait([reply], timeout=CHECK_SECONDS))[0]:
                    if await self._live_client() is not client:
                        raise self._lost()
            return reply.result()
        except TimeoutError:
            raise Blocked(
                f"the cluster gave no result within {limit:g} s; "
                "check that its workers are running, and not busy with other work"
            ) from None
        finally:
            reply.cancel()
            task.release()

    async def _reply(self, task: Any) -> bytes:
        try:
            if isinstance(reply := await task, str):
                raise OtherVersion(reply)
            return bytes(reply)
        except KilledWorker:
            raise WorkersDied from None
        except OtherVersion as theirs:
            versions = f"a cluster worker has openkbd {theirs}, and this machine {version()}"
            raise Blocked(f"{versions}; {_SAME_EVERYWHERE}") from None
        except (concurrent.futures.CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            raise Blocked(f"the cluster cannot run openkbd ({cause}); {_SAME_EVERYWHERE}") from None

    async def _live_client(self) -> Any:
        """All jobs share one check at a time."""
        check = self._check
        if check is None or (check.done() and time.monotonic() > self._checked + CHECK_SECONDS):
            check = self._check = asyncio.create_task(self._check_cluster())
        return await asyncio.shield(check)

    async def _check_cluster(self) -> Any:
        is_new, threads = self._client is None, None
        try:
            async with asyncio.timeout(self._patience):
                if is_new:
                    options = {"asynchronous": True, "set_as_default": False}
                    self._client = Client(self._address, timeout=2 * self._patience, **options)
                    await self._client
                while not (threads := await self._count_threads()):
                    await asyncio.sleep(CHECK_SECONDS / 4)
        except Exception as error:
            await self._drop()
            if threads == 0:
                flags = "--host ITS_ADDRESS --dashboard-address 127.0.0.1:0"
                advice = f"start one with `dask worker {self._address} {flags}`"
                raise Blocked(f"the cluster has no workers; {advice}") from None
            if not is_new:
                raise self._lost() from None
            cause = " ".join(str(error).split())[:200] or "no answer"
            raise Blocked(
                f"cannot reach the cluster at {self._address} ({cause}); check the address, "
                "the TLS settings, and that `dask scheduler` is running"
            ) from None
        finally:
            self._checked = time.monotonic()
        self._on_threads(threads)
        return self._client

    async def _count_threads(self) -> int:
        if self._client.status != "running":
            raise ConnectionError
        return int((await self._client.scheduler.identity(n_workers=0))["total_threads"])

    async def _drop(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(client.close(), CLOSE_SECONDS)

    def _lost(self) -> Blocked:
        return Blocked(f"lost the cluster's scheduler at {self._address}; start it again")
