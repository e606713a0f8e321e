"""What `adopt` has to do: take over OpenKB's documents, and follow its removals."""

from openkbd.scan.files import current_stamp
from openkbd.protocol.events import Line
from openkbd.commit.slots import Action, Slot
from openkbd.kb import layout
from openkbd.catalog.catalog import Catalog
from openkbd.kb.names import path_order
from openkbd.openkb.documents import Inheritance, Inherited
from openkbd.openkb.registry import read_registry
from openkbd.kb.records import Handling

UNUSABLE = "its entry in .openkb/hashes.json has no usable name or hash; add the file itself"


def adoption_slots(kb: layout.Layout, catalog: Catalog) -> list[Slot]:
    inheritance = Inheritance(kb).refresh()
    slots = {slot.path: slot for slot in (adoption_slot(kb, d) for d in inheritance.documents)}
    removals = [Slot(path, Action.REMOVE) for path in _removed(kb, catalog) if path not in slots]
    unusable = [f"{layout.RAW}/{name}".encode() for name in inheritance.unusable]
    return [
        *removals,
        *(slots[path] for path in sorted(slots, key=path_order)),
        *(Slot(path, line=Line(path, "failed", None, UNUSABLE)) for path in unusable),
    ]


def adoption_slot(kb: layout.Layout, inherited: Inherited) -> Slot:
    path = inherited.home(kb)
    return Slot(path, stamp=current_stamp(kb, path), redo=True, handling=Handling(adopt=True))


def _removed(kb: layout.Layout, catalog: Catalog) -> list[bytes]:
    """`openkb remove` deletes the source, the summary and the entry. One may be back by now."""

    def has(page: str) -> bool:
        return kb.path(layout.page_file(page)).exists()

    path = kb.path(layout.OPENKB_REGISTRY)
    entries = read_registry(path.read_bytes()) if path.exists() else None
    names = {str(entry.get("doc_name")) for entry in (entries or {}).values()}
    return [
        document.path
        for document in catalog.documents("name IS NOT NULL")
        if not has(f"sources/{document.name}")
        and not (has(f"summaries/{document.name}") and document.name in names)
    ]
