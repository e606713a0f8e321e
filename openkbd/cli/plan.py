"""Showing what a dry run found."""

import os
from collections import Counter
from collections.abc import Iterator

from openkbd.cli.display import frontier_counts_line
from openkbd.cli.output import short_path, table
from openkbd.commands.preview import Plan, PlannedDocument
from openkbd.crawl.preview import CrawlPlan

_ACTIONS = {
    "ingest": "to ingest",
    "unchanged": "unchanged",
    "fail": "that would fail",
    "queue": "to stay queued",
}


def plan_lines(plan: Plan) -> Iterator[str]:
    here = os.getcwd()
    rows = [_cells(document, here) for document in plan.documents]
    scores = dict.fromkeys(name for document in plan.documents for name in document.scores)
    columns = ["rank", "input", "path", *scores, "tokens", "action", "unavailable", "tie-break"]
    columns = [name for name in dict.fromkeys(columns) if any(row.get(name) for row in rows)]
    if rows:
        heading = tuple(name.upper().replace("_", " ") for name in columns)
        yield from table([heading, *(tuple(row.get(c, "") for c in columns) for row in rows)])
    counts = Counter(document.action for document in plan.documents)
    parts = [f"{counts[action]:,} {text}" for action, text in _ACTIONS.items() if counts[action]]
    if plan.tokens is not None:
        parts.append(f"about {plan.tokens:,} tokens")
    yield f"In {plan.order} order: {', '.join(parts) or 'no documents'}. Nothing was changed."


def _cells(document: PlannedDocument, here: str) -> dict[str, str]:
    scores = document.scores.items()
    return {
        **{name: f"{v:.3g}" if isinstance(v, float) else str(v) for name, v in scores},
        "rank": str(document.rank),
        "input": str(document.input_index),
        "path": short_path(document.path, here),
        "tokens": "" if document.tokens is None else f"{document.tokens:,}",
        "action": document.action,
        "unavailable": ", ".join(document.unavailable),
        "tie-break": document.tie_break or "",
    }


def frontier_lines(plan: CrawlPlan) -> Iterator[str]:
    rows = [
        (
            str(e.demand),
            str(e.depth),
            f"held by --{e.blocked_by.replace('_', '-')}" if e.blocked_by else e.state,
            f"{e.url}: {e.reason}" if e.reason else e.url,
        )
        for e in plan.frontier
    ]
    if rows:
        yield from table([("DEMAND", "DEPTH", "STATE", "URL"), *rows])
    held = Counter(e.blocked_by for e in plan.frontier if e.blocked_by)
    yield f"{frontier_counts_line(plan.residual, held)} Nothing was fetched."
