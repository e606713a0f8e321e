"""Imports of growing size, and what everyday work costs in the bases that they leave."""

import itertools
import json
import re
import shutil
import statistics
import subprocess
import sys
import time

from bench_kit import corpus, searching
from bench_kit.bench import wait_for, wait_for_output
from bench_kit.plot import plot

_WALK = """
import os, sys
folders = [sys.argv[1]]
while folders:
    for entry in os.scandir(folders.pop()):
        folders.append(entry.path) if entry.is_dir() else entry.stat()
"""
_FAR = 10**6  # past the number of any document of an import


def measure(bench):
    sizes, per_document, recoveries = sorted(bench.options.sizes), {}, {}
    # A cold start would slow the smallest import, and flatter the ratio.
    bench.run(bench.openkbd(bench.new_path(), "add", bench.corpus(100)))
    for size in sizes:
        kb = bench.new_path()
        bench.corpus(size, kb / "raw")
        usage = bench.run(bench.openkbd(kb, "add", kb / "raw"))
        per_document[size] = [1000 * seconds / size for seconds in usage[:3]]
        wall, owner, workers = per_document[size]
        bench.say(
            f"{size:,} documents: {usage.seconds:.1f} s, {size / usage.seconds:.0f} a second; each "
            f"{wall:.2f} ms, CPU {owner:.2f} ms in the owner and {workers:.2f} ms in workers; "
            f"{usage.peak_mib:.0f} MiB"
        )
        if size == sizes[-1]:
            bench.judge(
                "time per document, to the smallest", wall / per_document[sizes[0]][0], at_most=1.5
            )
            bench.judge("peak MiB of the largest process", usage.peak_mib, at_most=300)
            _disk_use(bench, kb, size)
            _start_up(bench, kb)
            searching.measure(bench, kb, usage.own_cpu + usage.children_cpu)
            _unchanged(bench, kb)
            _one_more(bench, kb)
        if size in (sizes[0], sizes[-1]):
            recoveries[size] = _recovery(bench, kb)
        bench.discard(kb)
    large, small = recoveries[sizes[-1]], recoveries[sizes[0]]
    bench.judge(f"recovery, {large:.2f} s to {small:.2f} s", large / small, at_most=2)
    _flushes(bench, sizes[0])
    if bench.options.plot:
        bench.options.plot.write_text(plot(per_document))


def _disk_use(bench, kb, size):
    def kilobytes(part, *flags):
        return (
            int(subprocess.check_output(["du", "-sB1", *flags, kb / part]).split()[0]) / size / 1000
        )

    state = [f".openkbd/{part}" for part in ("journal", "digests", "catalog.db", "search.db", "")]
    for part in ("raw", "wiki", *state, ".openkb"):
        apparent = kilobytes(part, "--apparent-size")
        bench.say(f"{part}: {apparent:.2f} KB a document, {kilobytes(part):.2f} KB in blocks")


def _start_up(bench, kb):
    bare, status, usage = bench.medians(
        [sys.executable, "-c", "import click, msgspec, sqlite3"],
        bench.openkbd(kb, "status"),
        bench.openkbd(kb, "--help"),
        times=21,
    )
    for name, seconds in (("status", status), ("--help", usage)):
        bench.judge(f"{name}, {seconds:.3f} s to {bare:.3f} s", seconds / bare, at_most=2)


def _unchanged(bench, kb):
    empty = bench.new_path()
    bench.run(bench.openkbd(empty, "init"))
    walk, python, again, start_up = bench.medians(
        [sys.executable, "-c", _WALK, kb / "raw"],
        [sys.executable, "-c", "pass"],
        bench.openkbd(kb, "add", kb / "raw"),
        bench.openkbd(empty, "add", empty / "raw"),
    )
    walk -= python
    daemon, empty_daemon = (_daemon_start(bench, base) for base in (kb, empty))
    for name, seconds, fixed in (("add", again, start_up), ("watch", daemon, empty_daemon)):
        figure = f"{name} over unchanged files, {seconds:.2f} s less {fixed:.2f} s to {walk:.2f} s"
        bench.judge(figure, (seconds - fixed) / walk, at_most=5)


def _daemon_start(bench, kb):
    def once():
        began = time.perf_counter()
        with bench.started(bench.openkbd(kb, "watch")) as daemon:
            wait_for_output(daemon, "watching")
            return time.perf_counter() - began

    return statistics.median(once() for _ in range(5))


def _one_more(bench, kb):
    """With the default settle time, and with none, since it hides the rest."""
    numbers = itertools.count()

    def delays(base, flags):
        with bench.started(bench.openkbd(base, "watch", *flags)) as daemon:
            wait_for_output(daemon, "watching")
            for number in itertools.islice(numbers, 21):
                time.sleep(0.5)
                (base / f"raw/late-{number}.md").write_text(corpus.document(_FAR + number))
                closed = time.perf_counter()
                wait_for((base / f"wiki/summaries/late-{number}.md").exists)
                yield time.perf_counter() - closed

    for flags in ((), ("--settle", "0")):
        full, empty = sorted(delays(kb, flags)), statistics.median(delays(bench.new_path(), flags))
        median, name = statistics.median(full), " ".join(("one more file", *flags))
        figure = f"{name}, {median:.3f} s (slowest {full[-1]:.2f} s) to {empty:.3f} s"
        bench.judge(figure, median / empty, at_most=2)


def _recovery(bench, kb):
    """Kill an import of 400 documents once 20 of them are in."""

    def once(attempt):
        (folder := bench.new_path()).mkdir()
        for number in range(400):
            text = corpus.document(_FAR + 1000 * attempt + number)
            (folder / f"cut-{attempt}-{number:03}.md").write_text(text)
        with bench.started(bench.openkbd(kb, "add", folder)) as adding:
            wait_for((kb / f"wiki/summaries/cut-{attempt}-020.md").exists)
            adding.kill()
        usage = bench.run(bench.openkbd(kb, "recover", "--json"))
        report = next(line for line in usage.output.splitlines() if line.startswith("{"))
        if not json.loads(report)["interrupted_runs"]:
            sys.exit("the import ended before it was killed")
        return usage.seconds

    return statistics.median(once(attempt) for attempt in range(1, 6))


def _flushes(bench, size):
    if shutil.which("strace") is None:
        bench.say("flushes: not counted, for want of strace")
        return
    trace, calls = bench.new_path(), "fsync,fdatasync,syncfs,sync,sync_file_range"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", f"trace={calls}", "-o", trace]
    bench.run(strace + bench.openkbd(bench.new_path(), "add", bench.corpus(size)))
    count = len(re.findall(r"^\d+ +\w*sync\w*\(", trace.read_text(), re.MULTILINE))
    bench.judge(f"flushes a document, of {size:,}", count / size, at_most=0.2)
