"""The daemon with default settings: how soon it takes a file, what it costs idle, and a soak."""

import hashlib
import os
import random
import shutil
import statistics
import time
from pathlib import Path

from tests.harness import without_originals, write

from .. import proc
from ..checks import require, wait_for
from ..corpus import document


def delay(bench, kb, number):
    """Return the seconds from a small file's close to its summary."""
    time.sleep(bench.size(random.Random(number).expovariate(2), 0))
    write(kb.raw, {f"late-{number}.md": document(number)})
    closed = time.perf_counter()
    wait_for(lambda: kb.has(f"summaries/late-{number}"), "a summary", pause=0.002)
    return time.perf_counter() - closed


def latency(bench):
    daemon = (kb := bench.new_base()).watch()
    delays = {"a worker is up": [delay(bench, kb, number) for number in range(bench.size(31, 1))]}
    for number in bench.size(range(31, 36), ()):
        wait_for(lambda: not proc.children_of(daemon.pid), "the workers to go", pause=0.1)
        delays.setdefault("after an idle spell", []).append(delay(bench, kb, number))
    daemon.stop()
    for label, times in delays.items():
        figure = f"{label}, median seconds of {len(times)} files (slowest {max(times):.3f})"
        bench.judge(figure, statistics.median(times), at_most=0.3)


def idle(bench):
    """Memory 30 s after a large drop is done, and CPU time from then on."""
    daemon = (kb := bench.new_base()).watch()
    count = max(bench.options.sizes or [bench.size(10_000, 3)])
    bench.corpus(count, kb.raw)

    def is_idle():
        counts = kb.json("status")["counts"]
        others = sum(counts[state] for state in ("queued", "claimed", "missing", "failed"))
        return counts["committed"] + counts["duplicate"] == count and not others

    wait_for(is_idle, "the import", patience=120 + count, pause=1)
    time.sleep(bench.size(29, 0))
    pids = [daemon.pid, *proc.children_of(daemon.pid)]
    before = list(map(proc.stat, pids))
    time.sleep(seconds := bench.options.idle_seconds or bench.size(120, 0.1))
    after = list(map(proc.stat, pids))
    daemon.stop()
    start, end = (sum(s.own_cpu + s.children_cpu for s in stats) for stats in (before, after))
    bench.say(f"{count:,} documents, {len(pids)} process(es)")
    bench.judge("per cent of a core", 100 * (end - start) / seconds, at_most=0.5)
    bench.judge("MiB resident", sum(stat.resident_mib for stat in before), at_most=80)


class Churn:
    """Random changes to a folder that stays at about one size."""

    def __init__(self, folder, size, seed):
        self._folder, self._size = folder, size
        self._random = random.Random(seed)
        self.changes = 0

    def files(self):
        return sorted(self._folder.rglob("*.md"))

    def change(self):
        self.changes += 1
        files = self.files()
        if len(files) < self._size:
            self._new_path().write_text(self._text())
            return
        file, other = self._random.sample(files, 2)
        match self._random.choice(["edit", "save", "rename", "move", "copy", "replace", "delete"]):
            case "edit":
                file.write_text(self._text())
            case "save":
                (scratch := file.with_suffix(".tmp")).write_text(self._text())
                scratch.replace(file)
            case "rename":
                file.rename(self._new_path())
            case "move" if self._random.random() < 0.1:
                file.parent.rename(self._folder / f"folder-{self.changes}")
            case "move":
                file.replace(other.with_name(file.name))
            case "copy" if len(files) < 1.1 * self._size:
                shutil.copy(file, self._new_path())
            case "replace":
                file.replace(other)
            case _:
                file.unlink()

    def _text(self):
        return document(self._random.randrange(10**6))

    def _new_path(self):
        folders = sorted(self._folder.iterdir())
        if len(folders) < 20:
            folders = [self._folder / f"folder-{self.changes}"]
            folders[0].mkdir()
        return self._random.choice(folders) / f"note-{self.changes}.md"


def soak(bench):
    """Ten changes a second. Then hold the wiki against a fresh build of the same files."""
    daemon = (kb := bench.new_base()).watch("--on-delete", "remove")
    churn, samples = Churn(kb.raw, bench.size(200, 6), bench.options.seed), []
    minutes = bench.options.minutes or bench.size(10, 0)
    end = time.monotonic() + 60 * minutes
    while time.monotonic() < end or churn.changes < 12:
        churn.change()
        time.sleep(random.Random(churn.changes).expovariate(10))
        descriptors = len(os.listdir(f"/proc/{daemon.pid}/fd"))
        samples.append((proc.stat(daemon.pid).resident_mib, descriptors))
    files = {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in churn.files()}

    def caught_up():
        listed = [found for found in kb.json("list") if found["state"] != "removed"]
        is_done = all(found["state"] in ("committed", "duplicate") for found in listed)
        return is_done and {found["path"]: found["hash"] for found in listed} == files and listed

    documents = wait_for(caught_up, "`list` to match the folder", pause=1)
    daemon.stop()

    quarter = len(samples) // 4  # the first fills the folder and the caches
    (memory, descriptors), (last_memory, last_descriptors) = (
        map(statistics.median, zip(*part, strict=True))
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    bench.say(f"{churn.changes:,} changes in {minutes:g} min; the second quarter, then the last:")
    bench.judge(f"{memory:.1f} to {last_memory:.1f} MiB", last_memory / memory, at_most=1.05)
    more = last_descriptors - descriptors
    bench.judge(f"descriptors beyond {descriptors:g}", more, at_most=2)  # a worker's pipes
    _require_as_fresh(kb, bench.new_base(), documents)
    bench.say("the wiki equals a fresh build")


def _require_as_fresh(kb, fresh, documents):
    """A name outlives renames, so the fresh build gets each file under that name, in order."""
    kb.run("resume")  # the daemon may not have got to the topics
    require(not (problems := kb.json("verify", expect=None)["problems"]), problems)
    for index, found in enumerate(documents):
        name = f"{index:06d}/{found['name']}.md" if found["name"] else f"copies/{index}.md"
        write(fresh.raw, {name: Path(found["path"]).read_bytes()})
    fresh.run("add", fresh.raw)
    ours, theirs = (without_originals(base.pages()) for base in (kb, fresh))
    require(ours == theirs, f"{kb.wiki} differs from {fresh.wiki}")
