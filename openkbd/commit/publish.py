"""Making a prepared document the version that the wiki shows, with its name and its copy."""

from msgspec.structs import replace

from openkbd.catalog.documents import Document, duplicate_of
from openkbd.commit.adoption import adoption_slot
from openkbd.commit.decisions import Decisions, showing
from openkbd.commit.naming import place_for_copy
from openkbd.commit.slots import Slot
from openkbd.commit.versions import Version
from openkbd.kb.layout import is_in_raw
from openkbd.kb.records import Outcome
from openkbd.kb.stored import Published
from openkbd.openkb.documents import OpenkbDocument
from openkbd.prepare.job import read_prepared
from openkbd.protocol.events import UNCHANGED

NEEDS_MODEL = (
    "a model wrote its pages, which stay as they are; "
    "run `openkbd retry --model {}`, or give `--model none` to do without one"
)
IS_BACK = "it had been removed, and is back because it was named"


class Publisher:
    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions
        self._ledger = decisions.ledger
        self._layout = decisions.ledger.layout
        self._documents = decisions.ledger.catalog.documents
        self._versions = decisions.versions

    def publish(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        assert slot.output is not None
        assert slot.result is not None
        assert seen.hash is not None
        old_name = before.name if before else None
        adopted = self._adopted(slot.path, seen.hash)
        name = old_name or self._decisions.free_name(slot.path, seen.hash, adopted)
        prepared = read_prepared(slot.output, slot.result)
        current = self._versions.current(old_name) if old_name else None
        origin = slot.handling.origin or (current.published.origin if current else None)
        published = Published(name, slot.path, seen.hash, seen.rank, prepared.content, None, origin)
        version = Version(published, prepared.images)
        if slot.digesting:
            version = version.with_digest(slot.digesting.result())
        elif current and not slot.handling.model and (model := current.model):
            if current.published.hash != seen.hash:
                failure = replace(seen, outcome="failed", passing=True)
                self._decisions.keep(before, failure, "failed", NEEDS_MODEL.format(model))
                return
            version = version.with_digest(current.published.content.packed_digest)
        version = self._with_copy(version, prepared.original, current, adopted)
        outcome = showing(version, seen, "updated" if old_name else "added")
        if slot.handling.named and not old_name and self._documents.kept_out(seen.hash):
            outcome = replace(outcome, reason=IS_BACK)
        is_gone = seen.stamp is None and self._decisions.is_gone(slot.path)
        if slot.result.has_left or is_gone:  # its text was stored
            outcome = replace(outcome, state="missing", stamp=before.stamp if before else None)
        if adopted is not None:
            self._versions.adopted[name] = adopted.hash
        elif current and current.published.hash == seen.hash:
            if slot.result.is_from_store:
                version = version._replace(images=current.images)
            if version == current:
                self._decisions.record(replace(outcome, outcome="skipped", reason=UNCHANGED))
                return
        self._decisions.supersede(before, outcome, version)

    def adopt(self, slot: Slot, seen: Outcome, before: Document | None) -> None:
        """OpenKB's copy of a file leads to the file itself, whose edits are the ones to follow."""
        adopted = self._adopted(slot.path, seen.hash)
        if adopted is None or (home := adopted.home(self._layout)) == slot.path:
            self.publish(slot, seen, before)
            return
        self._decisions.supersede(
            before, replace(seen, state="duplicate", reason=duplicate_of(home))
        )
        self._decisions.follow_ups.append(adoption_slot(self._layout, adopted))

    def is_unclaimed(self, slot: Slot, seen: Outcome) -> bool:
        holder = self._documents.publisher(seen.hash or b"")
        return holder is None or holder.path == slot.path

    def _adopted(self, path: bytes, content: bytes | None) -> OpenkbDocument | None:
        found = self._ledger.registry.find(path, content)
        return None if found is None or found.hash in self._versions.adopted.values() else found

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
            self._decisions.retire_copy(new.name, adopted.copy or b"", adopted.hash)
        return version
