"""Path order: the inputs as they come, with nothing read."""

from collections.abc import Sequence

from openkbd.ordering.model import OrderInput, Placement


def order(inputs: Sequence[OrderInput]) -> list[Placement]:
    return [
        Placement(document.input_index, {}, [], "path" if rank else None)
        for rank, document in enumerate(inputs)
    ]
