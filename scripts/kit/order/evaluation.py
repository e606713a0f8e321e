"""The commit orders, and collect-all-then-commit, side by side. Tables are printed as Markdown."""

import statistics
import tempfile
import time
from pathlib import Path

from openkbd import ordering

from . import batches
from .measures import Wiki, kendall_tau
from .trial import BASELINE, MODES, run_trial, supported_files

SHARES = (0.10, 0.25, 0.50)
VOCABULARIES = {"Zipf's law over 50,000 words": (50_000, 1), "8,000 words evenly": (8000, 0)}


class Evaluation:
    def __init__(self, scratch, jobs, repeats, is_quick):
        self._scratch, self._kb = scratch, scratch / "kb"
        self._jobs, self._repeats, self._is_quick = jobs, repeats, is_quick
        self._sentences = []
        self.curves = {}

    def collection(self, folder):
        names = self._trial(folder, "path").names
        wiki = Wiki(self._kb / "wiki", names)
        self._sentences += batches.sentences_of(wiki.texts.values())
        reading = reading_order(folder)
        trials = self._speed(f"{folder.name}: {len(names)} documents", folder, MODES, reading)
        orders = {mode: list(trials[mode][0].names) for mode in MODES}
        orders["greedy"] = wiki.greedy_order()
        curves = self.curves[folder.name] = {m: wiki.touched(orders[m]) for m in orders}
        cuts = [max(1, round(share * len(names))) for share in SHARES]
        agreement = self._agreement(folder, reading, orders) if reading else {}
        print_table(
            f"After 10 / 25 / 50% of the documents; {wiki.pages} concept pages in all",
            ["order", "pages touched", "redundancy", *["agreement", "scrambled"] * bool(reading)],
            [
                [
                    mode,
                    " / ".join(str(curves[mode][cut]) for cut in cuts),
                    " / ".join(f"{wiki.redundancy(order[:cut]):.2f}" for cut in cuts),
                    *agreement.get(mode, ["", ""] * bool(reading)),
                ]
                for mode, order in orders.items()
            ],
        )
        ratio = curves["quality"][cuts[1]] / max(1, curves["path"][cuts[1]])
        print(f"At 25%, quality order touches {ratio:.2f} times as many pages as path order.\n")

    def slow_first_file(self):
        first, count = (20_000, 2) if self._is_quick else (5_000_000, 300)
        sizes = [first] + [2000] * count
        folder = batches.write_batch(self._scratch / "slow", self._sentences, sizes)
        self._speed(f"A slow first file: {first / 1e6:g} MB, then {count} notes", folder, MODES)

    def many_documents(self, count, size):
        folder = batches.write_batch(self._scratch / f"of-{size}", self._sentences, [size] * count)
        title = f"{count:,} documents of {size // 1000} KB"
        trials = self._speed(title, folder, ("path", "quality", BASELINE))
        ratio = median(trials[BASELINE], "first_commit") / median(trials["path"], "first_commit")
        print(f"Streaming's first commit comes {ratio:.1f} times sooner than collect-all's.\n")

    def _trial(self, folder, mode, listed=(), jobs=None):
        return run_trial(self._kb, folder, mode, jobs or self._jobs, listed)

    def _speed(self, title, folder, modes, reading=None):
        """Modes take turns, so that a busy spell of the machine falls on all alike."""
        listed = "manifest" in modes and (reading or supported_files(self._kb, folder)[::-1])
        trials = {mode: [] for mode in modes}
        for _ in range(self._repeats):
            for mode in modes:
                trials[mode].append(self._trial(folder, mode, listed))
        rows = []
        for mode, timed in trials.items():
            more_jobs = () if self._is_quick else [self._jobs + 3]
            runs = timed + [self._trial(folder, mode, listed, jobs) for jobs in more_jobs]
            rows.append(
                [
                    mode,
                    *(f"{median(timed, of):.2f} s" for of in ("first_commit", "total", "blocked")),
                    f"{median(timed, 'peak_staging') / 1e6:.2f} MB",
                    len({tuple(run.names) for run in runs}),
                    len({run.wiki_hash for run in runs}),
                ]
            )
        columns = ["first commit", "total", "waited for order", "peak staging", "orders", "wikis"]
        print_table(title, ["order", *columns], rows)
        return trials

    def _agreement(self, folder, reading, orders):
        """Return Kendall's tau with the reading order: as named, and with scrambled names."""
        scrambled = {mode: [] for mode in MODES}
        for seed in range(self._repeats):
            copy = self._scratch / f"{folder.name}-scrambled-{seed}"
            renamed = batches.scramble(reading, copy, seed)
            for mode in MODES:
                order = self._trial(copy, mode, renamed).names
                scrambled[mode].append(kendall_tau(order, renamed))
        return {
            mode: [f"{kendall_tau(orders[mode], reading):.2f}", f"{statistics.fmean(taus):.2f}"]
            for mode, taus in scrambled.items()
        }


def reading_order(folder):
    listing = folder.with_name(f"{folder.name}.order.txt")
    lines = listing.read_text().splitlines() if listing.exists() else []
    return [folder / line for line in lines if line.strip() and not line.startswith("#")]


def time_ordering(count):
    for label, (vocabulary, skew) in VOCABULARIES.items():
        surveyed = list(batches.surveys(count, vocabulary, skew))
        start = time.process_time()
        inputs = [ordering.describe(n, path, 1, survey=s) for n, (path, s) in enumerate(surveyed)]
        ordering.order("quality", inputs)
        print(f"Ordering {count:,} surveys, {label}: {time.process_time() - start:.1f} s of CPU")


def median(trials, measure):
    return statistics.median(getattr(trial, measure) for trial in trials)


def print_table(title, columns, rows):
    print(f"{title}\n")
    for row in [columns, ["---"] * len(columns), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def evaluate(folders, jobs, repeats, count, *, is_quick=False):
    """Print every table, and return the coverage curves. `count` is a large batch's size."""
    with tempfile.TemporaryDirectory() as scratch:
        evaluation = Evaluation(Path(scratch).resolve(), jobs, repeats, is_quick)
        for folder in folders:
            evaluation.collection(folder.resolve())
        evaluation.slow_first_file()
        if count:
            evaluation.many_documents(count, 2000)
            evaluation.many_documents(count, 10_000)
            time_ordering(10 * count)
    return evaluation.curves
