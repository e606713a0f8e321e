"""What a document costs the owner when a Dask cluster on loopback prepares it."""

import re
import sys
from pathlib import Path

from ..checks import require
from .bench import running, timed

DASK = Path(sys.executable).with_name("dask")
_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def measure(bench):
    if not DASK.exists():
        bench.say("not measured, for want of the cluster extra")
        return

    def dask(ready, *arguments):
        return running(bench.processes.start(DASK, *arguments, *_ON_LOOPBACK), ready)

    documents = bench.corpus(count := bench.size(3000, 3))
    here, away = bench.new_base(), bench.new_base()
    local = timed(here.start, "add", documents)
    with dask("dashboard at", "scheduler", "--port", 0) as scheduler:
        address = re.search(r"Scheduler at: +(\S+)\n", scheduler.stderr)[1]
        with dask("Registered to", "worker", address, "--no-nanny", "--nthreads", 2):
            remote = timed(away.start, "add", documents, "--cluster", address)
    require(here.pages() == away.pages(), f"{here.wiki} differs from {away.wiki}")
    for name, usage in (("local workers", local), ("the cluster", remote)):
        cost = 1000 * usage.own_cpu / count
        bench.say(f"{name}: {usage.seconds:.1f} s, and {cost:.1f} ms of the owner's CPU a document")
    bench.judge(
        "the owner's CPU, to that with local workers", remote.own_cpu / local.own_cpu, at_most=1.5
    )
