"""Recording what containers hold, in the transaction that gives them their outcomes."""

from typing import NamedTuple

from msgspec.structs import replace

from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.commit.versions import PendingVersions
from openkbd.kb.layout import INSIDE
from openkbd.kb.records import OUT_OF_DATE, Unpacked
from openkbd.prepare.containers import is_container
from openkbd.prepare.convert import CONVERTER_VERSION


class Opened(NamedTuple):
    """A container that a worker has listed."""

    slot: Slot
    position: int = 0  # in its run's queue, which its members share
    is_readmitted: bool = False  # it had been removed and was named, so they come back too


class Listings:
    def __init__(self, ledger: Ledger, versions: PendingVersions) -> None:
        self._ledger = ledger
        self._versions = versions
        self._documents, self._members = ledger.catalog.documents, ledger.catalog.members
        self.recorded: list[Opened] = []  # their members are due for a look

    def before(self, slot: Slot) -> Opened | None:
        """Ask before its outcome, which ends its place in the queue, and any removal."""
        if not (slot.is_queued and slot.result and slot.result.members is not None):
            return None
        row, content = self._documents.get(slot.path), slot.result.hash or b""
        is_back = slot.handling.named and (
            (row and row.settled == "removed") or self._documents.kept_out(content)
        )
        return Opened(slot, (row and row.position) or 0, bool(is_back))

    def after(self, opened: Opened | None, arrivals: list[bytes]) -> list[Slot]:
        """Return work for the containers that no worker has read where they now are.

        `arrivals` are the paths that documents have just moved or been handed over to.
        """
        if opened and self._documents.get(path := opened.slot.path):
            arrivals = [other for other in arrivals if other != path]
            if opened.slot.download is None:
                self._record(opened)
            elif self._matters(opened.slot):  # it was read in staging, under another stamp
                arrivals.append(path)
        rows = filter(None, map(self._documents.get, filter(is_container, arrivals)))
        unread = [row.path for row in rows if row.name]
        self._ledger.note([Unpacked(path, OUT_OF_DATE) for path in unread])
        return list(map(Slot, unread))

    def _record(self, opened: Opened) -> None:
        path, result = opened.slot.path, opened.slot.result
        assert result is not None
        holder = self._documents.publisher(result.hash or b"")
        if holder and self._versions.copy_of(holder.name or "") == path:
            return  # the members of our own copy would outlive the original's
        if result.stamp and self._matters(opened.slot):
            listing = self._members.difference(path, result.stamp, result.members or ())
            self._ledger.note([replace(listing, converter=CONVERTER_VERSION)])
            self.recorded.append(opened)

    def _matters(self, slot: Slot) -> bool:
        """Most e-mails and PDFs never hold a file, and get no listing."""
        if slot.is_archive or (slot.result and slot.result.members):
            return True
        # A salvage may leave members with no listing. Only an empty one shows that they have gone.
        has_members = any(self._documents.below(slot.path + INSIDE))
        return has_members or self._members.listed_at(slot.path) is not None
