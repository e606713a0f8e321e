"""Cost order: the cheapest first, judged by format and size without opening a file."""

import math
from collections.abc import Sequence

from openkbd.ordering.model import OrderInput, Placement

# Microseconds of one core to convert and digest: for a file, and for each of its bytes.
# The bytes of PDFs, office files, mail and notebooks are largely fonts and pictures.
_TEXT_RATE = (1000, 1.4)
_RATES = {
    "html": (1000, 1.1),
    "mail": (3000, 0.5),
    "notebook": (1000, 0.2),
    "office": (4000, 0.15),
    "pdf": (5000, 0.35),
}


def estimate(format: str, size: int) -> float:
    """Return the seconds that a file is likely to take. Only their ratios matter."""
    each_file, each_byte = _RATES.get(format, _TEXT_RATE)
    return round((each_file + each_byte * size) / 1e6, 8)


def order(inputs: Sequence[OrderInput]) -> list[Placement]:
    """Inputs without an estimate go last."""
    placements = []
    before = None
    for document in sorted(inputs, key=_cost):
        scores = {
            "estimated_cost": document.estimated_cost,
            "format": document.format,
            "bytes": document.size,
        }
        placements.append(
            Placement(
                document.input_index,
                {name: value for name, value in scores.items() if value is not None},
                ["estimated_cost"] if document.estimated_cost is None else [],
                _tie_break(before, document) if before else None,
            )
        )
        before = document
    return placements


def _cost(document: OrderInput) -> float:
    return math.inf if document.estimated_cost is None else document.estimated_cost


def _tie_break(before: OrderInput, after: OrderInput) -> str:
    if _cost(before) == _cost(after):
        return "path"
    return "unavailable" if after.estimated_cost is None else "estimated_cost"
