"""The addresses that search and ask."""

import re

from flask import Flask, render_template, request

from openkbd.commands import read
from openkbd.commands.ask import ask
from openkbd.kb.layout import Layout
from openkbd.search.find import Hit
from openkbd.serve.links import quote_url
from openkbd.serve.paging import offset, pages_of

RESULTS = 20
MOST_RESULTS = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])")
_SHORTEST_QUOTE = 50  # characters; a shorter sentence may stand in several places


def add_views(app: Flask, layout: Layout) -> None:
    app.jinja_env.filters.update(hit_url=_hit_url)

    @app.get("/search")
    def results() -> str:
        query, start = request.args.get("q", ""), offset(RESULTS)
        found = read.search(layout, query, limit=min(start + RESULTS + 1, MOST_RESULTS))
        shown = {"hits": found.hits[start : start + RESULTS], **pages_of(len(found.hits), RESULTS)}
        return render_template("search.html", query=query, found=found, **shown)

    @app.get("/ask")
    def answer() -> str:
        query = request.args.get("q", "").strip()
        return render_template("ask.html", query=query, asked=ask(layout, query) if query else None)


def _hit_url(hit: Hit) -> str:
    """It opens at the sentences of the snippet that hold the first match."""
    if not hit.highlights:
        return quote_url(hit.page, "")
    first, last = hit.highlights[0]
    cuts = [0, *(cut.end() for cut in _SENTENCE_END.finditer(hit.snippet)), len(hit.snippet)]
    start = max(cut for cut in cuts if cut <= first)
    end = min((cut for cut in cuts if cut >= last), default=len(hit.snippet))
    before = "" if end - start >= _SHORTEST_QUOTE else hit.snippet[:start]
    return quote_url(hit.page, hit.snippet[start:end], before, hit.snippet[first:last])
