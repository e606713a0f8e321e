"""The modes. All but `quality` are a plain sort, and open no file."""

import math
from collections.abc import Sequence
from typing import Any

from openkbd.ordering.model import OrderInput, Placement


def order(mode: str, inputs: Sequence[OrderInput], listed: Sequence[bytes] = ()) -> list[Placement]:
    """`inputs` are in path order. `listed` holds a manifest's absolute paths."""
    if mode == "quality":
        from openkbd.ordering.quality import selection

        return selection.order(inputs)
    if mode == "manifest":  # a listed file may be no input, as when it is unchanged
        entries = {path: {"entry": entry} for entry, path in enumerate(listed, 1)}
        scores = {one.input_index: entries.get(one.source_path, {}) for one in inputs}
        return _ascending(scores, "entry", "manifest")
    if mode == "cost":
        costs = {one.input_index: _cost_scores(one) for one in inputs}
        return _ascending(costs, "estimated_cost", "estimated_cost")
    # Of completion order, only the order of starting can be foretold.
    unavailable = ["completion_time"] if mode == "completion" else []
    tie_break = "not known before the run" if unavailable else "path"
    return [
        Placement(one.input_index, {}, unavailable, tie_break if rank else None)
        for rank, one in enumerate(inputs)
    ]


def _cost_scores(one: OrderInput) -> dict[str, Any]:
    scores = {"estimated_cost": one.estimated_cost, "format": one.format, "bytes": one.size}
    return {name: value for name, value in scores.items() if value is not None}


def _ascending(scores: dict[int, dict[str, Any]], field: str, reason: str) -> list[Placement]:
    """Order the inputs by one of their scores. Those without it go last."""
    placements: list[Placement] = []
    before = None
    for value, index in sorted((own.get(field, math.inf), index) for index, own in scores.items()):
        unavailable = [] if field in scores[index] else [field]
        tie_break = "path" if value == before else "unavailable" if unavailable else reason
        placements.append(
            Placement(index, scores[index], unavailable, tie_break if placements else None)
        )
        before = value
    return placements
