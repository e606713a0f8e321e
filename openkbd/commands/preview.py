"""What `add` or `adopt` would do. It reads the documents if it must, and writes nothing."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.commit.adoption import adoption_slots
from openkbd.commit.listings import Opened
from openkbd.commit.slots import Action, Slot
from openkbd.ingest.arrange import inputs_of, place
from openkbd.ingest.bounds import Bounds
from openkbd.ingest.discover import discover, member_slots
from openkbd.ingest.waves import unopened
from openkbd.kb.layout import Layout
from openkbd.kb.records import Order, StopReason
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.ordering.model import Placement
from openkbd.prepare.containers import is_container
from openkbd.prepare.job import Executor, Job, Result
from openkbd.protocol.events import DocumentOutcome
from openkbd.protocol.requests import Request
from openkbd.scan.members import located
from openkbd.scan.pictures import picture_changes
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


class _Reader:
    """Reads documents in workers. What it lists goes into a private copy of the catalog."""

    def __init__(
        self, layout: Layout, catalog: Catalog, request: Request, executor: Executor, stop: Stop
    ) -> None:
        self._layout, self._catalog, self._is_copy = layout, catalog, False
        self._options, self._executor, self._stop = request.options, executor, stop
        self.run = catalog.runs.next_number()

    def start(self, slot: Slot, **how: Any) -> None:
        job = Job(self._layout.absolute(slot.path), None, self._options.timeout, **how)
        slot.future = self._executor.submit(located(job, self._layout, self._catalog), lane=0)

    def members(self, containers: list[Slot]) -> dict[Slot, list[Slot]]:
        """Return the slots in each. An archive that cannot be listed gets its failure instead."""
        for slot in containers:
            if slot.future is None:
                self.start(slot, stop_after="listing")
        _await_slots(containers, self._stop)
        found = {}
        for slot in containers:
            assert slot.result is not None
            members, stamp = slot.result.members, slot.result.stamp
            if members is not None and stamp and (members or slot.is_archive):
                if not self._is_copy:
                    self._catalog, self._is_copy = self._catalog.copy(), True
                self._catalog.apply([self._catalog.members.difference(slot.path, stamp, members)])
                where = (self._layout, self._catalog, self._stop)
                found[slot] = member_slots(Opened(slot), self.run, self._options, *where)
            elif slot.is_archive:
                slot.line = DocumentOutcome(slot.path, "failed", None, slot.result.error)
        return found


def preview(
    layout: Layout, request: Request, executor: Executor, stop: Stop, estimate: Callable[[int], int]
) -> Plan:
    """`estimate` gives the tokens that a text of so many tokens costs."""
    options = request.options
    is_quality = options.order == "quality"
    counts_tokens = options.token_budget is not None or options.model not in (None, "none")

    def plan(catalog: Catalog) -> Plan:
        reader = _Reader(layout, catalog, request, executor, stop)
        picture_changes.note()
        slots = discover(request, reader.run, layout, catalog, stop)
        while archives := unopened(inputs_of(slots, request)):
            members = reader.members(archives)
            slots = [member for slot in slots for member in members.get(slot, [slot])]
        slots = inputs_of(slots, request)
        for slot in slots:
            if (is_quality and slot.unchanged) or (not slot.line and (is_quality or counts_tokens)):
                reader.start(slot, survey=is_quality)
        _await_slots(slots, stop)
        placing = Threads(1).submit(lambda: place(layout, options.order, slots, request.listed))
        await_all([placing], stop)
        wave, placements = placing.result()
        slots = list(wave)
        while containers := [slot for slot in wave if slot.is_queued and is_container(slot.path)]:
            members = reader.members(containers)
            slots = [slot for slot in slots if not (slot.is_archive and slot in members)]
            known = {slot.path for slot in slots}
            attached = (slot for found in members.values() for slot in found)
            slots += (
                wave := [s for s in inputs_of(list(attached), request) if s.path not in known]
            )
            for slot in wave if counts_tokens else ():
                if slot.is_queued:
                    reader.start(slot)
            _await_slots(wave, stop)
        placements += (Placement(n, {}, [], "attached") for n in range(len(placements), len(slots)))

        bounds = Bounds(catalog, options)
        bound: StopReason | None = None
        documents = []
        for rank, (slot, found) in enumerate(zip(slots, placements, strict=True), 1):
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


def _await_slots(slots: list[Slot], stop: Stop) -> None:
    await_all((slot.future for slot in slots if slot.future), stop)
    for slot in slots:
        slot.is_prepared()


def await_all(futures: Iterable[Future[Any]], stop: Stop) -> None:
    for future in futures:
        future.add_done_callback(stop.wake)
        while not future.done():
            stop.check()
            stop.wait(1)
