"""What a search takes in a large base, start-up aside, and what its index cost the import."""

import itertools
import re
import statistics
import timeit
from collections import Counter
from functools import partial

import openkbd

from .bench import timed

_SAMPLE = 500  # documents, whose words make the queries


def measure(bench, kb, import_cpu):
    base = openkbd.open(kb.root)
    for kind, query in _queries(kb.raw).items():
        search = partial(base.search, query)
        seconds = statistics.median(timeit.repeat(search, "gc.enable()", number=1, repeat=9))
        bench.judge(f"ms to search for {kind}", 1000 * seconds, at_most=50)
    for file in kb.state.glob("search.db*"):
        file.unlink()
    usage = timed(kb.start, "search", "anything")
    figure = f"indexing afresh, {usage.own_cpu:.1f} s of CPU to the rest of the import's"
    bench.judge(figure, usage.own_cpu / (import_cpu - usage.own_cpu), at_most=0.15)


def _queries(folder):
    files = itertools.islice(folder.rglob("*.md"), _SAMPLE)
    texts = [re.findall(r"[a-z]{5,}", file.read_text().lower()) for file in files]
    words = [word for word, _ in Counter(w for text in texts for w in set(text)).most_common()]
    return {
        "the rarest word": words[-1],
        "a middling word": words[len(words) // 10],
        "the commonest word": words[0],
        "the three commonest": " ".join(words[:3]),
        "a phrase of the two commonest": f'"{words[0]} {words[1]}"',
    }
