"""Commit orders. Each mode is a pure function from metadata to an explained order."""

from openkbd.ordering.manifest import read_manifest
from openkbd.ordering.metadata import describe
from openkbd.ordering.modes import order

__all__ = ["describe", "order", "read_manifest"]
