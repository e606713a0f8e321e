"""What a run may still take in. Slots are charged in commit order, so timing has no say."""

import math

from openkbd.catalog.catalog import Catalog
from openkbd.commit.slots import Slot
from openkbd.kb.records import RunOptions, StopReason
from openkbd.llm.budget import Budget


class Bounds:
    def __init__(self, catalog: Catalog, options: RunOptions, budget: Budget | None = None) -> None:
        self.documents_left = options.max_docs or math.inf
        self.budget = budget or Budget(options.token_budget)
        self._catalog = catalog
        self._is_bounded = bool(options.max_docs or options.model or self.budget.limit < math.inf)
        # What the catalog will say once the slots charged so far have been committed.
        self._versions: dict[bytes, bytes] = {}
        self._paid_for: set[bytes] = set()

    def charge(self, slot: Slot, tokens: int) -> StopReason | None:
        """Count a prepared slot, or return the bound that it does not fit."""
        if not (self._is_bounded or slot.model) or not slot.is_queued or self.is_unchanged(slot):
            return None
        if slot.is_archive:
            return None
        if not self.documents_left:
            return "max_docs"
        assert slot.result is not None
        if slot.result.error is None and (content := slot.result.hash):
            is_new = content not in self._paid_for and (slot.redo or not self._stays(content))
            if is_new and not self.budget.reserve(tokens):
                return "token_budget"
            slot.reserved = tokens if is_new else 0
            self._versions[slot.path] = content
            self._paid_for.add(content)
        self.documents_left -= 1
        return None

    def is_unchanged(self, slot: Slot) -> bool:
        document = self._catalog.documents.get(slot.path)
        if slot.redo or slot.result is None or document is None:
            return False
        return document.settled in ("committed", "duplicate") and document.hash == slot.result.hash

    def _stays(self, content: bytes) -> bool:
        holder = self._catalog.documents.publisher(content)
        return holder is not None and self._versions.get(holder.path, content) == content
