"""Imports of growing size, and what everyday work costs in the bases that they leave."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time

from tests.harness import OPENKBD, write

from .. import corpus, plots
from ..checks import require, wait_for
from . import browsing, searching, topics
from .bench import Spread, running, timed
from .daemon import delay

_WALK = """
import os, sys
folders = [sys.argv[1]]
while folders:
    for entry in os.scandir(folders.pop()):
        folders.append(entry.path) if entry.is_dir() else entry.stat()
"""
_FAR = 10**6  # past the number of any document of an import


def measure(bench):
    sizes = sorted(bench.options.sizes or bench.size([1000, 10_000, 100_000], [30]))
    per_document, recoveries, pages = {}, {}, {}
    # A cold start would slow the smallest import, and flatter the ratio.
    timed(bench.new_base().start, "add", bench.corpus(bench.size(100, 1)))
    for size in sizes:
        kb = bench.new_base()
        usage = timed(kb.start, "add", bench.corpus(size, kb.raw))
        per_document[size] = [1000 * seconds / size for seconds in usage[:3]]
        wall, owner, workers = per_document[size]
        bench.say(
            f"{size:,} documents: {usage.seconds:.1f} s, {size / usage.seconds:.0f} a second; each "
            f"{wall:.2f} ms, CPU {owner:.2f} ms in the owner and {workers:.2f} ms in workers; "
            f"{usage.peak_mib:.0f} MiB"
        )
        if size in (sizes[0], sizes[-1]):
            pages[size] = browsing.time_pages(bench, kb)
        if size == sizes[-1]:
            browsing.compare(bench, pages[sizes[0]], pages[size])
            smaller = sizes[-2:][0]
            for name, growth in _growth(per_document[smaller], per_document[size]):
                bench.judge(f"{name} per document, to that at {smaller:,}", growth, at_most=1.2)
            bench.judge("peak MiB of the largest process", usage.peak_mib, at_most=300)
            _disk_use(bench, kb, size)
            _start_up(bench, kb)
            _unchanged(bench, kb)
            _one_more(bench, kb)
            topics.measure(bench, kb, usage.cpu)
            searching.measure(bench, kb, usage.cpu)
        if size in (sizes[0], sizes[-1]):
            recoveries[size] = _recovery(bench, kb)
        shutil.rmtree(kb.root)
    large, small = recoveries[sizes[-1]], recoveries[sizes[0]]
    bench.judge(f"recovery, {large} to {small}", large.median / small.median, at_most=2)
    _flushes(bench, bench.size(5000, 3))
    if bench.options.plot:
        bench.options.plot.write_text(plots.scale(per_document))


def _growth(small, large):
    return ("time", large[0] / small[0]), ("CPU", sum(large[1:]) / sum(small[1:]))


def _disk_use(bench, kb, size):
    def kilobytes(part, *flags):
        used = subprocess.check_output(["du", "-sB1", *flags, kb.root / part]).split()[0]
        return int(used) / size / 1000

    timed(kb.start, "search", "anything")  # a small import leaves the index to the first search
    state = [f".openkbd/{part}" for part in ("journal", "digests", "catalog.db", "search.db", "")]
    for part in ("raw", "wiki", *state, ".openkb"):
        apparent = kilobytes(part, "--apparent-size")
        bench.say(f"{part}: {apparent:.2f} KB a document, {kilobytes(part):.2f} KB in blocks")


def _start_up(bench, kb):
    python = (bench.processes.start, sys.executable, "-c", "import click, msgspec, sqlite3")
    bare, status, usage = bench.spreads(
        python, (kb.start, "status"), (kb.start, "--help"), times=21
    )
    for name, seconds in (("status", status), ("--help", usage)):
        bench.judge(f"{name}, {seconds} to {bare}", seconds.median / bare.median, at_most=2)


def _unchanged(bench, kb):
    (empty := bench.new_base()).run("init")
    walk, python, again, start_up = bench.spreads(
        (bench.processes.start, sys.executable, "-c", _WALK, kb.raw),
        (bench.processes.start, sys.executable, "-c", "pass"),
        *((base.start, "add", base.raw) for base in (kb, empty)),
        times=7,
    )
    walk = walk.median - python.median
    daemon, empty_daemon = (_daemon_start(bench, base) for base in (kb, empty))
    for name, seconds, fixed in (("add", again, start_up), ("watch", daemon, empty_daemon)):
        figure = f"{name} over unchanged files, {seconds} less {fixed} to {walk:.2f} s"
        bench.judge(figure, (seconds.median - fixed.median) / walk, at_most=5)


def _daemon_start(bench, kb):
    def once():
        began = time.perf_counter()
        with running(kb.start("watch"), "watching"):
            return time.perf_counter() - began

    return Spread.of(once() for _ in range(bench.size(5, 1)))


def _one_more(bench, kb):
    """The files come for long enough to meet the work that the daemon puts off."""

    def delays(base, count, *flags, first=_FAR):
        with running(base.start("watch", *flags), "watching"):
            return Spread.of(delay(bench, base, first + n) for n in range(bench.size(count, 1)))

    registry = kb.root / ".openkb/hashes.json"
    before = registry.stat().st_mtime_ns
    full, empty = delays(kb, 200), delays(bench.new_base(), 21)
    require(registry.stat().st_mtime_ns != before, "the daemon never got to its deferred work")
    bench.judge(f"one more file, {full} to {empty}", full.median / empty.median, at_most=2)
    bench.judge("the slowest, to the empty base's median", full.slowest / empty.median, at_most=3)
    # The settle time hides the rest.
    full, empty = (delays(b, 21, "--settle", "0", first=_FAR + 500) for b in (kb, bench.new_base()))
    bench.judge(f"with --settle 0, {full} to {empty}", full.median / empty.median, at_most=2)


def _recovery(bench, kb):
    """Kill an import of 400 documents once 20 of them are in."""

    def once(attempt):
        first = _FAR + 1000 * attempt
        files = {f"cut-{attempt}-{n:03}.md": corpus.document(first + n) for n in range(400)}
        adding = kb.start("add", write(bench.new_path(), files))
        wait_for(lambda: kb.has(f"summaries/cut-{attempt}-020"), "the import", pause=0.002)
        adding.stop(signal.SIGKILL, expect=None)
        usage = timed(kb.start, "recover", "--json")
        require(json.loads(usage.stdout)["interrupted_runs"], "the import ended before the kill")
        return usage.seconds

    return Spread.of(once(1 + attempt) for attempt in range(bench.size(5, 1)))


def _flushes(bench, size):
    if shutil.which("strace") is None:
        bench.say("flushes: not counted, for want of strace")
        return
    trace, calls = bench.new_path(), "fsync,fdatasync,syncfs,sync,sync_file_range"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", f"trace={calls}", "-o", trace]
    adding = (OPENKBD, "--kb-dir", bench.new_path(), "add", bench.corpus(size))
    timed(bench.processes.start, *strace, *adding)
    count = len(re.findall(r"^\d+ +\w*sync\w*\(", trace.read_text(), re.MULTILINE))
    bench.judge(f"flushes a document, of {size:,}", count / size, at_most=0.1)
