"""What `adopt` has to do: take over OpenKB's documents, and follow its removals."""

from openkbd.catalog.catalog import Catalog
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import OPENKB_REGISTRY, RAW, SOURCE, SUMMARY, Layout, page_file
from openkbd.kb.names import path_order
from openkbd.kb.records import DocumentOptions
from openkbd.openkb.documents import OpenkbDocument, OpenkbRegistry
from openkbd.openkb.registry import read_registry
from openkbd.protocol.events import DocumentOutcome
from openkbd.scan.files import file_stamp

UNUSABLE = "its entry in .openkb/hashes.json has no usable name or hash; add the file itself"


def adoption_slots(layout: Layout, catalog: Catalog) -> list[Slot]:
    registry = OpenkbRegistry(layout).refresh()
    slots = {slot.path: slot for slot in (adoption_slot(layout, d) for d in registry.documents)}
    removals = [
        Slot(path, Action.REMOVE) for path in _removed(layout, catalog) if path not in slots
    ]
    unusable = [f"{RAW}/{name}".encode() for name in registry.unusable]
    return [
        *removals,
        *(slots[path] for path in sorted(slots, key=path_order)),
        *(Slot(path, line=DocumentOutcome(path, "failed", None, UNUSABLE)) for path in unusable),
    ]


def adoption_slot(layout: Layout, adopted: OpenkbDocument) -> Slot:
    path = adopted.home(layout)
    return Slot(
        path,
        stamp=file_stamp(layout.absolute(path)),
        redo=True,
        handling=DocumentOptions(adopt=True),
    )


def _removed(layout: Layout, catalog: Catalog) -> list[bytes]:
    """`openkb remove` deletes the source, the summary and the entry. One may be back by now."""

    def has(page: str) -> bool:
        return layout.path(page_file(page)).exists()

    path = layout.path(OPENKB_REGISTRY)
    entries = read_registry(path.read_bytes()) if path.exists() else None
    names = {str(entry.get("doc_name")) for entry in (entries or {}).values()}
    return [
        document.path
        for document in catalog.documents.published()
        if (name := document.name)
        and not has(SOURCE.page(name))
        and not (has(SUMMARY.page(name)) and name in names)
    ]
