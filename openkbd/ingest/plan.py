"""The kinds of run: how each gets its slots, and the policies that it follows."""

import functools
import os
import typing
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from openkbd.commit.adoption import adoption_slots
from openkbd.commit.ledger import Ledger
from openkbd.commit.slots import Action, Slot
from openkbd.errors import UsageError
from openkbd.ingest import discover
from openkbd.ingest.arrange import arrange
from openkbd.ingest.outdated import outdated_archives, outdated_documents
from openkbd.kb import records
from openkbd.kb.names import path_order
from openkbd.protocol.requests import Request
from openkbd.scan.files import current_stamp, new_roots
from openkbd.stop import Stop

# Given the run's number. Planning a run again, after its owner died, finds what it has left to do.
Planner = Callable[[Request, int, Ledger, Stop], list[Slot]]


class RunKind(NamedTuple):
    plan: Planner | None  # None: no request can ask for it
    readmits: bool = False  # a removed file that is named comes back
    is_unattended: bool = False  # so it gives up on a document that would hold up the queue
    runs_model_jobs: bool = True  # such as the overviews, once its documents are in
    resumes: bool = False  # so it also finishes the model jobs and purges of runs that stopped
    holds_back_requests: bool = False  # later ones are planned on what it leaves
    follows_citations: bool = False
    checks_settings: bool = False  # it names the settings and corrections that match nothing
    starts_with_rebuild: bool = False
    ends_with_render: bool = False
    ends_with_compaction: bool = False
    purges: bool = False  # what it has removed


def _add(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    layout, catalog = ledger.layout, ledger.catalog
    folders = filter(os.path.isdir, map(layout.absolute, request.paths))
    ledger.note(new_roots(layout, catalog, folders))
    return arrange(layout, request, run, discover.discover(request, run, layout, catalog, stop))


def _remove(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    gone, hashes = set(request.gone), dict(request.hashes)
    return [
        Slot(path, Action.RETRACT_MISSING if path in gone else Action.REMOVE, hash=hashes.get(path))
        for path in request.paths
    ]


def _purge(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    ledger.note([records.Purging(request.paths)])
    return _remove(request, run, ledger, stop)


def _pause(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    ledger.note([records.Paused(is_paused=True)])
    return []


def _retry(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    return [
        discover.slot_for(ledger.layout, ledger.catalog, document)
        if document.pending or document.run != run
        else Slot(document.path, line=discover.recorded_outcome(document))
        for document in filter(None, map(ledger.catalog.documents.get, request.paths))
    ]


def _resume(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    if ledger.catalog.is_paused:
        ledger.note([records.Paused(is_paused=False)])
    queued = ledger.catalog.documents.in_state("queued")
    return discover.resume_slots(ledger.layout, ledger.catalog, queued)


def _adopt(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    return adoption_slots(ledger.layout, ledger.catalog)


def _ask(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    """It goes to the journal together with the run, so it is never counted twice."""
    if request.spent and ledger.catalog.runs.get(run) is None:
        ledger.note([replace(request.spent, run=run)])
    return []


def _rebuild(request: Request, run: int, ledger: Ledger, stop: Stop) -> list[Slot]:
    ignored, bad_rules = discover.ignored_documents(ledger.layout, ledger.catalog, stop)
    if bad_rules:
        raise UsageError(bad_rules[0])
    outdated = set(outdated_documents(ledger, request.options.model, stop)) - set(ignored)
    stamp_of = functools.partial(current_stamp, ledger.layout, ledger.catalog)
    return [Slot(path, Action.IGNORE) for path in ignored] + [
        Slot(path, stamp=stamp_of(path), redo=path in outdated)
        for path in sorted(outdated.union(outdated_archives(ledger)), key=path_order)
    ]


# By the name that requests and the journal give them.
RUN_KINDS = {
    "add": RunKind(_add, readmits=True, checks_settings=True),
    "remove": RunKind(_remove, holds_back_requests=True),
    "purge": RunKind(_purge, holds_back_requests=True, purges=True, runs_model_jobs=False),
    "compact": RunKind(lambda *_: [], runs_model_jobs=False, ends_with_compaction=True),
    "pause": RunKind(_pause, runs_model_jobs=False),
    "retry": RunKind(_retry),
    "resume": RunKind(_resume, resumes=True, checks_settings=True),
    "rebuild": RunKind(_rebuild, starts_with_rebuild=True, checks_settings=True),
    "adopt": RunKind(_adopt, ends_with_render=True),  # OpenKB may have written over any page
    "ask": RunKind(_ask, runs_model_jobs=False),  # to count what its model used
    "crawl": RunKind(lambda *_: [], follows_citations=True),
    **dict.fromkeys(
        typing.get_args(records.Action),  # the request holds a correction
        RunKind(lambda *_: [], runs_model_jobs=False, checks_settings=True),
    ),
    # The daemon's: one takes documents, and the other runs the model jobs once they are in.
    "watch": RunKind(None, is_unattended=True, runs_model_jobs=False),
    "overviews": RunKind(None, is_unattended=True),
}


def run_kind(command: str) -> RunKind:
    """A later release may have journaled a kind that this one does not know."""
    return RUN_KINDS.get(command, RunKind(None))
