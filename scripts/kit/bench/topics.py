"""What topics and near-copies add to an import, and how long they keep a commit waiting."""

import time

from openkbd.catalog import snapshot
from openkbd.collection.topics import find_topics
from openkbd.kb.layout import Layout
from openkbd.prepare.profile import packed_words, text_sketch

from ..checks import require


def measure(bench, kb, import_cpu):
    require(kb.json("topics"), "the documents form no topics, so most of the work was not done")
    bench.judge("characters of the overview", len(kb.page("overview")), at_most=12_000)

    started = time.process_time()
    for file in kb.raw.glob("*/*.md"):
        packed_words(text := file.read_text(errors="replace"))
        text_sketch(text)
    reading = time.process_time() - started
    clustering, longest = snapshot.read_indexed(Layout(kb.root), _time_steps)
    bench.say(f"CPU: {reading:.1f} s for words and sketches, and {clustering:.1f} s for topics")
    bench.judge("per cent of the import's", 100 * (reading + clustering) / import_cpu, at_most=15)
    bench.judge("ms of the longest step", 1000 * longest, at_most=100)


def _time_steps(catalog):
    started = last = time.process_time()
    longest = 0.0
    for _ in find_topics(catalog):
        longest = max(longest, time.process_time() - last)
        last = time.process_time()
    return last - started, longest
