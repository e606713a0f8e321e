"""How a run gets slots that are not known at its start, as a crawl's are not."""

from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from openkbd.commit.ledger import Ledger
from openkbd.ingest.run import ActiveRun
from openkbd.kb.records import Outcome, StopReason
from openkbd.protocol.events import FrontierCounts
from openkbd.stop import Stop


class Feeder(Protocol):
    def step(self) -> bool:
        """Enqueue what has arrived. Return True once nothing more will."""

    def cancel(self) -> None:
        """Stop, and leave nothing in staging. It does not touch the journal."""

    def counts(self, reason: StopReason) -> FrontierCounts | None: ...


MakeFeeder = Callable[[Ledger, ActiveRun, list[str], Stop], Feeder]  # given the URLs asked for


def release_references(ledger: Ledger) -> None:
    """Return claimed references to the queue, and forget downloads that were not committed."""
    catalog = ledger.catalog
    if claimed := catalog.references.claimed():
        ledger.note([replace(reference, state="queued") for reference in claimed])
        for document in catalog.documents.in_state("queued"):
            if document.handling.origin and document.settled is None:
                ledger.note([Outcome(document.run, document.path, "skipped", None)])
