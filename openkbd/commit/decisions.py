"""The outcomes of one transaction, and all that follows from each for other documents.

Each is noted in the catalog at once, so the next slot sees the same world whether or not it shares
a transaction with this one.
"""

import os

from msgspec.structs import replace

from openkbd.catalog.documents import Document
from openkbd.commit.ledger import Ledger
from openkbd.commit.listings import Listings
from openkbd.commit.naming import choose_name
from openkbd.commit.slots import Action, Slot
from openkbd.commit.versions import PendingVersions, Version
from openkbd.kb.inputs import UNSEEN
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.records import Outcome, Reference, State, Verdict
from openkbd.kb.stored import FROM_PAGES
from openkbd.openkb.documents import OpenkbDocument
from openkbd.prepare.convert import format_of
from openkbd.prepare.ignore import IGNORED
from openkbd.protocol.events import GONE, DocumentOutcome
from openkbd.scan.files import content_of, ignore_files_of, is_gone

TOOK_OVER = "it took over from the document that it duplicated"
EARLIER_COPY = "it is a copy of an earlier {}"


class Decisions:
    def __init__(self, ledger: Ledger, run: int) -> None:
        self.ledger = ledger
        self._layout = ledger.layout
        self._catalog = ledger.catalog
        self._documents = ledger.catalog.documents
        self.run = run
        self.ignore_files = ignore_files_of(ledger.layout, ledger.catalog)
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

    def record(
        self, outcome: Outcome, version: Version | None = None, former_name: str | None = None
    ) -> None:
        if version is not None:
            self.versions.publish(version)
            if not outcome.moved_from and outcome.outcome != "skipped":
                outcome = replace(outcome, warnings=version.published.content.warnings)
            is_redone = outcome.state == "committed" and self.redo_if_unsure(version, outcome)
            has_moved = outcome.moved_from or outcome.reason == TOOK_OVER
            if not is_redone and has_moved and outcome.inputs == UNSEEN:
                self.follow_ups.append(Slot(outcome.path, stamp=outcome.stamp))  # for its pictures
        elif outcome.name is not None:
            had_warning = self._documents.condition(outcome.name)
            if had_warning or outcome.state != "committed":
                self.restated.add(outcome.name)
        self.ledger.note([outcome])
        self.outcomes.append(outcome)
        name = outcome.name or former_name
        self.lines.append(
            DocumentOutcome(outcome.path, outcome.outcome, name, outcome.reason, outcome.warnings)
        )

    def keep(
        self, before: Document | None, outcome: Outcome, state: State, reason: str | None
    ) -> None:
        """Record an outcome that leaves in the wiki whatever the document has there."""
        if before is not None:
            outcome = replace(outcome, name=before.name, published=before.published)
            if before.name is not None:
                is_fresh = state == "committed" and outcome.inputs is not None
                inputs = outcome.inputs if is_fresh else before.inputs
                outcome = replace(outcome, rank=before.rank, inputs=inputs)
        self.record(replace(outcome, state=state, reason=reason))

    def supersede(
        self, before: Document | None, outcome: Outcome, version: Version | None = None
    ) -> None:
        """Record an outcome that puts `version`, or nothing, in place of what `before` had."""
        if before is None or before.name is None or before.published is None:
            self.record(outcome, version)
            return
        is_leaving = before.published != outcome.published
        duplicates = self._documents.duplicates(before.published) if is_leaving else []
        leaving = self.versions.current(before.name) if duplicates else None
        if is_leaving and (copy := self.versions.copy_of(before.name)):
            duplicates = [duplicate for duplicate in duplicates if duplicate.path != copy]
            if version is None or version.published.copy != copy:
                self.retire_copy(before.name, copy, before.published)
        self.versions.retract(before.name)
        self.record(outcome, version, before.name if outcome.outcome == "removed" else None)
        if leaving is not None:
            self._pass_on(leaving, duplicates)

    def _pass_on(self, leaving: Version, duplicates: list[Document]) -> None:
        """Let the first duplicate that is still there take over content that left the wiki."""
        for duplicate in sorted(duplicates, key=lambda document: path_order(document.path)):
            path = duplicate.path
            if self.is_gone(path):
                self.lose(path, duplicate, retract=False)
            elif self.is_excluded(path):
                self.ignore(path, duplicate)
            else:
                name = self.free_name(path, leaving.published.hash)
                version = leaving.moved(name, path, duplicate.rank).with_copy(None)
                seen = Outcome(self.run, path, "added", None, TOOK_OVER, stamp=duplicate.stamp)
                self.record(showing(version, seen, "added"), version)
                return

    def move(self, origin: Document, seen: Outcome, before: Document | None) -> None:
        """A file moved onto another document's path is a new version of that document."""
        assert origin.name is not None
        identity = before if before and before.name else origin
        assert identity.name is not None
        rank = seen.rank or identity.rank
        version = self.versions.current(origin.name).moved(identity.name, seen.path, rank)
        self.versions.retract(origin.name)
        verdict: Verdict = "moved" if identity is origin else "updated"
        outcome = showing(version, replace(seen, inputs=None), verdict)
        self.supersede(before, replace(outcome, moved_from=origin.path), version)

    def lose(self, path: bytes, before: Document | None, *, retract: bool) -> None:
        """Record that a file has gone. One with nothing in the wiki is simply forgotten."""
        if before is None or before.name is None:
            self.record(Outcome(self.run, path, "skipped", None, GONE))
        elif retract:
            self.supersede(before, Outcome(self.run, path, "removed", "removed", GONE))
        elif copy := self._surviving_copy(before):
            self.move(before, copy, self._documents.get(copy.path))
        else:
            seen = Outcome(self.run, path, "skipped", None, hash=before.hash, stamp=before.stamp)
            self.keep(before, seen, "missing", f"{GONE}; its pages are kept")

    def ignore(self, path: bytes, before: Document | None, *, has_moved: bool = False) -> None:
        """It is forgotten, so it is new again once the rule goes."""
        if before is None or before.name is None:
            if before is None or before.state != "removed":
                self.record(Outcome(self.run, path, "skipped", None, IGNORED))
            return
        if before.settled != "committed" or (self.is_gone(path) and not has_moved):
            self.last_copies[before.name] = self.versions.current(before.name)
        self.ignored += 1
        self.supersede(before, Outcome(self.run, path, "removed", None, IGNORED))

    def _surviving_copy(self, lost: Document) -> Outcome | None:
        """A file that was copied and then deleted has moved, however long that took."""
        own_copy = self.versions.copy_of(lost.name or "")
        copies = {document.path for document in self._documents.duplicates(lost.published or b"")}
        for path in sorted(copies - {own_copy}, key=path_order):
            found = not self.is_excluded(path) and content_of(self._layout, self._catalog, path)
            if found and found[0] == lost.published:
                return Outcome(self.run, path, "moved", None, stamp=found[1])
        return None

    def retire_copy(self, name: str, copy: bytes, content: bytes) -> None:
        """The copy of a version that left the wiki stays on disk, but must not bring it back."""
        known = self._documents.get(copy)
        if (known is None or known.name is None) and not self.is_gone(copy):
            reason = EARLIER_COPY.format(name)
            retired = Outcome(self.run, copy, "skipped", "removed", reason, hash=content)
            self.ledger.note([retired])

    def redo_if_unsure(self, version: Version, seen: Outcome) -> bool:
        """A salvage only guesses a page's hash, and bytes read differently by their extension."""
        content, format = version.published.content, format_of(os.fsdecode(seen.path)) or ""
        if is_unsure := content.converter == FROM_PAGES or content.format != format:
            self.follow_ups.append(Slot(seen.path, stamp=seen.stamp, redo=True))
        return is_unsure

    def is_gone(self, path: bytes) -> bool:
        return path not in self.downloads and is_gone(self._layout, self._catalog, path)

    def is_excluded(self, path: bytes) -> bool:
        try:
            return self.ignore_files.excludes(self._layout.absolute(path))
        except OSError:
            return False

    def free_name(self, path: bytes, content: bytes, adopted: OpenkbDocument | None = None) -> str:
        namesake = self._documents.named(next(name_candidates(path)))
        if namesake and namesake.state == "committed" and self.is_gone(namesake.path):
            # It may be this very document, moved and edited. If so, no scan would find it gone.
            self.follow_ups.append(Slot(namesake.path, Action.MARK_MISSING))
        return choose_name(self.ledger, path, content, adopted)


def showing(version: Version, seen: Outcome, verdict: Verdict) -> Outcome:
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
