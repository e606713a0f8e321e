"""Recording what a container holds, in the transaction that gives it its outcome."""

from typing import NamedTuple

from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Slot
from openkbd.kb.layout import INSIDE
from openkbd.kb.records import OUT_OF_DATE, Unpacked


class Opened(NamedTuple):
    """A container whose members are due for a look."""

    slot: Slot
    position: int = 0  # in its run's queue, which they share
    is_readmitted: bool = False  # it had been removed and was named, so they come back too


def record_listing(ledger: Ledger, slot: Slot) -> bool:
    """Return False if there is nothing to record, as for most e-mails and PDFs."""
    assert slot.result is not None
    members, catalog = slot.result.members, ledger.catalog
    if members is None or slot.result.stamp is None:
        return False
    # After a salvage there may be members with no listing. Only an empty one shows them gone.
    had_any = catalog.members.listed_at(slot.path) or any(
        catalog.documents.below(slot.path + INSIDE)
    )
    if not (members or slot.is_archive or had_any):
        return False
    ledger.note([catalog.members.difference(slot.path, slot.result.stamp, members)])
    return True


def list_again(ledger: Ledger, path: bytes) -> Slot:
    """For a document that has come to this path with no worker reading it there."""
    ledger.note([Unpacked(path, OUT_OF_DATE)])
    return Slot(path)
