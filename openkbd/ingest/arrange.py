"""Putting a run's slots in the order that it asked for. The modes are in `openkbd.ordering`."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from openkbd import ordering
from openkbd.commit.slots import Action, Slot
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.names import path_order
from openkbd.kb.records import UNPLACED, Order
from openkbd.ordering.model import OrderInput, Placement
from openkbd.protocol.events import UNPACKED, DocumentOutcome
from openkbd.protocol.requests import Request

NOT_LISTED = "it is not in the order file"


def arrange(layout: Layout, request: Request, run: int, slots: list[Slot]) -> list[Slot]:
    """`slots` are in path order. Quality order is only marked here: it needs their content."""
    order = request.options.order
    if order in ("path", "completion"):
        return slots
    inputs = inputs_of(slots, request)
    chosen = set(inputs)
    others = [slot for slot in slots if slot not in chosen]
    if order == "cost":
        return place(layout, order, inputs)[0] + others
    if order == "quality" and any(_position(slot, run) != UNPLACED for slot in inputs):
        # It was placed under an owner that died.
        return sorted(inputs, key=lambda slot: _position(slot, run)) + others
    for slot in inputs:
        slot.handling = replace(slot.handling, rank=(run, UNPLACED))
        if slot.unchanged:
            slot.line = None
    if order == "manifest":
        inputs = place(layout, order, inputs, request.listed)[0]
        give_ranks(inputs)
    return inputs + others


def rearrange(layout: Layout, order: Order, slots: list[Slot]) -> list[Slot]:
    """Likewise, once members have joined them, each with the rank of its container."""
    if order != "cost" and not any(slot.is_unplaced for slot in slots):
        return slots
    inputs = [slot for slot in slots if slot.is_queued]
    placed = place(layout, order, inputs)[0] if order == "cost" else inputs
    return placed + [slot for slot in slots if not slot.is_queued]


def inputs_of(slots: list[Slot], request: Request) -> list[Slot]:
    """Return the slots that are documents, having set aside those that a manifest leaves out."""
    files = [s for s in slots if s.action is Action.INGEST and (s.stamp or s.line is None)]
    files = [slot for slot in files if not (slot.line and slot.line.reason == UNPACKED)]
    if request.options.order != "manifest":
        return files
    listed = set(request.listed)
    for slot in files:
        if _entry(slot.path, listed) is None:
            slot.line = DocumentOutcome(slot.path, "skipped", None, NOT_LISTED)
    return [slot for slot in files if _entry(slot.path, listed)]


def place(
    layout: Layout, order: Order, slots: list[Slot], listed: Sequence[bytes] = ()
) -> tuple[list[Slot], list[Placement]]:
    slots = sorted(slots, key=lambda slot: path_order(slot.path))
    inputs = [_describe(layout, index, slot) for index, slot in enumerate(slots)]
    entries: dict[bytes, list[bytes]] = {path: [path] for path in listed}
    for slot in slots if listed else ():
        if slot.path not in entries and (container := _entry(slot.path, entries)):
            entries[container].append(slot.path)
    paths = [layout.absolute(path) for paths in entries.values() for path in paths]
    placements = ordering.order(order, inputs, paths)
    return [slots[placement.input_index] for placement in placements], placements


def give_ranks(placed: list[Slot]) -> None:
    for position, slot in enumerate(placed):
        assert slot.handling.rank is not None
        slot.handling = replace(slot.handling, rank=(slot.handling.rank[0], position))
        if slot.result is not None:
            slot.result = replace(slot.result, survey=None)


def _entry(path: bytes, listed: Container[bytes]) -> bytes | None:
    """In an order file, a container stands for its members."""
    while path and path not in listed:
        path = path.rpartition(INSIDE)[0]
    return path or None


def _position(slot: Slot, run: int) -> int:
    rank = slot.handling.rank
    return rank[1] if rank and rank[0] == run else UNPLACED


def _describe(layout: Layout, index: int, slot: Slot) -> OrderInput:
    result = slot.result
    error = slot.line.reason if slot.line and slot.line.outcome == "failed" else None
    return ordering.describe(
        index,
        layout.absolute(slot.path),
        slot.stamp[0] if slot.stamp else None,
        file_hash=result.hash if result else None,
        survey=result.survey if result else None,
        error=result.error if result else error,
    )
