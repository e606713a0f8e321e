"""What searches and questions take in a large base, start-up aside, and what the index cost."""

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
    time_queries(bench, kb)
    for file in kb.state.glob("search.db*"):
        file.unlink()
    usage = timed(kb.start, "search", "anything")
    figure = f"indexing afresh, {usage.own_cpu:.1f} s of CPU to the rest of the import's"
    bench.judge(figure, usage.own_cpu / (import_cpu - usage.own_cpu), at_most=0.15)


def time_queries(bench, kb):
    base = openkbd.open(kb.root)
    searches = {kind: _ms(base.search, query) for kind, query in _queries(kb.raw).items()}
    for kind, ms in searches.items():
        bench.judge(f"ms to search for {kind}", ms, at_most=50)
    asks = [_ms(base.ask, question) for question in _questions(kb.raw)]
    for name, pick in (("median", statistics.median), ("slowest", max)):
        ask, search = pick(asks), pick(searches.values())
        figure = f"the {name} question to the {name} search, {ask:.0f} ms to {search:.0f} ms"
        bench.judge(figure, ask / search, at_most=10)


def _ms(method, text):
    times = timeit.repeat(partial(method, text), "gc.enable()", number=1, repeat=9)
    return 1000 * statistics.median(times)


def _questions(folder):
    """Each is a sentence of a document, less its numbers."""
    for file in itertools.islice(sorted(folder.rglob("*.md")), 0, _SAMPLE, _SAMPLE // 10):
        sentence = re.findall(r"[A-Z][^.#\n]{40,}", file.read_text())[-1]
        yield re.sub(r"\d+", "how many", sentence) + "?"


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
