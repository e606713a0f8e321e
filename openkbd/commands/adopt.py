"""What to tell a person whose knowledge base OpenKB has written to. Nothing here changes it."""

import contextlib
import logging

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.commit.adoption import adoption_slots
from openkbd.commit.slots import Action, Slot
from openkbd.errors import UsageError
from openkbd.kb.layout import OPENKB_CONFIG, SETTINGS, Layout
from openkbd.kb.settings import Settings, read_openkb_config
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.owner.recovery import count
from openkbd.protocol.events import DocumentOutcome

log = logging.getLogger(__name__)


def mention_openkb(layout: Layout, settings: Settings, *, is_adopting: bool = False) -> None:
    with contextlib.suppress(OSError, UsageError):  # whatever needs these files reports them
        if not is_adopting and (documents := OpenkbRegistry(layout).refresh().documents):
            log.info(
                "OpenKB ingested %s here; `openkbd adopt` takes them over, and keeps its prose",
                count(len(documents), "document"),
            )
        may_name_model = b"model" in layout.path(OPENKB_CONFIG).read_bytes()  # YAML loads slowly
        if (
            may_name_model
            and not settings.model
            and (model := read_openkb_config(layout).get("model"))
        ):
            log.info(
                "%s names the model %s, which is not used; give `--model %s` to use it, "
                'or set model = "none" in %s',
                *(OPENKB_CONFIG, model, model, SETTINGS),
            )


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
