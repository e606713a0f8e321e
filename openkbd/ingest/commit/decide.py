"""Deciding each slot's outcome. Names, duplicates and moves are settled here, and only here.

Each decision is noted in the catalog at once, so the next slot sees the same world whether or
not it shares a transaction with this one.
"""

import itertools
import os

from msgspec.structs import replace

from openkbd.ingest.commit.copies import place_for_copy
from openkbd.ingest.commit.editions import Edition, Editions
from openkbd.ingest.discover.adoption import adoption_slot
from openkbd.ingest.discover.files import current_stamp, is_gone
from openkbd.ingest.events import GONE, UNCHANGED, Line
from openkbd.ingest.ledger import Ledger
from openkbd.ingest.slots import Action, Slot
from openkbd.kb.catalog import Document, duplicate_of
from openkbd.kb.layout import is_in_raw
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.openkb.inheritance import Inherited
from openkbd.kb.records import Outcome, Reference, State, Verdict
from openkbd.kb.stored import Published
from openkbd.llm.model import ModelFailed
from openkbd.prepare.convert import format_of
from openkbd.prepare.job import Result, read_prepared

STAYS_REMOVED = "it was removed, and has not changed since"
NEEDS_MODEL = (
    "a model wrote its pages, which stay as they are; "
    "run `openkbd retry --model {}`, or give `--model none` to do without one"
)
TOOK_OVER = "it took over from the document that it duplicated"


class Decisions:
    def __init__(self, ledger: Ledger, run: int, *, readmits: bool) -> None:
        self._ledger = ledger
        self._kb = ledger.kb
        self._catalog = ledger.catalog
        self._disk = ledger.store.disk
        self._run = run
        self._readmits = readmits  # whether removed documents come back
        self.editions = Editions(ledger.store.disk, ledger.catalog)
        self.lines: list[Line] = []
        self.outcomes: list[Outcome] = []
        self.follow_ups: list[Slot] = []
        self.downloads: dict[bytes, Slot] = {}
        self.replaced: list[Document] = []  # earlier downloads, whose files go
        self.references: list[Reference] = []

    def decide(self, slot: Slot) -> bool:
        """Return False, having done nothing, if the slot has to be prepared again."""
        if slot.download is not None and slot.line is None:
            self.downloads[slot.path] = slot
        first = len(self.lines)
        if slot.replaces is not None and slot.path in self.downloads:
            self._take_over(slot, slot.replaces)
        if not self._decide(slot):
            self.downloads.pop(slot.path, None)
            return False
        if slot.references:
            line = self.lines[first] = replace(self.lines[first], url=slot.references[0].url)
            self.references += (_after(line, reference) for reference in slot.references)
            self._ledger.note(self.references[-len(slot.references) :])
        return True

    def _take_over(self, slot: Slot, path: bytes) -> None:
        """Move an earlier download's document to this one's path, where it is then updated."""
        earlier, here = self._catalog.document(path), self._catalog.document(slot.path)
        if earlier is None or (here and here.name) or not (slot.result and slot.result.hash):
            return
        self.replaced.append(earlier)
        moved = Outcome(self._run, slot.path, "moved", None, moved_from=path)
        if earlier.name is None:
            self._ledger.note([Outcome(self._run, path, "skipped", None)])
            return
        edition = self.editions.current(earlier.name).moved(earlier.name, slot.path, earlier.rank)
        self.editions.publish(edition)
        self._ledger.note([_showing(edition, moved, "moved")])

    def _decide(self, slot: Slot) -> bool:
        if slot.line is not None:
            self.lines.append(slot.line)
            return True
        before = self._catalog.document(slot.path)
        if slot.action is Action.INGEST:
            assert slot.result is not None
            result = slot.result
            if slot.digesting and result.error is None and (error := slot.digesting.exception()):
                if not isinstance(error, ModelFailed):
                    return False
                result = replace(result, error=str(error), passing=True, is_from_store=False)
            return not result.blocked and self._ingest(slot, result, before)
        if slot.result is not None:  # its commit failed
            name = before.name if before else None
            self.lines.append(Line(slot.path, "failed", name, slot.result.error))
        elif slot.action is Action.REMOVE:
            self._remove(slot.path, before)
        elif before and before.state != "removed" and self._is_gone(slot.path):
            self._lose(slot.path, before, retract=slot.action is Action.RETRACT_MISSING)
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
        )
        if result.is_from_store and result.staged and before and before.published == result.hash:
            self._publish(slot, seen, before)
        elif result.is_inherited and result.staged and self._is_unclaimed(slot, seen):
            self._inherit(slot, replace(seen, stamp=result.stamp), before)
        elif self._is_gone(slot.path):
            self._lose(slot.path, before, retract=False)
        elif result.error is not None or result.hash is None:
            failure = replace(seen, outcome="failed", passing=result.passing)
            self._keep(before, failure, "failed", result.error)
        elif (holder := self._catalog.publisher(result.hash)) and holder.path == slot.path:
            if slot.redo and result.staged:
                self._publish(slot, seen, before)
            elif holder.name and holder.rank != seen.rank:
                edition = self.editions.current(holder.name).moved(
                    holder.name, seen.path, seen.rank
                )
                self._record(replace(_showing(edition, seen, "skipped"), reason=UNCHANGED), edition)
            else:
                self._keep(before, seen, "committed", UNCHANGED)
        elif not slot.redo and (removed := self._removed_as(seen, before)):
            origin = None if removed.path == slot.path else removed.path
            self._keep(before, replace(seen, moved_from=origin), "removed", STAYS_REMOVED)
        elif holder is None:
            if not result.staged:
                return False
            self._publish(slot, seen, before)
        elif self._is_gone(holder.path):
            self._move(holder, seen, before)
        else:
            reason = duplicate_of(holder.path)
            self._replace(before, replace(seen, state="duplicate", reason=reason))
        return True

    def _publish(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        assert slot.output is not None
        assert seen.hash is not None
        old_name = before.name if before else None
        inherited = self._inherited(slot.path, seen.hash)
        name = old_name or self._free_name(slot.path, inherited)
        prepared = read_prepared(slot.output)
        current = self.editions.current(old_name) if old_name else None
        origin = slot.handling.origin or (current.published.origin if current else None)
        published = Published(name, slot.path, seen.hash, seen.rank, prepared.content, None, origin)
        edition = Edition(published, prepared.images)
        if slot.digesting:
            edition = edition.with_digest(slot.digesting.result())
        elif current and not slot.handling.model and (model := current.model):
            if current.published.hash != seen.hash:
                failure = replace(seen, outcome="failed", passing=True)
                self._keep(before, failure, "failed", NEEDS_MODEL.format(model))
                return
            edition = edition.with_digest(current.published.content.packed_digest)
        edition = self._with_copy(edition, prepared.original, current, inherited)
        outcome = _showing(edition, seen, "updated" if old_name else "added")
        if seen.stamp is None and self._is_gone(slot.path):  # its text came from a store
            outcome = replace(outcome, state="missing", stamp=before.stamp if before else None)
        if inherited is not None:
            self.editions.inherited[name] = inherited.hash
        elif current and current.published.hash == seen.hash:
            if slot.result and slot.result.is_from_store:
                edition = edition._replace(images=current.images)
            if edition == current:
                self._record(replace(outcome, outcome="skipped", reason=UNCHANGED))
                return
        self._replace(before, outcome, edition)

    def _inherit(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        """OpenKB's copy of a file leads to the file itself, whose edits are the ones to follow."""
        inherited = self._inherited(slot.path, seen.hash)
        if inherited is None or (home := inherited.home(self._kb)) == slot.path:
            self._publish(slot, seen, before)
            return
        self._replace(before, replace(seen, state="duplicate", reason=duplicate_of(home)))
        self.follow_ups.append(adoption_slot(self._kb, inherited))

    def _is_unclaimed(self, slot: Slot, seen: Outcome) -> bool:
        holder = self._catalog.publisher(seen.hash or b"")
        return holder is None or holder.path == slot.path

    def _inherited(self, path: bytes, content: bytes | None) -> Inherited | None:
        found = self._ledger.inheritance.find(path, content)
        return None if found is None or found.hash in self.editions.inherited.values() else found

    def _with_copy(
        self,
        edition: Edition,
        original: bytes | None,
        current: Edition | None,
        inherited: Inherited | None,
    ) -> Edition:
        new, earlier = edition.published, current.published if current else None
        if inherited is not None and inherited.copy != new.path:
            earlier = replace(new, hash=inherited.hash, copy=inherited.copy)
        if original is not None and not is_in_raw(new.path):
            return edition.with_copy(place_for_copy(self._disk, new, earlier), original)
        if earlier is not None and earlier.copy and earlier.hash == new.hash:
            return edition.with_copy(earlier.copy)
        if inherited is not None and inherited.copy not in (None, new.path):
            self._retire_copy(new.name, inherited.copy or b"", inherited.hash)
        return edition

    def _retire_copy(self, name: str, copy: bytes, content: bytes) -> None:
        """The copy of a version that left the wiki stays on disk, but must not bring it back."""
        known = self._catalog.document(copy)
        if (known is None or known.name is None) and not self._is_gone(copy):
            reason = f"it is a copy of an earlier {name}"
            self._ledger.note(
                [Outcome(self._run, copy, "skipped", "removed", reason, hash=content)]
            )

    def _move(self, origin: Document, seen: Outcome, before: Document | None) -> None:
        """A file moved onto another document's path is a new version of that document."""
        assert origin.name is not None
        identity = before if before and before.name else origin
        assert identity.name is not None
        rank = seen.rank or identity.rank
        edition = self.editions.current(origin.name).moved(identity.name, seen.path, rank)
        self.editions.retract(origin.name)
        outcome = _showing(edition, seen, "moved" if identity is origin else "updated")
        self._replace(before, replace(outcome, moved_from=origin.path), edition)

    def _remove(self, path: bytes, before: Document | None) -> None:
        if before is not None and before.state != "removed":
            stamp = current_stamp(self._kb, path)
            content = before.hash if stamp else None
            outcome = Outcome(self._run, path, "removed", "removed", hash=content, stamp=stamp)
            self._replace(before, outcome)
        elif before is not None and before.run == self._run:  # under an owner that died
            self.lines.append(Line(path, "removed"))
        else:
            self.lines.append(Line(path, "skipped", None, "it is not in the wiki"))

    def _lose(self, path: bytes, before: Document | None, *, retract: bool) -> None:
        """Record that a file has gone. One with nothing in the wiki is simply forgotten."""
        if before is None or before.name is None:
            self._record(Outcome(self._run, path, "skipped", None, GONE))
        elif retract:
            self._replace(before, Outcome(self._run, path, "removed", "removed", GONE))
        else:
            seen = Outcome(self._run, path, "skipped", None, hash=before.hash, stamp=before.stamp)
            self._keep(before, seen, "missing", f"{GONE}; its pages are kept")

    def _removed_as(self, seen: Outcome, before: Document | None) -> Document | None:
        """A removed document stays out when its file is merely touched or moved."""
        if self._readmits or seen.hash is None or (before and before.name is not None):
            return None
        for removed in self._catalog.removed(seen.hash):
            if removed.path == seen.path or self._is_gone(removed.path):
                return removed
        return None

    def _keep(
        self, before: Document | None, outcome: Outcome, state: State, reason: str | None
    ) -> None:
        """Record an outcome that leaves in the wiki whatever the document has there."""
        if before is not None:
            outcome = replace(outcome, name=before.name, published=before.published)
            if before.name is not None:
                outcome = replace(outcome, rank=before.rank)
        self._record(replace(outcome, state=state, reason=reason))

    def _replace(
        self, before: Document | None, outcome: Outcome, edition: Edition | None = None
    ) -> None:
        """Record an outcome that puts `edition`, or nothing, in place of what `before` had."""
        if before is None or before.name is None or before.published is None:
            self._record(outcome, edition)
            return
        is_leaving = before.published != outcome.published
        heirs = self._catalog.duplicates(before.published) if is_leaving else []
        bequest = self.editions.current(before.name) if heirs else None
        if is_leaving and (copy := self.editions.copy_of(before.name)):
            heirs = [heir for heir in heirs if heir.path != copy]
            if edition is None or edition.published.copy != copy:
                self._retire_copy(before.name, copy, before.published)
        self.editions.retract(before.name)
        self._record(outcome, edition, before.name if outcome.outcome == "removed" else None)
        if bequest is not None:
            self._pass_on(bequest, heirs)

    def _pass_on(self, bequest: Edition, heirs: list[Document]) -> None:
        """Let the first duplicate that is still there take over content that left the wiki."""
        for heir in sorted(heirs, key=lambda document: path_order(document.path)):
            if self._is_gone(heir.path):
                self._lose(heir.path, heir, retract=False)
                continue
            edition = bequest.moved(self._free_name(heir.path), heir.path, heir.rank)
            edition = edition.with_copy(None)
            seen = Outcome(self._run, heir.path, "added", None, TOOK_OVER, stamp=heir.stamp)
            self._record(_showing(edition, seen, "added"), edition)
            return

    def _record(
        self, outcome: Outcome, edition: Edition | None = None, former_name: str | None = None
    ) -> None:
        warnings: tuple[str, ...] = ()
        if edition is not None:
            self.editions.publish(edition)
            is_news = not outcome.moved_from and outcome.outcome != "skipped"
            warnings = edition.published.content.warnings if is_news else ()
            if edition.published.content.format != (format_of(os.fsdecode(outcome.path)) or ""):
                # The same bytes read differently under this extension.
                self.follow_ups.append(Slot(outcome.path, stamp=outcome.stamp, redo=True))
        self._ledger.note([outcome])
        self.outcomes.append(outcome)
        name = outcome.name or former_name
        self.lines.append(Line(outcome.path, outcome.outcome, name, outcome.reason, warnings))

    def _is_gone(self, path: bytes) -> bool:
        return path not in self.downloads and is_gone(self._kb, path)

    def _free_name(self, path: bytes, inherited: Inherited | None = None) -> str:
        if inherited is not None and self._catalog.named(inherited.name) is None:
            return inherited.name
        names = itertools.filterfalse(self._ledger.inheritance.has_name, name_candidates(path))
        return next(name for name in names if self._catalog.named(name) is None)


def _after(line: Line, reference: Reference) -> Reference:
    has_failed = line.outcome == "failed" and reference.state == "fetched"
    return replace(reference, state="failed", reason=line.reason) if has_failed else reference


def _showing(edition: Edition, seen: Outcome, verdict: Verdict) -> Outcome:
    new = edition.published
    return replace(
        seen,
        outcome=verdict,
        state="committed",
        name=new.name,
        published=new.hash,
        hash=new.hash,
        rank=new.rank,
    )
