"""Deciding each slot's outcome. Names, duplicates and moves are settled here, and only here.

Each decision is noted in the catalog at once, so the next slot sees the same world whether or
not it shares a transaction with this one.
"""

import os

from msgspec.structs import replace

from openkbd.catalog.documents import Document, duplicate_of
from openkbd.commit.adoption import adoption_slot
from openkbd.commit.ledger import Ledger
from openkbd.commit.listings import Listings
from openkbd.commit.naming import choose_name, place_for_copy
from openkbd.commit.slots import Action, Move, Slot
from openkbd.commit.versions import PendingVersions, Version
from openkbd.kb.inputs import UNSEEN
from openkbd.kb.layout import is_in_raw
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.records import Outcome, Reference, State, Verdict
from openkbd.kb.stored import FROM_PAGES, Published
from openkbd.llm.model import ModelFailed
from openkbd.openkb.documents import OpenkbDocument
from openkbd.prepare.convert import format_of
from openkbd.prepare.ignore import IGNORED
from openkbd.prepare.job import Result, read_prepared
from openkbd.protocol.events import (
    GONE,
    LEFT,
    NO_MEMBERS,
    STAYS_REMOVED,
    UNCHANGED,
    UNPACKED,
    DocumentOutcome,
)
from openkbd.scan.files import content_of, current_stamp, exists, ignore_files_of, is_gone
from openkbd.scan.members import documents_in, last_listed

NEEDS_MODEL = (
    "a model wrote its pages, which stay as they are; "
    "run `openkbd retry --model {}`, or give `--model none` to do without one"
)
HOLDS_REMOVED = "it now has the bytes of a removed document; add the file by name to take those"
IS_BACK = "it had been removed, and is back because it was named"
TOOK_OVER = "it took over from the document that it duplicated"


class Decisions:
    def __init__(self, ledger: Ledger, run: int, *, readmits: bool) -> None:
        self._ledger = ledger
        self._layout = ledger.layout
        self._catalog = ledger.catalog
        self._documents = ledger.catalog.documents
        self._run = run
        self._readmits = readmits  # whether a download brings back what was removed
        self._ignore_files = ignore_files_of(ledger.layout, ledger.catalog)
        self.versions = PendingVersions(ledger.disk, ledger.catalog)
        self.lines: list[DocumentOutcome] = []
        self.outcomes: list[Outcome] = []
        self.follow_ups: list[Slot] = []
        self.listings = Listings(ledger, self.versions)
        self.downloads: dict[bytes, Slot] = {}
        self.replaced: list[Document] = []  # earlier downloads, whose files go
        self.references: list[Reference] = []
        self.restated: set[str] = set()  # documents that stay, but whose warning may change
        self.last_copies: dict[str, Version] = {}  # that leave the wiki, and no file holds
        self.ignored = 0

    def decide(self, slot: Slot) -> bool:
        """Return False, having done nothing, if the slot has to be prepared again."""
        if slot.download is not None and slot.line is None:
            self.downloads[slot.path] = slot
        first, earlier = len(self.lines), len(self.outcomes)
        opened = self.listings.before(slot)
        if slot.replaces is not None and slot.path in self.downloads:
            self._take_over(slot, slot.replaces)
        if not self._decide(slot):
            self.downloads.pop(slot.path, None)
            return False
        moved = (o for o in self.outcomes[earlier:] if o.moved_from or o.reason == TOOK_OVER)
        self.follow_ups += self.listings.after(opened, [outcome.path for outcome in moved])
        if slot.references:
            line = self.lines[first] = replace(self.lines[first], url=slot.references[0].url)
            self.references += (_after(line, reference) for reference in slot.references)
            self._ledger.note(self.references[-len(slot.references) :])
        return True

    def _take_over(self, slot: Slot, path: bytes) -> None:
        """Move an earlier download's document to this one's path, where it is then updated."""
        earlier, here = self._documents.get(path), self._documents.get(slot.path)
        if earlier is None or (here and here.name) or not (slot.result and slot.result.hash):
            return
        self.replaced.append(earlier)
        moved = Outcome(self._run, slot.path, "moved", None, moved_from=path)
        if earlier.name is None:
            self._ledger.note([Outcome(self._run, path, "skipped", None)])
            return
        version = self.versions.current(earlier.name).moved(earlier.name, slot.path, earlier.rank)
        self.versions.publish(version)
        self._ledger.note([_showing(version, moved, "moved")])

    def _decide(self, slot: Slot) -> bool:
        if slot.line is not None:
            self.lines.append(slot.line)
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
            self.lines.append(DocumentOutcome(slot.path, "failed", name, slot.result.error))
        elif slot.action is Action.REMOVE:
            self._remove(slot, before)
            members = documents_in(self._layout, self._catalog, slot.path)
            # They were listed since the request was made.
            self.follow_ups += (
                Slot(d.path, Action.REMOVE) for d in members if d.state != "removed"
            )
        elif slot.action is Action.MOVE:
            self._move_together(slot.moves)
        elif slot.action is Action.IGNORE:
            if before is not None:
                self._ignore(slot.path, before, has_moved=slot.stamp is not None)
        elif slot.action is Action.LEAVE:
            self._leave(slot.path, before)
        elif before and before.state != "removed" and self._is_gone(slot.path):
            self._lose(slot.path, before, retract=slot.action is Action.RETRACT_MISSING)
        return True

    def _heeds_ignore_files(self, slot: Slot, before: Document | None) -> bool:
        """A rule may have come since the document was queued. Return True if that settles it."""
        if slot.download or (slot.result and slot.result.error and slot.result.hash is None):
            return False
        try:
            if not self._ignore_files.excludes(self._layout.absolute(slot.path)):
                return False
        except OSError as error:
            failure = Outcome(self._run, slot.path, "failed", None, stamp=slot.stamp, passing=True)
            failure = replace(failure, hash=before and before.published)
            self._keep(before, failure, "failed", str(error))
            return True
        if before is not None and before.settled == "removed":
            seen = Outcome(self._run, slot.path, "skipped", None, hash=before.hash)
            self._keep(before, seen, "removed", IGNORED)
        else:
            self._ignore(slot.path, before)
        return True

    def _ingest(self, slot: Slot, result: Result, before: Document | None) -> bool:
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
            self._publish(slot, seen, before)
        elif result.is_adopted and result.staged and self._is_unclaimed(slot, seen):
            self._adopt(slot, replace(seen, stamp=result.stamp), before)
        elif result.has_left and slot.handling.named and not (before and before.settled):
            self._record(Outcome(self._run, slot.path, "failed", None, result.error))
        elif result.has_left or (
            self._is_gone(slot.path) and not self._is_other_kind(slot.path, before)
        ):
            self._lose(slot.path, before, retract=False)
        elif result.error is not None or result.hash is None:
            failure = replace(seen, outcome="failed", passing=result.passing)
            self._keep(before, failure, "failed", result.error)
        elif slot.is_archive:
            self._unpack(slot, replace(seen, rank=None), before)
        elif (holder := self._documents.publisher(result.hash)) and holder.path == slot.path:
            if slot.redo and result.staged:
                self._publish(slot, seen, before)
            elif holder.name and holder.rank != seen.rank:
                current = self.versions.current(holder.name)
                version = current.moved(holder.name, seen.path, seen.rank)
                seen = replace(seen, inputs=seen.inputs or holder.inputs)
                self._record(replace(_showing(version, seen, "skipped"), reason=UNCHANGED), version)
            else:
                self._keep(before, seen, "committed", UNCHANGED)
                if holder.name and holder.settled == "missing":
                    self._redo_if_unsure(self.versions.current(holder.name), seen)
        elif not self._is_asked_for(slot, before) and (
            removed := self._removed_at(seen, before, holder)
        ):
            origin = None if removed == slot.path else removed
            changes = {"state": "removed", "reason": STAYS_REMOVED, "moved_from": origin}
            if before is not None and before.name is not None:
                changes |= {"outcome": "removed", "reason": HOLDS_REMOVED}
            self._replace(before, replace(seen, inputs=None, **changes))
        elif holder is None:
            if not result.staged:
                return False
            self._publish(slot, seen, before)
        elif self._is_gone(holder.path):
            self._move(holder, seen, before)
        else:
            reason = duplicate_of(holder.path)
            self._replace(before, replace(seen, state="duplicate", reason=reason, inputs=None))
        return True

    def _unpack(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        assert slot.result is not None
        twin = self._documents.archive(seen.hash or b"")
        if not self._is_asked_for(slot, before) and (
            removed := self._removed_at(seen, before, twin)
        ):
            origin = None if removed == slot.path else removed
            self._record(replace(seen, state="removed", reason=STAYS_REMOVED, moved_from=origin))
        else:
            reason = UNPACKED if slot.result.members else NO_MEMBERS
            self._replace(before, replace(seen, state="unpacked", reason=reason))

    def _publish(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        assert slot.output is not None
        assert seen.hash is not None
        old_name = before.name if before else None
        adopted = self._adopted(slot.path, seen.hash)
        name = old_name or self._free_name(slot.path, seen.hash, adopted)
        prepared = read_prepared(slot.output)
        current = self.versions.current(old_name) if old_name else None
        origin = slot.handling.origin or (current.published.origin if current else None)
        published = Published(name, slot.path, seen.hash, seen.rank, prepared.content, None, origin)
        version = Version(published, prepared.images)
        if slot.digesting:
            version = version.with_digest(slot.digesting.result())
        elif current and not slot.handling.model and (model := current.model):
            if current.published.hash != seen.hash:
                failure = replace(seen, outcome="failed", passing=True)
                self._keep(before, failure, "failed", NEEDS_MODEL.format(model))
                return
            version = version.with_digest(current.published.content.packed_digest)
        version = self._with_copy(version, prepared.original, current, adopted)
        outcome = _showing(version, seen, "updated" if old_name else "added")
        if slot.handling.named and not old_name and self._documents.kept_out(seen.hash):
            outcome = replace(outcome, reason=IS_BACK)
        has_left = slot.result is not None and slot.result.has_left
        if has_left or (seen.stamp is None and self._is_gone(slot.path)):  # its text was stored
            outcome = replace(outcome, state="missing", stamp=before.stamp if before else None)
        if adopted is not None:
            self.versions.adopted[name] = adopted.hash
        elif current and current.published.hash == seen.hash:
            if slot.result and slot.result.is_from_store:
                version = version._replace(images=current.images)
            if version == current:
                self._record(replace(outcome, outcome="skipped", reason=UNCHANGED))
                return
        self._replace(before, outcome, version)

    def _adopt(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        """OpenKB's copy of a file leads to the file itself, whose edits are the ones to follow."""
        adopted = self._adopted(slot.path, seen.hash)
        if adopted is None or (home := adopted.home(self._layout)) == slot.path:
            self._publish(slot, seen, before)
            return
        self._replace(before, replace(seen, state="duplicate", reason=duplicate_of(home)))
        self.follow_ups.append(adoption_slot(self._layout, adopted))

    def _is_unclaimed(self, slot: Slot, seen: Outcome) -> bool:
        holder = self._documents.publisher(seen.hash or b"")
        return holder is None or holder.path == slot.path

    def _adopted(self, path: bytes, content: bytes | None) -> OpenkbDocument | None:
        found = self._ledger.registry.find(path, content)
        return None if found is None or found.hash in self.versions.adopted.values() else found

    def _with_copy(
        self,
        version: Version,
        original: bytes | None,
        current: Version | None,
        adopted: OpenkbDocument | None,
    ) -> Version:
        new, earlier = version.published, current.published if current else None
        if adopted is not None and adopted.copy != new.path:
            earlier = replace(new, hash=adopted.hash, copy=adopted.copy)
        if original is not None and not is_in_raw(new.path):
            return version.with_copy(place_for_copy(self._ledger.disk, new, earlier), original)
        if earlier is not None and earlier.copy and earlier.hash == new.hash:
            return version.with_copy(earlier.copy)
        if adopted is not None and adopted.copy not in (None, new.path):
            self._retire_copy(new.name, adopted.copy or b"", adopted.hash)
        return version

    def _retire_copy(self, name: str, copy: bytes, content: bytes) -> None:
        """The copy of a version that left the wiki stays on disk, but must not bring it back."""
        known = self._documents.get(copy)
        if (known is None or known.name is None) and not self._is_gone(copy):
            reason = f"it is a copy of an earlier {name}"
            retired = Outcome(self._run, copy, "skipped", "removed", reason, hash=content)
            self._ledger.note([retired])

    def _move_together(self, moves: tuple[Move, ...]) -> None:
        """Each document is read before any moves, since they may trade places."""
        found = [(move, self._documents.get(move.origin)) for move in moves]
        origins = {m.origin: d for m, d in found if d and d.name and d.published == m.content}
        for move in sorted(moves, key=lambda move: move.path in origins):
            if origin := origins.get(move.origin):
                if move.stamp is None and origin.name and self._is_gone(origin.path):
                    # That the new file is a later version of it is only likely.
                    self.last_copies[origin.name] = self.versions.current(origin.name)
                before = None if move.path in origins else self._documents.get(move.path)
                seen = Outcome(self._run, move.path, "moved", None, stamp=move.stamp)
                self._move(origin, seen, before)
        for path in filter(self._is_excluded, (move.path for move in moves)):
            self._ignore(path, self._documents.get(path))

    def _move(self, origin: Document, seen: Outcome, before: Document | None) -> None:
        """A file moved onto another document's path is a new version of that document."""
        assert origin.name is not None
        identity = before if before and before.name else origin
        assert identity.name is not None
        rank = seen.rank or identity.rank
        version = self.versions.current(origin.name).moved(identity.name, seen.path, rank)
        self.versions.retract(origin.name)
        verdict: Verdict = "moved" if identity is origin else "updated"
        outcome = _showing(version, replace(seen, inputs=None), verdict)
        self._replace(before, replace(outcome, moved_from=origin.path), version)

    def _remove(self, slot: Slot, before: Document | None) -> None:
        path = slot.path
        if before is not None and before.state != "removed":
            content = slot.hash or before.hash
            stamp = current_stamp(self._layout, self._catalog, path)
            if stamp != before.stamp or content is None:  # what it holds now stays out too
                content, stamp = content_of(self._layout, self._catalog, path) or (content, None)
            if content is None and (way := last_listed(self._layout, self._catalog, path)):
                content = way[-1].hash or None
            outcome = Outcome(self._run, path, "removed", "removed", hash=content, stamp=stamp)
            self._replace(before, outcome)
        elif before is not None and before.run == self._run:  # under an owner that died
            self.lines.append(DocumentOutcome(path, "removed"))
        elif before is None and (found := content_of(self._layout, self._catalog, path)):
            # Forgotten since the request, as ignored. It must stay out when the rule goes.
            self._record(Outcome(self._run, path, "removed", "removed", hash=found[0]))
        else:
            self.lines.append(DocumentOutcome(path, "skipped", None, "it is not in the wiki"))

    def _ignore(self, path: bytes, before: Document | None, *, has_moved: bool = False) -> None:
        """It is forgotten, so it is new again once the rule goes."""
        if before is None or before.name is None:
            if before is None or before.state != "removed":
                self._record(Outcome(self._run, path, "skipped", None, IGNORED))
            return
        if before.settled != "committed" or (self._is_gone(path) and not has_moved):
            self.last_copies[before.name] = self.versions.current(before.name)
        self.ignored += 1
        self._replace(before, Outcome(self._run, path, "removed", None, IGNORED))

    def _leave(self, path: bytes, before: Document | None) -> None:
        if before is not None and before.name is not None:
            seen = Outcome(self._run, path, "skipped", None, hash=before.hash, stamp=before.stamp)
            self._keep(before, seen, "missing", LEFT)
        elif before is not None and before.state != "removed":
            self._record(Outcome(self._run, path, "skipped", None, GONE))

    def _lose(self, path: bytes, before: Document | None, *, retract: bool) -> None:
        """Record that a file has gone. One with nothing in the wiki is simply forgotten."""
        if before is None or before.name is None:
            self._record(Outcome(self._run, path, "skipped", None, GONE))
        elif retract:
            self._replace(before, Outcome(self._run, path, "removed", "removed", GONE))
        elif copy := self._surviving_copy(before):
            self._move(before, copy, self._documents.get(copy.path))
        else:
            seen = Outcome(self._run, path, "skipped", None, hash=before.hash, stamp=before.stamp)
            self._keep(before, seen, "missing", f"{GONE}; its pages are kept")

    def _surviving_copy(self, lost: Document) -> Outcome | None:
        """A file that was copied and then deleted has moved, however long that took."""
        own_copy = self.versions.copy_of(lost.name or "")
        copies = {document.path for document in self._documents.duplicates(lost.published or b"")}
        for path in sorted(copies - {own_copy}, key=path_order):
            found = not self._is_excluded(path) and content_of(self._layout, self._catalog, path)
            if found and found[0] == lost.published:
                return Outcome(self._run, path, "moved", None, stamp=found[1])
        return None

    def _is_asked_for(self, slot: Slot, before: Document | None) -> bool:
        is_called_back = slot.redo and not (before and before.name)
        return is_called_back or slot.handling.named or bool(slot.download and self._readmits)

    def _removed_at(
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
        if holder is not None and self._is_gone(holder.path):
            return None
        if holder is not None:  # it may be a new copy of that one, which has a time of its own
            removed = [d for d in removed if seen.stamp and d.modified == seen.stamp[1]]
        if moved := next((d.path for d in removed if self._is_gone(d.path)), None):
            return moved
        paths = [] if holder else self._documents.kept_out(seen.hash)
        # One that came back with an edit may also undo that edit.
        return seen.path if paths and not (is_published and seen.path in paths) else None

    def _keep(
        self, before: Document | None, outcome: Outcome, state: State, reason: str | None
    ) -> None:
        """Record an outcome that leaves in the wiki whatever the document has there."""
        if before is not None:
            outcome = replace(outcome, name=before.name, published=before.published)
            if before.name is not None:
                is_fresh = state == "committed" and outcome.inputs is not None
                inputs = outcome.inputs if is_fresh else before.inputs
                outcome = replace(outcome, rank=before.rank, inputs=inputs)
        self._record(replace(outcome, state=state, reason=reason))

    def _replace(
        self, before: Document | None, outcome: Outcome, version: Version | None = None
    ) -> None:
        """Record an outcome that puts `version`, or nothing, in place of what `before` had."""
        if before is None or before.name is None or before.published is None:
            self._record(outcome, version)
            return
        is_leaving = before.published != outcome.published
        duplicates = self._documents.duplicates(before.published) if is_leaving else []
        leaving = self.versions.current(before.name) if duplicates else None
        if is_leaving and (copy := self.versions.copy_of(before.name)):
            duplicates = [duplicate for duplicate in duplicates if duplicate.path != copy]
            if version is None or version.published.copy != copy:
                self._retire_copy(before.name, copy, before.published)
        self.versions.retract(before.name)
        self._record(outcome, version, before.name if outcome.outcome == "removed" else None)
        if leaving is not None:
            self._pass_on(leaving, duplicates)

    def _pass_on(self, leaving: Version, duplicates: list[Document]) -> None:
        """Let the first duplicate that is still there take over content that left the wiki."""
        for duplicate in sorted(duplicates, key=lambda document: path_order(document.path)):
            path = duplicate.path
            if self._is_gone(path):
                self._lose(path, duplicate, retract=False)
            elif self._is_excluded(path):
                self._ignore(path, duplicate)
            else:
                name = self._free_name(path, leaving.published.hash)
                version = leaving.moved(name, path, duplicate.rank).with_copy(None)
                seen = Outcome(self._run, path, "added", None, TOOK_OVER, stamp=duplicate.stamp)
                self._record(_showing(version, seen, "added"), version)
                return

    def _record(
        self, outcome: Outcome, version: Version | None = None, former_name: str | None = None
    ) -> None:
        if version is not None:
            self.versions.publish(version)
            if not outcome.moved_from and outcome.outcome != "skipped":
                outcome = replace(outcome, warnings=version.published.content.warnings)
            is_redone = outcome.state == "committed" and self._redo_if_unsure(version, outcome)
            has_moved = outcome.moved_from or outcome.reason == TOOK_OVER
            if not is_redone and has_moved and outcome.inputs == UNSEEN:
                self.follow_ups.append(Slot(outcome.path, stamp=outcome.stamp))  # for its pictures
        elif outcome.name is not None:
            had_warning = self._documents.condition(outcome.name)
            if had_warning or outcome.state != "committed":
                self.restated.add(outcome.name)
        self._ledger.note([outcome])
        self.outcomes.append(outcome)
        name = outcome.name or former_name
        self.lines.append(
            DocumentOutcome(outcome.path, outcome.outcome, name, outcome.reason, outcome.warnings)
        )

    def _redo_if_unsure(self, version: Version, seen: Outcome) -> bool:
        """A salvage only guesses a page's hash, and bytes read differently by their extension."""
        content, format = version.published.content, format_of(os.fsdecode(seen.path)) or ""
        if is_unsure := content.converter == FROM_PAGES or content.format != format:
            self.follow_ups.append(Slot(seen.path, stamp=seen.stamp, redo=True))
        return is_unsure

    def _is_gone(self, path: bytes) -> bool:
        return path not in self.downloads and is_gone(self._layout, self._catalog, path)

    def _is_other_kind(self, path: bytes, before: Document | None) -> bool:
        """Something that is no file, and never was a document, is refused with that reason."""
        return not (before and before.name) and exists(self._layout, path)

    def _is_excluded(self, path: bytes) -> bool:
        try:
            return self._ignore_files.excludes(self._layout.absolute(path))
        except OSError:
            return False

    def _free_name(self, path: bytes, content: bytes, adopted: OpenkbDocument | None = None) -> str:
        namesake = self._documents.named(next(name_candidates(path)))
        if namesake and namesake.state == "committed" and self._is_gone(namesake.path):
            # It may be this very document, moved and edited. If so, no scan would find it gone.
            self.follow_ups.append(Slot(namesake.path, Action.MARK_MISSING))
        return choose_name(self._ledger, path, content, adopted)


def _after(line: DocumentOutcome, reference: Reference) -> Reference:
    has_failed = line.outcome == "failed" and reference.state == "fetched"
    return replace(reference, state="failed", reason=line.reason) if has_failed else reference


def _showing(version: Version, seen: Outcome, verdict: Verdict) -> Outcome:
    new = version.published
    return replace(
        seen,
        outcome=verdict,
        state="committed",
        name=new.name,
        published=new.hash,
        hash=new.hash,
        rank=new.rank,
        inputs=(seen.inputs or UNSEEN) if new.content.inputs else None,
    )
