"""Removing a document, and keeping its bytes out until a person asks for them."""

from openkbd.catalog.documents import Document
from openkbd.commit.decisions import Decisions
from openkbd.commit.slots import Slot
from openkbd.kb.records import Outcome
from openkbd.protocol.events import DocumentOutcome
from openkbd.scan.files import content_of, current_stamp
from openkbd.scan.members import last_listed


class Removals:
    def __init__(self, decisions: Decisions, *, readmits: bool) -> None:
        self._decisions = decisions
        self._run = decisions.run
        self._layout = decisions.ledger.layout
        self._catalog = decisions.ledger.catalog
        self._documents = decisions.ledger.catalog.documents
        self._readmits = readmits  # whether a download brings back what was removed

    def remove(self, slot: Slot, before: Document | None) -> None:
        path = slot.path
        if before is not None and before.state != "removed":
            content = slot.hash or before.hash
            stamp = current_stamp(self._layout, self._catalog, path)
            if stamp != before.stamp or content is None:  # what it holds now stays out too
                content, stamp = content_of(self._layout, self._catalog, path) or (content, None)
            if content is None and (way := last_listed(self._layout, self._catalog, path)):
                content = way[-1].hash or None
            outcome = Outcome(self._run, path, "removed", "removed", hash=content, stamp=stamp)
            self._decisions.supersede(before, outcome)
        elif before is not None and before.run == self._run:  # under an owner that died
            self._decisions.lines.append(DocumentOutcome(path, "removed"))
        elif before is None and (found := content_of(self._layout, self._catalog, path)):
            # Forgotten since the request, as ignored. It must stay out when the rule goes.
            self._decisions.record(Outcome(self._run, path, "removed", "removed", hash=found[0]))
        else:
            self._decisions.lines.append(
                DocumentOutcome(path, "skipped", None, "it is not in the wiki")
            )

    def is_asked_for(self, slot: Slot, before: Document | None) -> bool:
        is_called_back = slot.redo and not (before and before.name)
        return is_called_back or slot.handling.named or bool(slot.download and self._readmits)

    def removed_at(
        self, seen: Outcome, before: Document | None, holder: Document | None
    ) -> bytes | None:
        """What was removed stays out, though it be touched, moved or copied.

        Return the path that it moved from, or else its own.
        """
        assert seen.hash is not None
        is_published = before is not None and before.name is not None
        removed = [] if is_published else self._documents.removed(seen.hash)
        if any(document.path == seen.path for document in removed):
            return seen.path
        if holder is not None and self._decisions.is_gone(holder.path):
            return None
        if holder is not None:  # it may be a new copy of that one, which has a time of its own
            removed = [d for d in removed if seen.stamp and d.modified == seen.stamp[1]]
        if moved := next((d.path for d in removed if self._decisions.is_gone(d.path)), None):
            return moved
        paths = [] if holder else self._documents.kept_out(seen.hash)
        # One that came back with an edit may also undo that edit.
        return seen.path if paths and not (is_published and seen.path in paths) else None
