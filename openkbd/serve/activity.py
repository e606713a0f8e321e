"""The views of the work: the status, the documents in each state, and one document's history."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from flask import Blueprint, abort, render_template, request

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commands.status import STATES, history, some_documents, status
from openkbd.kb.layout import Layout
from openkbd.kb.records import Claimed, Outcome, Queued, Released, State
from openkbd.serve import paging

SHOWN_OF_QUEUE = 10


class Step(NamedTuple):
    run: int | None
    what: str
    detail: str = ""


def history_url(path: str) -> str:
    return f"/history?path={quote(os.fsencode(path))}"


def views(layout: Layout) -> Blueprint:
    blueprint = Blueprint("activity", __name__)

    @blueprint.get("/status")
    def overview() -> str:
        found = status(layout)
        queue = some_documents(layout, "claimed", SHOWN_OF_QUEUE, 0)
        if room := SHOWN_OF_QUEUE - len(queue):
            queue += some_documents(layout, "queued", room, 0)
        return render_template("status.html", status=found, queue=queue)

    @blueprint.get(f"/documents/<any({', '.join(STATES)}):state>")
    def documents(state: State) -> str:
        total = snapshot.read(layout, lambda view: view.catalog.documents.counts().get(state, 0))
        found = some_documents(layout, state, paging.ROWS, paging.offset())
        return render_template(
            "documents.html",
            state=state,
            total=total,
            documents=found,
            paging=paging.of_rows(total),
        )

    @blueprint.get("/history")
    def story() -> str:
        document = snapshot.read(layout, lambda view: _wanted_document(layout, view.catalog))
        if document is None:
            abort(404, "No document has that name or path.")
        path = layout.shown(document.path)
        steps = list(_steps(layout, path))
        numbers = {step.run for step in steps if step.run}
        runs = snapshot.read(
            layout, lambda view: [*filter(None, map(view.catalog.runs.get, numbers))]
        )
        return render_template(
            "history.html",
            document=document,
            path=path,
            steps=steps[::-1],
            commands={run.run: run.command for run in runs},
            times={run.run: time.strftime("%F %T", time.localtime(run.time)) for run in runs},
        )

    return blueprint


def _wanted_document(layout: Layout, catalog: Catalog) -> Document | None:
    if name := request.args.get("name"):
        return catalog.documents.named(name)
    # Flask would replace the bytes of a path that is not UTF-8.
    fields = parse_qs(request.query_string.decode("latin-1"), errors="surrogateescape")
    return catalog.documents.get(layout.key(os.fsencode(fields.get("path", [""])[0])))


def _steps(layout: Layout, path: str) -> Iterator[Step]:
    for _, record in history(layout, path):
        match record:
            case Queued():
                yield Step(record.run, "queued")
            case Claimed(attempt=attempt):
                yield Step(record.run, "claimed", f"attempt {attempt}" if attempt > 1 else "")
            case Released(owner_died=died):
                yield Step(None, "queued again", "its owner died" if died else "the run stopped")
            case Outcome(moved_from=bytes() as origin):
                yield Step(record.run, record.outcome, f"from {layout.shown(origin)}")
            case Outcome():
                yield Step(record.run, record.outcome, record.reason or "")
