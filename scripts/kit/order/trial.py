"""One `openkbd add` into a new knowledge base, and what can be measured of it."""

import itertools
import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.harness import OPENKBD, tree

PROBE = Path(__file__).with_name("probe.py")
BASELINE = "collect-all"
MODES = ("path", "completion", "cost", "manifest", "quality", BASELINE)


@dataclass
class Trial:
    first_commit: float  # seconds from the start of the process, as is `total`
    total: float
    blocked: float
    peak_staging: int  # bytes
    names: dict[Path, str]  # of the documents that were added, in commit order
    wiki_hash: int


def run_trial(kb, folder, mode, jobs, listed):
    """`listed` is the order for a manifest. The knowledge base stays until the next trial."""
    shutil.rmtree(kb, ignore_errors=True)
    events, manifest = kb.with_name("events.json"), kb.with_name("order.txt")
    arguments = ["--kb-dir", kb, "add", folder, "--json", "--jobs", str(jobs)]
    arguments += ["--order", "path" if mode == BASELINE else mode]
    if mode == "manifest":
        manifest.write_text("".join(f"./{path.relative_to(folder)}\n" for path in listed))
        arguments += ["--order-file", manifest]
    style = BASELINE if mode == BASELINE else "streaming"
    start = time.monotonic()
    done = subprocess.run(
        [sys.executable, PROBE, events, style, *arguments], capture_output=True, text=True
    )
    total = time.monotonic() - start
    documents = json.loads(done.stdout)["documents"] if done.stdout else []
    names = {Path(one["path"]): one["name"] for one in documents if one["outcome"] == "added"}
    if not names:
        sys.exit(f"{mode} order added nothing from {folder}:\n{done.stderr}")
    seen = json.loads(events.read_text())
    return Trial(
        first_commit=seen["commits"][0][2] - start,
        total=total,
        blocked=_blocked(seen, collects=mode in ("quality", BASELINE)),
        peak_staging=_peak_staging(seen),
        names=names,
        wiki_hash=hash(tuple((tree(kb / "wiki") | {"log.md": None}).items())),
    )


def supported_files(kb, folder):
    """Return what `add` would take from the folder, in path order."""
    shutil.rmtree(kb, ignore_errors=True)
    command = [OPENKBD, "--kb-dir", kb, "add", folder, "--dry-run", "--json"]
    return [Path(one["path"]) for one in json.loads(subprocess.check_output(command))["documents"]]


def _blocked(seen, *, collects):
    """Return for how long some prepared document was held back by one that was not."""
    prepared = {path: when for path, when, _ in seen["prepared"]}
    times = [prepared[path] for paths, *_ in seen["commits"] for path in paths if path in prepared]
    if collects:
        return seen["commits"][0][1] - min(times)
    blocked = covered_until = 0.0
    for ready, free in sorted(zip(times, itertools.accumulate(times, max), strict=True)):
        blocked += max(0.0, free - max(ready, covered_until))
        covered_until = max(covered_until, free)
    return blocked


def _peak_staging(seen):
    """Return the most bytes that were prepared and not yet committed."""
    sizes = {path: size for path, _, size in seen["prepared"]}
    changes = [(when, size) for _, when, size in seen["prepared"]]
    changes += [(end, -sizes.get(path, 0)) for paths, _, end in seen["commits"] for path in paths]
    return max(itertools.accumulate(change for _, change in sorted(changes)))
