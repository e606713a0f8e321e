"""What a container costs: against loose files, for one more message, in memory, and to refuse."""

import json
import struct
import zipfile

from openkbd.prepare.containers import limits
from tests.containers import letter, mailbox, zipped
from tests.harness import write

from .. import corpus
from ..checks import require
from .bench import timed


def measure(bench):
    # Memory comes first, since a child's peak starts at this process's.
    for kind, build in (("mbox", _large_mailbox), ("zip", _large_zip)):
        peaks = [_peak(bench, kind, build, size) for size in bench.size([100, 1000], [1, 2])]
        bench.judge(f"{kind}, peak memory of the larger", peaks[1] / peaks[0], at_most=1.2)
    _mailbox(bench, (bench.options.sizes or bench.size([10_000], [5]))[0])
    for name, data in _over_the_limits(bench):
        folder = write(bench.new_path(), {name: data})
        usage = timed(bench.new_base().start, "add", folder, exits=(1,))
        require("over the limit" in usage.stdout, usage.stdout)
        bench.judge(f"{name}, seconds to refuse", usage.seconds, at_most=2)


def _mailbox(bench, count):
    letters = [letter(n, corpus.document(n)) for n in range(count + 1)]
    loose = write(bench.new_path(), {f"{n:06}.eml": text for n, text in enumerate(letters[:-1])})
    packed = write(bench.new_path(), {"all.mbox": mailbox(letters[:-1])})
    bench.settle()
    as_files = timed(bench.new_base().start, "add", loose)
    whole = timed((base := bench.new_base()).start, "add", packed)
    cpu = [usage.own_cpu + usage.children_cpu for usage in (as_files, whole)]
    bench.say(f"{count:,} messages as files: {as_files.seconds:.1f} s, {cpu[0]:.1f} s of CPU")
    bench.say(f"in a mailbox: {whole.seconds:.1f} s, {cpu[1]:.1f} s of CPU")
    bench.judge("the mailbox's CPU time against the files'", cpu[1] / cpu[0], at_most=1.25)
    bench.say(f"unchanged: {timed(base.start, 'add', packed).seconds:.2f} s")
    write(packed, {"all.mbox": mailbox(letters)})
    usage = timed(base.start, "add", packed, "--json")
    counts = json.loads(usage.stdout)["counts"]
    require((counts["added"], counts["skipped"]) == (1, count), counts)
    bench.say(f"one more message: {usage.seconds:.2f} s")
    bench.judge("that against the import", usage.seconds / whole.seconds, at_most=0.1)


def _peak(bench, kind, build, megabytes):
    """Each megabyte is a short text and a file of no use, so that conversion takes little time."""
    (folder := bench.new_path()).mkdir()
    build(file := folder / f"large.{kind}", megabytes)
    usage = timed(bench.new_base().start, "add", folder, "--jobs", 1, "--max-docs", 50)
    bench.say(f"{kind} of {file.stat().st_size / 1e6:,.0f} MB: {usage.peak_mib:.0f} MiB at most")
    file.unlink()
    return usage.peak_mib


def _large_mailbox(file, megabytes):
    text = letter(0, "Short.", {"data.bin": bytes(740_000)})
    with file.open("wb") as out:
        for n in range(megabytes):
            out.write(mailbox([text.replace(b"<0@", b"<%d@" % n)]))


def _large_zip(file, megabytes):
    with zipfile.ZipFile(file, "w") as archive:
        for n in range(megabytes):
            parts = {"note.md": corpus.document(n), "data.bin": bytes(10**6)}
            archive.writestr(f"{n}.zip", zipped(parts, zipfile.ZIP_STORED))


def _over_the_limits(bench):
    """Past a count, the entries are all alike. Past a size, it is only declared."""
    data = zipped({"a.md": "Text"})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")

    def repeated(entry, times):
        size = struct.pack("<I", len(entry) * times)
        return data[:start] + entry * times + data[end : end + 12] + size + data[end + 16 :]

    large = data[start : start + 24] + struct.pack("<I", 400_000_000) + data[start + 28 : end]
    yield "expansion.zip", repeated(large, 3)
    if bench.options.quick:
        return
    yield "files.zip", repeated(data[start:end], limits.MAX_FILES + 1)
    yield "messages.mbox", mailbox([letter(1, "Short.")]) * (limits.MAX_MESSAGES + 1)
    yield "parts.eml", b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 10**6
    deep = wide = zipped({"a.txt": b" " * 10**7})
    for _ in range(limits.MAX_DEPTH):
        deep = zipped({"in.zip": deep}, zipfile.ZIP_STORED)
    yield "depth.zip", deep
    for _ in range(5):
        wide = zipped({f"{n}.zip": wide for n in range(16)})
    yield "nested-expansion.zip", wide
