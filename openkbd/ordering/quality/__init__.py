"""Quality order: at each step, the document that adds most to those before it."""

from openkbd.ordering.quality.selection import order

__all__ = ["order"]
