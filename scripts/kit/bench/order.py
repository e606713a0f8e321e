"""The commit orders, on the examples and on batches that are made of their sentences."""

from .. import ROOT
from ..order.evaluation import evaluate


def measure(bench):
    repeats, count = bench.size((3, 1000), (1, 3))
    evaluate([ROOT / "examples"], 2, repeats, count, is_quick=bench.options.quick)
