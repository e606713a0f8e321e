"""Deciding each slot's outcome. Names, duplicates and moves are settled only at commit."""

from msgspec.structs import replace

from openkbd.catalog.documents import Document, duplicate_of
from openkbd.commit.decisions import TOOK_OVER, Decisions, showing
from openkbd.commit.publish import Publisher
from openkbd.commit.removal import Removals
from openkbd.commit.slots import Action, Move, Slot
from openkbd.kb.records import Outcome, Reference
from openkbd.llm.model import ModelFailed
from openkbd.prepare.ignore import IGNORED
from openkbd.prepare.job import Result
from openkbd.protocol.events import (
    GONE,
    LEFT,
    NO_MEMBERS,
    STAYS_REMOVED,
    UNCHANGED,
    UNPACKED,
    DocumentOutcome,
)
from openkbd.scan.files import exists
from openkbd.scan.members import documents_in

HOLDS_REMOVED = "it now has the bytes of a removed document; add the file by name to take those"


class Decider:
    def __init__(self, decisions: Decisions, *, readmits: bool) -> None:
        self._decisions = decisions
        self._run = decisions.run
        self._ledger = decisions.ledger
        self._layout = decisions.ledger.layout
        self._catalog = decisions.ledger.catalog
        self._documents = decisions.ledger.catalog.documents
        self._versions = decisions.versions
        self._publisher = Publisher(decisions)
        self._removals = Removals(decisions, readmits=readmits)

    def decide(self, slot: Slot) -> bool:
        """Return False, having done nothing, if the slot has to be prepared again."""
        decisions = self._decisions
        if slot.download is not None and slot.line is None:
            decisions.downloads[slot.path] = slot
        first, earlier = len(decisions.lines), len(decisions.outcomes)
        opened = decisions.listings.before(slot)
        if slot.replaces is not None and slot.path in decisions.downloads:
            self._take_over(slot, slot.replaces)
        if not self._decide(slot):
            decisions.downloads.pop(slot.path, None)
            return False
        moved = (o for o in decisions.outcomes[earlier:] if o.moved_from or o.reason == TOOK_OVER)
        decisions.follow_ups += decisions.listings.after(
            opened, [outcome.path for outcome in moved]
        )
        if slot.references:
            line = decisions.lines[first] = replace(
                decisions.lines[first], url=slot.references[0].url
            )
            decisions.references += (_after(line, reference) for reference in slot.references)
            self._ledger.note(decisions.references[-len(slot.references) :])
        return True

    def _take_over(self, slot: Slot, path: bytes) -> None:
        """Move an earlier download's document to this one's path, where it is then updated."""
        earlier, here = self._documents.get(path), self._documents.get(slot.path)
        if earlier is None or (here and here.name) or not (slot.result and slot.result.hash):
            return
        self._decisions.replaced.append(earlier)
        moved = Outcome(self._run, slot.path, "moved", None, moved_from=path)
        if earlier.name is None:
            self._ledger.note([Outcome(self._run, path, "skipped", None)])
            return
        version = self._versions.current(earlier.name).moved(earlier.name, slot.path, earlier.rank)
        self._versions.publish(version)
        self._ledger.note([showing(version, moved, "moved")])

    def _decide(self, slot: Slot) -> bool:
        decisions = self._decisions
        if slot.line is not None:
            decisions.lines.append(slot.line)
            return True
        before = self._documents.get(slot.path)
        if slot.action is Action.INGEST:
            assert slot.result is not None
            result = slot.result
            if slot.digesting and result.error is None and (error := slot.digesting.exception()):
                if not isinstance(error, ModelFailed):
                    return False
                result = replace(result, error=str(error), passing=True, is_from_store=False)
            if result.blocked:
                return False
            return self._heeds_ignore_files(slot, before) or self._ingest(slot, result, before)
        if slot.result is not None:  # its commit failed
            name = before.name if before else None
            decisions.lines.append(DocumentOutcome(slot.path, "failed", name, slot.result.error))
        elif slot.action is Action.REMOVE:
            self._removals.remove(slot, before)
            members = documents_in(self._layout, self._catalog, slot.path)
            # They were listed since the request was made.
            decisions.follow_ups += (
                Slot(d.path, Action.REMOVE) for d in members if d.state != "removed"
            )
        elif slot.action is Action.MOVE:
            self._move_together(slot.moves)
        elif slot.action is Action.IGNORE:
            if before is not None:
                decisions.ignore(slot.path, before, has_moved=slot.stamp is not None)
        elif slot.action is Action.LEAVE:
            self._leave(slot.path, before)
        elif before and before.state != "removed" and decisions.is_gone(slot.path):
            if slot.is_left_to_watcher and before.name and not before.pending:
                decisions.lines.append(DocumentOutcome(slot.path, "skipped", before.name, GONE))
            else:
                decisions.lose(slot.path, before, retract=slot.action is Action.RETRACT_MISSING)
        return True

    def _heeds_ignore_files(self, slot: Slot, before: Document | None) -> bool:
        """A rule may have come since the document was queued. Return True if that settles it."""
        if slot.download or (slot.result and slot.result.error and slot.result.hash is None):
            return False
        try:
            if not self._decisions.ignore_files.excludes(self._layout.absolute(slot.path)):
                return False
        except OSError as error:
            failure = Outcome(self._run, slot.path, "failed", None, stamp=slot.stamp, passing=True)
            failure = replace(failure, hash=before and before.published)
            self._decisions.keep(before, failure, "failed", str(error))
            return True
        if before is not None and before.settled == "removed":
            seen = Outcome(self._run, slot.path, "skipped", None, hash=before.hash)
            self._decisions.keep(before, seen, "removed", IGNORED)
        else:
            self._decisions.ignore(slot.path, before)
        return True

    def _ingest(self, slot: Slot, result: Result, before: Document | None) -> bool:
        decisions = self._decisions
        seen = Outcome(
            self._run,
            slot.path,
            "skipped",
            None,
            hash=result.hash,
            stamp=result.stamp or slot.stamp,
            rank=slot.handling.rank or (before.rank if before else None),
            inputs=result.inputs,
        )
        if result.is_from_store and result.staged and before and before.published == result.hash:
            self._publisher.publish(slot, seen, before)
        elif result.is_adopted and result.staged and self._publisher.is_unclaimed(slot, seen):
            self._publisher.adopt(slot, replace(seen, stamp=result.stamp), before)
        elif result.has_left and slot.handling.named and not (before and before.settled):
            decisions.record(Outcome(self._run, slot.path, "failed", None, result.error))
        elif result.has_left or (
            decisions.is_gone(slot.path) and not self._is_other_kind(slot.path, before)
        ):
            decisions.lose(slot.path, before, retract=False)
        elif result.error is not None or result.hash is None:
            failure = replace(seen, outcome="failed", passing=result.passing)
            decisions.keep(before, failure, "failed", result.error)
        elif slot.is_archive:
            self._unpack(slot, replace(seen, rank=None), before)
        elif (holder := self._documents.publisher(result.hash)) and holder.path == slot.path:
            if slot.redo and result.staged:
                self._publisher.publish(slot, seen, before)
            elif holder.name and holder.rank != seen.rank:
                current = self._versions.current(holder.name)
                version = current.moved(holder.name, seen.path, seen.rank)
                seen = replace(seen, inputs=seen.inputs or holder.inputs)
                decisions.record(
                    replace(showing(version, seen, "skipped"), reason=UNCHANGED), version
                )
            else:
                decisions.keep(before, seen, "committed", UNCHANGED)
                if holder.name and holder.settled == "missing":
                    decisions.redo_if_unsure(self._versions.current(holder.name), seen)
        elif not self._removals.is_asked_for(slot, before) and (
            removed := self._removals.removed_at(seen, before, holder)
        ):
            origin = None if removed == slot.path else removed
            changes = {"state": "removed", "reason": STAYS_REMOVED, "moved_from": origin}
            if before is not None and before.name is not None:
                changes |= {"outcome": "removed", "reason": HOLDS_REMOVED}
            decisions.supersede(before, replace(seen, inputs=None, **changes))
        elif holder is None:
            if not result.staged:
                return False
            self._publisher.publish(slot, seen, before)
        elif decisions.is_gone(holder.path):
            decisions.move(holder, seen, before)
        else:
            reason = duplicate_of(holder.path)
            decisions.supersede(
                before, replace(seen, state="duplicate", reason=reason, inputs=None)
            )
        return True

    def _unpack(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        assert slot.result is not None
        twin = self._documents.archive(seen.hash or b"")
        if not self._removals.is_asked_for(slot, before) and (
            removed := self._removals.removed_at(seen, before, twin)
        ):
            origin = None if removed == slot.path else removed
            self._decisions.record(
                replace(seen, state="removed", reason=STAYS_REMOVED, moved_from=origin)
            )
        else:
            reason = UNPACKED if slot.result.members else NO_MEMBERS
            self._decisions.supersede(before, replace(seen, state="unpacked", reason=reason))

    def _move_together(self, moves: tuple[Move, ...]) -> None:
        """Each document is read before any moves, since they may trade places."""
        found = [(move, self._documents.get(move.origin)) for move in moves]
        origins = {m.origin: d for m, d in found if d and d.name and d.published == m.content}
        for move in sorted(moves, key=lambda move: move.path in origins):
            if origin := origins.get(move.origin):
                if move.stamp is None and origin.name and self._decisions.is_gone(origin.path):
                    # That the new file is a later version of it is only likely.
                    self._decisions.last_copies[origin.name] = self._versions.current(origin.name)
                before = None if move.path in origins else self._documents.get(move.path)
                seen = Outcome(self._run, move.path, "moved", None, stamp=move.stamp)
                self._decisions.move(origin, seen, before)
        for path in filter(self._decisions.is_excluded, (move.path for move in moves)):
            self._decisions.ignore(path, self._documents.get(path))

    def _leave(self, path: bytes, before: Document | None) -> None:
        if before is not None and before.name is not None:
            seen = Outcome(self._run, path, "skipped", None, hash=before.hash, stamp=before.stamp)
            self._decisions.keep(before, seen, "missing", LEFT)
        elif before is not None and before.state != "removed":
            self._decisions.record(Outcome(self._run, path, "skipped", None, GONE))

    def _is_other_kind(self, path: bytes, before: Document | None) -> bool:
        """Something that is no file, and never was a document, is refused with that reason."""
        return not (before and before.name) and exists(self._layout, path)


def _after(line: DocumentOutcome, reference: Reference) -> Reference:
    has_failed = line.outcome == "failed" and reference.state == "fetched"
    return replace(reference, state="failed", reason=line.reason) if has_failed else reference
