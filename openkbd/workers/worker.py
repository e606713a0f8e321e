"""A worker process. It answers each line of JSON twice: an empty line on taking it, then a result.

In between it may ask for helpers with a "?", and is sent their number.

Usage: python -m openkbd.workers.worker OWNER_PID MEMORY_LIMIT_MB
"""

import contextlib
import ctypes
import gc
import os
import resource
import signal
import sys
import threading
import time
from functools import partial

import msgspec

from openkbd.prepare.document import prepare
from openkbd.prepare.job import Job
from openkbd.workers.helpers import Forks

_PR_SET_PDEATHSIG = 1
# Garbage is collected between jobs, when little is alive. Within one, that takes a tenth longer.
GC_THRESHOLD = 200_000
_GC_BYTES = 32 * 2**20  # of files, since a few dead objects in a cycle can hold a whole one


def main(owner: int, memory_limit_mb: int) -> None:
    # Stopping is the owner's decision, even when a signal is sent to every process of a service.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _die_with(owner)
    os.nice(5)  # all work passes through the owner, which should never wait for a core
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force, or it is macOS
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit_mb * 2**20,) * 2)

    replies = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply
    decode = msgspec.json.Decoder(Job).decode

    def borrow() -> int:
        os.write(replies, b"?\n")
        return int(sys.stdin.buffer.readline())

    # On macOS, the system's libraries that PDFium draws with do not survive a fork.
    helpers = Forks(borrow, partial(_die_with, os.getpid())) if sys.platform == "linux" else None
    gc.set_threshold(GC_THRESHOLD)
    gc.freeze()
    read = 0
    for line in sys.stdin.buffer:
        os.write(replies, b"\n")
        os.write(replies, msgspec.json.encode(prepare(job := decode(line), helpers)) + b"\n")
        if (read := read + job.size) > _GC_BYTES:
            gc.collect()
            read = 0
        else:
            gc.collect(0)


def _die_with(owner: int) -> None:
    def wait_for_owner() -> None:
        while os.getppid() == owner:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":  # it works even while native code holds the interpreter lock
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=wait_for_owner, daemon=True).start()
    if os.getppid() != owner:
        os._exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
