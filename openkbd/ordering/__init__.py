"""Commit orders. Each mode is a pure function from metadata to an explained order."""

from collections.abc import Sequence
from importlib import import_module

from openkbd.ordering import manifest
from openkbd.ordering.manifest import read_manifest
from openkbd.ordering.metadata import describe
from openkbd.ordering.model import OrderInput, Placement

__all__ = ["Metadata", "Placement", "describe", "order", "read_manifest"]


def order(mode: str, inputs: Sequence[OrderInput], listed: Sequence[bytes] = ()) -> list[Placement]:
    """`inputs` are in path order. `listed` holds a manifest's absolute paths."""
    if mode == "manifest":
        return manifest.order(inputs, listed)
    # A mode is a module of this package with `order(inputs)`, imported on first use.
    placements: list[Placement] = import_module(f"{__name__}.{mode}").order(inputs)
    return placements
