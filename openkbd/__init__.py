"""Turn a folder of documents into a linked Markdown wiki, and keep it current.

The names in `__all__` are the whole public API. Every other module is private.
"""

import importlib
from typing import TYPE_CHECKING

from openkbd.errors import NeedsAttention, OpenkbdError, UsageError

if TYPE_CHECKING:
    from openkbd.api import KnowledgeBase, open, restore

__all__ = ["KnowledgeBase", "NeedsAttention", "OpenkbdError", "UsageError", "open", "restore"]


def __getattr__(name: str) -> object:
    """Import the API on first use, since every command and every worker passes through here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("openkbd.api"), name)
