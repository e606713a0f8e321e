"""What `adopt` would do."""

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.commit.adoption import adoption_slots
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import Layout
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.protocol.events import DocumentOutcome


def dry_run_adoption(layout: Layout) -> list[DocumentOutcome]:
    registry = OpenkbRegistry(layout).refresh()

    def line(slot: Slot, catalog: Catalog) -> DocumentOutcome:
        known, adopted = catalog.documents.get(slot.path), registry.find(slot.path)
        name = known.name if known else None
        if slot.action is Action.REMOVE:
            return DocumentOutcome(slot.path, "removed", name, "OpenKB has removed it")
        if slot.line is not None or adopted is None:
            return slot.line or DocumentOutcome(slot.path, "skipped")
        reason = f"from OpenKB's text, as {name or adopted.name}"
        return DocumentOutcome(
            slot.path, "updated" if name else "added", name or adopted.name, reason
        )

    return snapshot.read(
        layout,
        lambda view: [line(slot, view.catalog) for slot in adoption_slots(layout, view.catalog)],
    )
