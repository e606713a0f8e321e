"""The state of a knowledge base, as `status`, `list` and `log` show it."""

import contextlib
import heapq
import itertools
import logging
import os
import typing
from collections.abc import Iterator

from msgspec import Struct

from journal import RealDisk
from journal.reader import Entry
from openkbd.catalog import snapshot
from openkbd.catalog.advice import unmatched
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.compaction import is_worth_it
from openkbd.catalog.documents import Document
from openkbd.catalog.indexed import title_of
from openkbd.catalog.metadata import Filters
from openkbd.errors import DISK_FULL, UsageError
from openkbd.kb import pulse
from openkbd.kb.corrections import differences, load_corrections
from openkbd.kb.digest import Metadata
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import (
    CORRECTIONS,
    JOURNAL,
    RESCUED,
    STAGING,
    TERM_FOLDERS,
    WIKI,
    Layout,
    is_marked,
    page_file,
)
from openkbd.kb.names import path_order
from openkbd.kb.progress import Progress, read_progress
from openkbd.kb.records import DocumentState, Outcome, Standing, State, today
from openkbd.kb.stored import DigestDamaged, Published, read_published
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.prepare.convert import CONVERTER_VERSION
from openkbd.search.vectors import store as vectors

STATES: tuple[State, ...] = typing.get_args(DocumentState)
SHOWN_FAILURES = 5
LEAST_ROOM = 2**18  # bytes, in which hardly one commit fits

log = logging.getLogger(__name__)


class Failure(Struct, frozen=True):
    path: str
    reason: str


class Tokens(Struct, frozen=True):
    """What models have used, as their servers count it."""

    calls: int
    prompt: int
    reply: int
    today: int


class Status(Struct, frozen=True):
    path: str
    owner: int | None
    owner_command: str | None
    needs_recovery: bool
    paused: bool
    is_stalled: bool  # the owner gives no sign of life
    counts: dict[State, int]
    pages: int  # concepts and entities
    settling: int
    preparing: list[str]
    done: int  # of the present import, as is the next
    remaining: int
    documents_per_second: float | None
    seconds_left: float | None
    watching: list[str]
    unsupported: int
    failures: list[Failure]  # the first few
    alerts: list[str]
    tokens: Tokens
    overviews_due: int
    failed_overviews: list[Failure]  # the first few
    warned: int  # documents that were read in part, or with doubt
    warnings: list[Failure]  # the first few
    outdated: int  # documents that `rebuild` would read better


class DocumentInfo(Metadata, frozen=True, omit_defaults=False):
    path: str
    name: str | None
    state: State
    hash: str | None
    reason: str | None
    warnings: tuple[str, ...]
    title: str | None


class Listing(Struct, frozen=True):
    documents: list[DocumentInfo]
    warnings: list[str]

    def logged(self) -> list[DocumentInfo]:
        """Return the documents, for a caller whose warnings go to the log."""
        for warning in self.warnings:
            log.warning("%s", warning)
        return self.documents


def status(layout: Layout) -> Status:
    return snapshot.read(layout, lambda view: _status(layout, view))


def list_documents(
    layout: Layout, state: State | None = None, filters: Filters | None = None
) -> Listing:
    def question(catalog: Catalog) -> Listing:
        documents, warnings = catalog.documents, []
        if filters:
            selection = catalog.metadata.select(filters, layout)
            found, warnings = filter(None, map(documents.get, selection.names)), selection.warnings
        else:
            found = filter(None, documents.in_state(state) if state else documents)
        listed = (d for d in found if d.state in ([state] if state else STATES))
        ordered = sorted(listed, key=lambda document: path_order(document.path))
        return Listing([document_info(layout, catalog, document) for document in ordered], warnings)

    if state not in (None, *STATES):
        raise UsageError(f"there is no state {state!r}; choose one of {', '.join(STATES)}")
    if filters:
        return snapshot.read_indexed(layout, question)
    return snapshot.read(layout, lambda view: question(view.catalog))


def some_documents(layout: Layout, state: State, limit: int, offset: int) -> list[DocumentInfo]:
    """Return a slice of those in one state: a queue in its order, and any other by path."""
    return snapshot.read(
        layout,
        lambda view: [
            document_info(layout, view.catalog, d)
            for d in view.catalog.documents.slice_of(state, limit, offset)
        ],
    )


def history(layout: Layout, target: str | None = None) -> Iterator[Entry]:
    """Yield the journal's records, or those about the document with this path or name."""
    if target is None:
        yield from _entries(layout)
        return
    paths = {layout.key(layout.locate(target))}
    outcomes = (
        entry.record for entry in _entries(layout) if isinstance(entry.record, Outcome | Standing)
    )
    paths.update(outcome.path for outcome in outcomes if outcome.name == target)
    found = [
        entry
        for entry in _entries(layout)
        if any(getattr(entry.record, field, None) in paths for field in ("path", "moved_from"))
    ]
    if not found:
        raise UsageError(f"no document has had the name or path {target}; see `openkbd list`")
    yield from found


def _entries(layout: Layout) -> Iterator[Entry]:
    with translate_errors(layout):
        store = snapshot.open_store(layout)
        if snapshot.is_blank(layout):
            return
        checker = store.reader()
        for _ in checker.frames():
            pass
        snapshot.make_durable(store, checker)
        yield from itertools.takewhile(
            lambda e: e.seq <= checker.end.seq, store.reader().entries(with_recalled=True)
        )


def _status(layout: Layout, view: snapshot.Snapshot) -> Status:
    catalog, owner = view.catalog, view.owner
    counts = dict.fromkeys(STATES, 0) | catalog.documents.counts()
    progress = read_progress(layout)
    if owner is None or owner.pid != progress.pid:
        progress = Progress()
    staging = layout.path(STAGING)
    is_interrupted = bool(
        view.is_unsettled
        or counts["claimed"]
        or catalog.runs.unended()
        or catalog.stale_files()
        or (staging.is_dir() and os.listdir(staging))
    )
    failed = catalog.documents.slice_of("failed", SHOWN_FAILURES)
    is_stalled = owner is not None and pulse.is_stalled(layout)
    rate = progress.per_second if progress.remaining and not is_stalled else None
    due = catalog.due_overviews()
    broken = [Failure(str(layout.path(page_file(p))), error) for _, p, error in due if error]
    warned, outdated = _doubtful(layout, catalog)
    first_warned = map(catalog.documents.named, heapq.nsmallest(SHOWN_FAILURES, warned))
    advice = _advice(layout, catalog, counts, outdated, is_idle=owner is None)
    return Status(
        path=str(layout.root),
        owner=owner.pid if owner else None,
        owner_command=owner.command if owner else None,
        needs_recovery=owner is None and is_interrupted,
        paused=catalog.is_paused,
        is_stalled=is_stalled,
        counts=counts,
        pages=_term_pages(layout, catalog),
        settling=progress.settling,
        preparing=[layout.shown(path) for path in progress.preparing],
        done=progress.done,
        remaining=progress.remaining,
        documents_per_second=rate,
        seconds_left=round(progress.remaining / rate, 1) if rate else None,
        watching=[layout.shown(path) for path in progress.folders],
        unsupported=progress.unsupported,
        failures=[Failure(layout.shown(d.path), d.reason or "") for d in failed],
        alerts=[*_emergencies(layout, progress, is_stalled=is_stalled), *progress.alerts, *advice],
        tokens=Tokens(*catalog.runs.spent(), sum(catalog.runs.spent(today())[1:])),
        overviews_due=len(due),
        failed_overviews=broken[:SHOWN_FAILURES],
        warned=len(warned),
        warnings=[
            Failure(layout.shown(d.path), warned[d.name]) for d in first_warned if d and d.name
        ],
        outdated=outdated,
    )


def _emergencies(layout: Layout, progress: Progress, *, is_stalled: bool) -> Iterator[str]:
    """Yield what the owner may be unable to say itself."""
    if is_stalled:
        yield (
            f"openkbd has given no sign of life for over {pulse.STALL_SECONDS} seconds, so it is "
            "suspended or stuck; continue it, or else kill it and start it again"
        )
    room = os.statvfs(layout.root)
    is_full = room.f_bavail * room.f_frsize < LEAST_ROOM or (room.f_files and not room.f_favail)
    is_writable = room.f_blocks and not room.f_flag & os.ST_RDONLY
    if is_full and is_writable and not any(DISK_FULL in alert for alert in progress.alerts):
        yield DISK_FULL


def _doubtful(layout: Layout, catalog: Catalog) -> tuple[dict[str, str], int]:
    """Return a warning by name, and how many with an original an older release converted."""
    documents = catalog.documents
    if catalog.position is not None:
        warned, older = documents.first_warnings(), documents.converted_before(CONVERTER_VERSION)
    else:  # as in a base that no command has written to since an upgrade
        warned, older = {}, set()
        for name in documents.names():
            if published := _published(layout, catalog, name):
                content = published.content
                warned |= dict(zip([name], content.warnings, strict=False))
                older |= {name} if content.converter < CONVERTER_VERSION else set()
    stuck = [*documents.in_state("missing"), *documents.in_state("failed")] if older else []
    return warned, len(older - {document.name for document in stuck})


def _term_pages(layout: Layout, catalog: Catalog) -> int:
    if catalog.position is not None:
        return catalog.count_terms()
    # Without a stored catalog, the terms are known only from reading every digest.
    folders = (layout.path(f"{WIKI}/{folder}").glob("*.md") for folder in TERM_FOLDERS)
    return sum(map(is_marked, itertools.chain.from_iterable(folders)))


def _advice(
    layout: Layout, catalog: Catalog, counts: dict[State, int], outdated: int, *, is_idle: bool
) -> list[str]:
    advice = []
    if catalog.is_paused:
        advice.append("the daemon is paused, and takes no documents: `openkbd resume` ends that")
    if catalog.purges() and (is_idle or all(r.command != "purge" for r in catalog.runs.unended())):
        advice.append("a purge is unfinished: `openkbd resume` finishes it")
    if counts["missing"]:
        advice.append(
            f"{counts['missing']:,} missing: the files are gone or unavailable, and their pages "
            "are kept; `openkbd remove --missing` confirms that they are gone for good"
        )
    if outdated:
        advice.append(
            f"{outdated:,} would gain from this release: `openkbd rebuild` reads them again"
        )
    if is_idle and (waiting := counts["queued"] + counts["claimed"]):
        if catalog.runs.stop_reason(catalog.runs.next_number() - 1) == "blocked":
            advice.append(
                f"{waiting:,} waiting, since a model, a cluster or the disk blocked the last run: "
                "`openkbd resume` tries again, and names the cause"
            )
        else:
            advice.append(f"{waiting:,} waiting: `openkbd resume` takes them up")
    elif is_idle and catalog.is_rendered and not catalog.listed:  # a large one is written last
        advice.append("the index lacks the latest changes: `openkbd resume` writes it")
    elif is_idle and catalog.is_rendered and catalog.outline.is_due:
        advice.append("the topics lack the latest changes: `openkbd resume` writes them")
    _, done, total, error = vectors.read_progress(layout)
    if error or done < total:
        next_step = ": `openkbd resume` goes on" if is_idle else ""
        advice.append(error or f"{done:,} of {total:,} texts have their vectors{next_step}")
    if not any(counts.values()) and (adopted := len(OpenkbRegistry(layout).refresh().documents)):
        advice.append(f"{adopted:,} ingested by OpenKB: `openkbd adopt` takes them over")
    try:
        if differences(catalog.corrections.entries(), load_corrections(layout)) and is_idle:
            advice.append(f"{CORRECTIONS} has been edited: `openkbd resume` applies that")
    except UsageError as error:
        advice.append(str(error))
    advice += unmatched(catalog)
    if is_worth_it(catalog, size := _journal_bytes(layout), sum(counts.values())):
        advice.append(
            f"most of the journal's {size / 1e6:,.1f} MB is history: `openkbd compact` drops that"
        )
    rescued = layout.path(RESCUED)
    if rescued.is_dir() and (saved := len(os.listdir(rescued))):
        advice.append(f"{saved:,} rescued in {rescued}: take what you need, then delete them")
    return advice


def _journal_bytes(layout: Layout) -> int:
    with contextlib.suppress(FileNotFoundError):  # as in a new base, or during a compaction
        return sum(file.stat().st_size for file in os.scandir(layout.path(JOURNAL)))
    return 0


def document_info(layout: Layout, catalog: Catalog, document: Document) -> DocumentInfo:
    published = _published(layout, catalog, document.name) if document.name else None
    content_hash = document.hash or document.published
    has_no_reason = document.pending or document.state == "committed"
    return DocumentInfo(
        layout.shown(document.path),
        document.name,
        document.state,
        content_hash.hex() if content_hash else None,
        None if has_no_reason else catalog.documents.reason(document),
        published.content.warnings if published else (),
        title_of(published, published.digest()) if published else None,
        **(published or Metadata()).metadata(),
    )


def _published(layout: Layout, catalog: Catalog, name: str) -> Published | None:
    """A reader's own catalog comes from the journal, which holds no digests."""
    try:
        found = catalog.documents.digest(name) or read_published(RealDisk(layout.root), name)
    except DigestDamaged:
        return None
    return catalog.corrections.corrected(found)
