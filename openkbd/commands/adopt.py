"""What to tell a person whose knowledge base OpenKB has written to. Nothing here changes it."""

import contextlib
import logging

from openkbd.errors import UsageError
from openkbd.commit.adoption import adoption_slots
from openkbd.protocol.events import Line
from openkbd.owner.recovery import count
from openkbd.commit.slots import Action, Slot
from openkbd.kb import layout
from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.openkb.documents import Inheritance
from openkbd.kb.settings import Settings, read_openkb_config

log = logging.getLogger(__name__)


def mention_openkb(kb: layout.Layout, settings: Settings, *, is_adopting: bool = False) -> None:
    with contextlib.suppress(OSError, UsageError):  # whatever needs these files reports them
        if not is_adopting and (documents := Inheritance(kb).refresh().documents):
            log.info(
                "OpenKB ingested %s here; `openkbd adopt` takes them over, and keeps its prose",
                count(len(documents), "document"),
            )
        may_name_model = b"model" in kb.path(layout.OPENKB_CONFIG).read_bytes()  # YAML loads slowly
        if may_name_model and not settings.model and (model := read_openkb_config(kb).get("model")):
            log.info(
                "%s names the model %s, which is not used; give `--model %s` to use it, "
                'or set model = "none" in %s',
                *(layout.OPENKB_CONFIG, model, model, layout.SETTINGS),
            )


def rehearse_adoption(kb: layout.Layout) -> list[Line]:
    inheritance = Inheritance(kb).refresh()

    def line(slot: Slot, catalog: Catalog) -> Line:
        known, inherited = catalog.document(slot.path), inheritance.find(slot.path)
        name = known.name if known else None
        if slot.action is Action.REMOVE:
            return Line(slot.path, "removed", name, "OpenKB has removed it")
        if slot.line is not None or inherited is None:
            return slot.line or Line(slot.path, "skipped")
        reason = f"from OpenKB's text, as {name or inherited.name}"
        return Line(slot.path, "updated" if name else "added", name or inherited.name, reason)

    return snapshot.read(
        kb, lambda view: [line(slot, view.catalog) for slot in adoption_slots(kb, view.catalog)]
    )
