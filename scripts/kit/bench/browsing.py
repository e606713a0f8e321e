"""What each kind of page takes in the browser view."""

import statistics
import time

from tests.serve.site import Site

from ..checks import require


def time_pages(bench, kb):
    """Return the usual and the most milliseconds of each, by its kind."""
    name = min(kb.wiki.glob("summaries/*0.md")).stem
    term = max(kb.wiki.glob("concepts/*-*.md"), key=lambda page: page.stat().st_size).stem
    paths = {
        "the home page": "/",
        "a summary": f"/wiki/summaries/{name}.md",
        "a source": f"/wiki/sources/{name}.md?quote=published+anything",
        "a much used term": f"/wiki/concepts/{term}.md",
        "the concepts": "/pages/concepts",
        "a history": f"/history?name={name}",
        "the documents": "/documents",
        "the documents, filtered": "/documents?format=md&sort=-title",
        "the status": "/status",
        "a search": f"/search?q={term.replace('-', '+')}",
        "a question": f"/ask?q=How+many+weeks+were+spent+on+{term.replace('-', '+')}",
    }
    site = Site(kb)

    def milliseconds(path):
        began = time.perf_counter()
        require(site.get(path).status == 200, f"{path} failed")
        return 1000 * (time.perf_counter() - began)

    times = {}
    for kind, path in paths.items():
        first, *later = (milliseconds(path) for _ in range(bench.size(16, 2)))
        times[kind] = statistics.median(later), max(first, *later)
    site.server.stop()
    return times


def compare(bench, small, large):
    for kind, (usual, slowest) in large.items():
        figure = f"{kind}, {usual:.0f} ms (slowest {slowest:.0f}) to {small[kind][0]:.0f} ms"
        bench.judge(figure, usual / small[kind][0], at_most=2)
