"""What `add` or `adopt` would do. It reads the documents if it must, and writes nothing."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.commit.adoption import adoption_slots
from openkbd.commit.slots import Action, Slot
from openkbd.ingest.arrange import inputs_of, place
from openkbd.ingest.bounds import Bounds
from openkbd.ingest.discover import discover
from openkbd.kb.layout import Layout
from openkbd.kb.records import Order, StopReason
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.prepare.job import Executor, Job, Result
from openkbd.protocol.events import DocumentOutcome
from openkbd.protocol.requests import Request
from openkbd.stop import Stop
from openkbd.threads import Threads


class PlannedDocument(Struct, frozen=True):
    rank: int  # from 1
    input_index: int  # its place in path order, from 0
    path: str
    scores: dict[str, float | int | str]
    unavailable: list[str]
    tie_break: str | None
    action: str  # "ingest", "unchanged", "fail", or "queue" if it is past a bound
    tokens: int | None  # estimated, when a budget or a model makes them matter


class Plan(Struct, frozen=True):
    order: Order
    stop_reason: StopReason
    tokens: int | None  # that the run would reserve for its documents
    documents: list[PlannedDocument]


def preview(
    layout: Layout, request: Request, executor: Executor, stop: Stop, estimate: Callable[[int], int]
) -> Plan:
    """`estimate` gives the tokens that a text of so many tokens costs."""
    options = request.options
    is_quality = options.order == "quality"
    counts_tokens = options.token_budget is not None or options.model not in (None, "none")

    def plan(catalog: Catalog) -> Plan:
        slots = inputs_of(
            discover(request, catalog.runs.next_number(), layout, catalog, stop), request
        )
        for slot in slots:
            if (is_quality and slot.unchanged) or (not slot.line and (is_quality or counts_tokens)):
                job = Job(layout.absolute(slot.path), None, options.timeout, survey=is_quality)
                slot.future = executor.submit(job, lane=0)
        _await((slot.future for slot in slots if slot.future), stop)
        for slot in slots:
            slot.is_prepared()
        placing = Threads(1).submit(lambda: place(layout, options.order, slots, request.listed))
        _await([placing], stop)

        bounds = Bounds(catalog, options)
        bound: StopReason | None = None
        documents = []
        for rank, (slot, found) in enumerate(zip(*placing.result(), strict=True), 1):
            slot.result = slot.result or Result()
            slot.unchanged |= bounds.is_unchanged(slot)
            tokens = estimate(slot.result.tokens) if slot.result.tokens else 0
            if slot.may_cost:
                bound = bound or bounds.charge(slot, tokens)
            reasons = (found.scores, found.unavailable, found.tie_break)
            documents.append(
                PlannedDocument(
                    *(rank, found.input_index, layout.shown(slot.path), *reasons),
                    action=_action(slot, bound),
                    tokens=tokens * slot.may_cost if counts_tokens else None,
                )
            )
        total = bounds.budget.reserved if counts_tokens else None
        return Plan(options.order, bound or "drained", total, documents)

    return snapshot.read(layout, lambda view: plan(view.catalog))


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


def _action(slot: Slot, bound: StopReason | None) -> str:
    if slot.unchanged:
        return "unchanged"
    if slot.may_cost and bound:
        return "queue"
    return "fail" if slot.line or (slot.result and slot.result.error) else "ingest"


def _await(futures: Iterable[Future[Any]], stop: Stop) -> None:
    for future in futures:
        future.add_done_callback(stop.wake)
        while not future.done():
            stop.check()
            stop.wait(1)
