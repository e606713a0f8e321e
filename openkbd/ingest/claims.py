"""Claims: a document belongs to one slot at a time, and the journal knows before work starts."""

import contextlib
import itertools
import os
from collections.abc import Iterable

from msgspec.structs import replace

from openkbd.catalog.documents import Document
from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.ingest.discover import outcome_if_unchanged
from openkbd.ingest.outdated import has_its_images
from openkbd.ingest.run import ActiveRun
from openkbd.kb.layout import STAGING, WEB
from openkbd.kb.records import Claimed, Origin, Released, Stamp
from openkbd.prepare.job import Executor, Job, OpenkbText, Result
from openkbd.protocol.events import GONE, DocumentOutcome
from openkbd.scan.files import current_stamp, ignore_files_of, is_as_recorded, is_gone
from openkbd.scan.members import is_member, last_listed, located
from openkbd.scan.pictures import picture_changes
from openkbd.stop import Stop

JOBS_PER_WORKER = 16  # claimed at a time, at least: enough to last through a commit

# A document that was in flight at this many deaths of the owner runs alone. The daemon, which is
# restarted with nobody watching, gives it up after a few more.
DEATHS_TO_RUN_ALONE = 2
DEATHS_TO_GIVE_UP = 5
KILLS_THE_OWNER = "openkbd died each time it worked on this file; check the memory, then retry"
_PUBLISHED = ("committed", "missing")
_WEB = f"{WEB}/".encode()


class Claims:
    def __init__(self, ledger: Ledger, executor: Executor, stop: Stop) -> None:
        self._ledger = ledger
        self._executor = executor
        self._stop = stop
        self._ignore_files = ignore_files_of(ledger.layout, ledger.catalog)
        self._held: set[bytes] = set()
        self._alone: bytes | None = None
        self._outputs = (f"{ledger.layout.path(STAGING)}/claim-{n}" for n in itertools.count())

    def claim_ahead(self, run: ActiveRun) -> None:
        """Claim a run's next slots in order, as far as there is room, and start their work."""
        jobs: list[tuple[Slot, list[bytes]]] = []
        room = run.in_flight.room(max(run.batcher.target, JOBS_PER_WORKER * self._executor.width))
        allowed = run.bounds.documents_left
        if not allowed:
            allowed = 1  # work that a commit added after the bound: admission turns it back
        elif room and run.options.max_docs:
            allowed -= sum(slot.may_cost and not slot.admitted for slot in run.in_flight.slots)
        while run.waiting:
            slot = run.waiting[0]
            if slot.line is None:
                # Slots that are ordered by their content must all be read first.
                fits = run.in_flight.has_space() and (allowed > 0 or not slot.may_cost)
                if not (room and (fits or slot.is_unplaced) and self._claim(run, slot, jobs)):
                    break
                room, allowed = room - 1, allowed - slot.may_cost
            run.in_flight.enter(run.waiting.popleft())
        self._ledger.flush()
        if jobs:
            self._ledger.registry.refresh()
            self._ignore_files = ignore_files_of(self._ledger.layout, self._ledger.catalog)
        for slot, known in jobs:
            self.start(run, slot, known)

    def start(self, run: ActiveRun, slot: Slot, known: list[bytes]) -> None:
        slot.output, slot.result, slot.digesting = next(self._outputs), None, None
        path = os.fsencode(slot.download or self._ledger.layout.absolute(slot.path))
        document = self._ledger.catalog.documents.get(slot.path)
        has_inputs = document and document.inputs is not None and not slot.redo
        recheck = document.published if document and has_inputs else None
        stored = self._stored_text(slot, document, is_rechecked=recheck is not None)
        job = Job(
            path,
            slot.output,
            run.options.timeout,
            known,
            stored,
            survey=slot.is_unplaced,
            digest=slot.model is None,
            copy=slot.handling.copy,
            origin=slot.handling.origin or self._origin(document),
            openkb_text=self._openkb_text(slot),
            recheck=recheck,
            ignoring=(bytes(self._ledger.layout.root), self._ignore_files.root_of(path)),
            pictures_since_ns=picture_changes.last_ns,
            size=slot.size,
        )
        slot.future = self._executor.submit(
            located(job, self._ledger.layout, self._ledger.catalog), lane=run.number
        )
        slot.future.add_done_callback(self._stop.wake)

    def finish(self, slots: Iterable[Slot]) -> None:
        """Let go of slots that have their outcome."""
        for slot in slots:
            if slot.line is None:
                self._held.discard(slot.path)
            if slot.result and slot.result.inline:  # its run may hold on to the slot
                slot.future, slot.output, slot.result = None, None, replace(slot.result, inline=b"")
            for file in filter(None, (slot.output, slot.download)):
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(file)
        if self._alone not in self._held:
            self._alone = None

    def release(self, slots: list[Slot]) -> None:
        """Stop these slots' work, and note that they are back in the queue."""
        self.drop(slots)
        self._ledger.note([Released(slot.path, False) for slot in slots if slot.is_queued])

    def drop(self, slots: list[Slot]) -> None:
        self._executor.cancel([slot.future for slot in slots if slot.future])
        for slot in slots:
            if slot.digesting:
                slot.digesting.cancel()
        self.finish(slots)

    def _claim(self, run: ActiveRun, slot: Slot, jobs: list[tuple[Slot, list[bytes]]]) -> bool:
        """Return False if the slot must wait for other claims to end."""
        if slot.path in self._held or self._alone is not None:
            return False
        if slot.is_queued:
            document = self._ledger.catalog.documents.get(slot.path)
            if document is None or not document.pending:  # another run got there first
                slot.line = self._overtaken(run, slot, document)
                if slot.line is not None:
                    run.queued -= 1
                    return True
                self._ledger.note(run.records([slot]))
            deaths = document.owner_deaths if document else 0
            if deaths >= DEATHS_TO_RUN_ALONE and not slot.is_unplaced:
                if self._held:
                    return False
                self._alone = slot.path
            attempt = 1 + deaths + (document.failures if document else 0)
            self._ledger.note([Claimed(run.number, slot.path, attempt)])
            if deaths >= DEATHS_TO_GIVE_UP and run.kind.is_unattended:
                slot.result = Result(error=KILLS_THE_OWNER, passing=True)
            elif document is not None and self._needs_no_reading(document, slot):
                slot.result = Result(document.published, slot.stamp)
            else:
                jobs.append((slot, self._known_hashes(slot, document)))
        self._held.add(slot.path)
        return True

    def _overtaken(
        self, run: ActiveRun, slot: Slot, document: Document | None
    ) -> DocumentOutcome | None:
        """Return the slot's outcome, if another run's has left it nothing to do."""
        layout, catalog = self._ledger.layout, self._ledger.catalog
        stamp = current_stamp(layout, catalog, slot.path)
        if document is None:
            is_there = stamp or (
                is_member(layout, slot.path) and not is_gone(layout, catalog, slot.path)
            )
            return None if is_there else DocumentOutcome(slot.path, "skipped", None, GONE)
        if document.state == "removed" and document.run > run.number:
            return DocumentOutcome(slot.path, "skipped", None, "superseded by a later removal")
        slot.redo |= document.state == "removed" and slot.handling.named
        if slot.redo or slot.handling.rank or not self._is_as_recorded(document, stamp):
            return None
        if document.state == "failed":
            return DocumentOutcome(slot.path, "failed", document.name, document.reason)
        return None if self._has_members(slot) else outcome_if_unchanged(document, catalog)

    def _stored_text(
        self, slot: Slot, document: Document | None, *, is_rechecked: bool
    ) -> tuple[bytes, str] | None:
        """A document that is redone need not be converted again, and its file may be gone."""
        layout, catalog, disk = self._ledger.layout, self._ledger.catalog, self._ledger.disk
        is_wanted = slot.redo or is_rechecked or (slot.unchanged and slot.is_unplaced)
        if not is_wanted or document is None or document.name is None:
            return None
        published = self._ledger.catalog.documents.digest(document.name)
        is_usable = is_gone(layout, catalog, slot.path) or (
            published and has_its_images(disk, published)
        )
        return (bytes(layout.root), document.name) if is_usable else None

    def _origin(self, document: Document | None) -> Origin | None:
        if not (document and document.name and document.path.startswith(_WEB)):
            return None
        published = self._ledger.catalog.documents.digest(document.name)
        return published.origin if published else None

    def _openkb_text(self, slot: Slot) -> OpenkbText | None:
        if (adopted := self._ledger.registry.find(slot.path)) is None:
            return None
        base = bytes(self._ledger.layout.root)
        return OpenkbText(base, adopted.name, adopted.hash, slot.handling.adopt)

    def _known_hashes(self, slot: Slot, document: Document | None) -> list[bytes]:
        """Guess at the content, so that a touch or a move costs a hash but no conversion."""
        if slot.redo:
            return []
        known = self._ledger.catalog.documents.likely_origins(slot.stamp) if slot.stamp else []
        for member in last_listed(self._ledger.layout, self._ledger.catalog, slot.path)[-1:]:
            known = [member.hash] if self._ledger.catalog.documents.publisher(member.hash) else []
        if document is not None and document.published is not None:
            known.append(document.published)
        elif document is not None and document.hash is not None and document.settled != "failed":
            known.append(document.hash)
        return known

    def _needs_no_reading(self, document: Document, slot: Slot) -> bool:
        """As when a volume returns, or a document is only given a new rank."""
        is_published = document.hash == document.published and document.settled in _PUBLISHED
        is_plain = is_published and slot.stamp is not None and not (slot.redo or slot.is_unplaced)
        return (
            is_plain and not self._has_members(slot) and self._is_as_recorded(document, slot.stamp)
        )

    def _has_members(self, slot: Slot) -> bool:
        """If so, it is read even though another run has read it, or this one would lack them."""
        return self._ledger.catalog.members.listed_at(slot.path) is not None

    def _is_as_recorded(self, document: Document, stamp: Stamp | None) -> bool:
        return is_as_recorded(self._ledger.layout, self._ledger.catalog, document, stamp)
