"""The views of the work: the status, the documents in each state, and one document's history."""

import os
import time
from urllib.parse import parse_qs, quote

from flask import Blueprint, abort, render_template, request

from openkbd.commands import read
from openkbd.commands.status import STATES
from openkbd.kb.layout import Layout
from openkbd.kb.records import State
from openkbd.serve import paging

SHOWN_OF_QUEUE = 10


def history_url(path: str) -> str:
    return f"/history?path={quote(os.fsencode(path))}"


def views(layout: Layout) -> Blueprint:
    blueprint = Blueprint("activity", __name__)

    @blueprint.get("/status")
    def overview() -> str:
        found = read.activity(layout, limit=SHOWN_OF_QUEUE)
        return render_template("status.html", status=found.status, queue=found.queue)

    @blueprint.get(f"/documents/<any({', '.join(STATES)}):state>")
    def documents(state: State) -> str:
        found = read.documents_in(layout, state, limit=paging.ROWS, offset=paging.offset())
        pager = paging.of_rows(found.total)
        return render_template("documents.html", state=state, found=found, paging=pager)

    @blueprint.get("/history")
    def story() -> str:
        # Flask would replace the bytes of a path that is not UTF-8.
        fields = parse_qs(request.query_string.decode("latin-1"), errors="surrogateescape")
        found = read.story(
            layout, request.args.get("name"), os.fsencode(fields.get("path", [""])[0])
        )
        if found is None:
            abort(404, "No document has that name or path.")
        times = {run: time.strftime("%F %T", time.localtime(at)) for run, at in found.times.items()}
        return render_template("history.html", document=found, times=times)

    return blueprint
