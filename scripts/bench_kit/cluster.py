"""What a document costs the owner when a Dask cluster on loopback prepares it."""

import importlib.util

from bench_kit.bench import BIN, wait_for_output

DOCUMENTS = 3000
_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def measure(bench):
    if importlib.util.find_spec("distributed") is None:
        bench.say("not measured, for want of the cluster extra")
        return
    documents = bench.corpus(DOCUMENTS)
    local = bench.run(bench.openkbd(bench.new_path(), "add", documents))
    with bench.started([BIN / "dask", "scheduler", "--port", 0, *_ON_LOOPBACK]) as scheduler:
        address = wait_for_output(scheduler, r"Scheduler at: +(\S+)\n")[1]
        command = [BIN / "dask", "worker", address, "--no-nanny", "--nthreads", 2, *_ON_LOOPBACK]
        with bench.started(command) as worker:
            wait_for_output(worker, "Registered to")
            adding = bench.openkbd(bench.new_path(), "add", documents, "--cluster", address)
            remote = bench.run(adding)
    for name, usage in (("local workers", local), ("the cluster", remote)):
        cost = 1000 * usage.own_cpu / DOCUMENTS
        bench.say(f"{name}: {usage.seconds:.1f} s, and {cost:.1f} ms of the owner's CPU a document")
