"""What a Dask worker runs. Dask cannot time a task out, so the job goes to a process of ours."""

import functools
import importlib.metadata
import os
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from openkbd.errors import describe
from openkbd.kb.digest import EMBEDDED
from openkbd.prepare.convert import CONVERTER_VERSION
from openkbd.prepare.job import Job, Result
from openkbd.workers.pool import ProcessPool

_ANY_WIDTH = 1024  # the Dask worker's threads are the limit


class Parcel(Struct, frozen=True):
    job: Job
    data: bytes
    memory_limit_mb: int


class Reply(Struct, frozen=True):
    result: Result
    prepared: bytes = b""


class OtherVersion(Exception):
    """Its argument is the worker's version."""


@functools.cache
def version() -> str:
    release = importlib.metadata.version("openkbd")
    return f"{release} (converter {CONVERTER_VERSION}, {EMBEDDED})"


def carry_out(owners_version: str, parcel: bytes) -> bytes:
    """Keep this name and signature in every release: it is how two find out that they differ."""
    if owners_version != version():
        raise OtherVersion(version())
    try:
        reply = _prepare(msgspec.msgpack.decode(parcel, type=Parcel))
    except OSError as error:
        reason = f"a cluster worker cannot use its temporary folder: {describe(error)}; fix that"
        reply = Reply(Result(error=reason, blocked=True))
    return msgspec.msgpack.encode(reply)


def _prepare(parcel: Parcel) -> Reply:
    with tempfile.TemporaryDirectory(prefix="openkbd-") as folder:
        extension = os.fsdecode(parcel.job.path).rpartition(".")[2]
        document, output = Path(folder, f"document.{extension}"), Path(folder, "prepared")
        document.write_bytes(parcel.data)
        job = replace(
            parcel.job,
            path=bytes(document),
            output=parcel.job.output and str(output),
            is_remote=True,
            file=None,
        )
        result = _pool(parcel.memory_limit_mb).submit(job, lane=0).result()
        if result.blocked:
            result = replace(result, error=f"on a cluster worker, {result.error}")
        return Reply(result, output.read_bytes() if result.staged and not result.inline else b"")


@functools.cache
def _pool(memory_limit_mb: int) -> ProcessPool:
    return ProcessPool(_ANY_WIDTH, memory_limit_mb)
