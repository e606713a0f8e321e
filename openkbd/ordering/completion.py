"""Completion order: whichever is prepared first. Only the order of starting can be foretold."""

from collections.abc import Sequence

from openkbd.ordering.model import OrderInput, Placement

UNKNOWN = "not known before the run"


def order(inputs: Sequence[OrderInput]) -> list[Placement]:
    return [
        Placement(document.input_index, {}, ["completion_time"], UNKNOWN if rank else None)
        for rank, document in enumerate(inputs)
    ]
