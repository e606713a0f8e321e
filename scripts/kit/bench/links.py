"""What one more citation costs, of a document that nothing cites and of one that all cite."""

import statistics

from tests.harness import write

from ..checks import require
from .bench import timed


def measure(bench):
    count = (bench.options.sizes or bench.size([10_000], [3]))[0]
    rounds, base, costs = bench.size(7, 1), bench.new_base(), {"hub": [], "lone": []}
    texts = {f"{n // 1000}/c{n:06}.md": f"Remark {n} is on [[hub]].\n" for n in range(count)}
    texts |= {"hub.md": "All cite this.\n"} | {
        f"lone{n}.md": f"Aside {n}.\n" for n in range(rounds)
    }
    folder = write(bench.new_path(), texts)
    bench.settle()
    timed(base.start, "add", folder)
    for n in range(rounds):
        for kind, target in (("hub", "hub"), ("lone", f"lone{n}")):
            write(folder, {(file := f"on-{kind}-{n}.md"): f"Reply {n} is on [[{target}]].\n"})
            usage = timed(base.start, "add", folder / file)
            costs[kind].append(usage.own_cpu)
    page = base.page("summaries/hub")
    require("## Cited by" in page and "## Cited by" in base.page("summaries/lone0"), page)
    bench.judge(f"kB in the summary that {count:,} cite", len(page) / 1000, at_most=10)
    more, first = map(statistics.median, costs.values())
    bench.say(f"the owner's CPU for a first citation: {first:.2f} s, for one more: {more:.2f} s")
    bench.judge("one more against the first", more / first, at_most=1.2)
