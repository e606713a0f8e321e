"""Rebuilding a damaged or lost journal from the digests, and lost digests from the pages.

What it replaces is all kept. The new journal is written aside and moved in last, so a salvage that
is cut short can be repeated.
"""

import contextlib
import sqlite3
import time
from typing import NamedTuple

from msgspec.structs import replace

from journal import Disk, JournalDamaged, Record, Store
from journal.disk import barrier, empty_folder, folders_above, make_folders_for, save
from journal.placement import fingerprint
from openkbd.catalog import projection, snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.catalog.overviews import overviewed_terms, read_overview
from openkbd.catalog.topics import as_record, read_topics
from openkbd.commit.ownership import Ownership
from openkbd.errors import UsageError
from openkbd.kb import records
from openkbd.kb.corrections import differences, load_corrections
from openkbd.kb.inputs import UNSEEN
from openkbd.kb.layout import (
    DIGESTS,
    FOLDERS,
    JOURNAL,
    RESCUED,
    SOURCE,
    STAGING,
    STATE,
    TOPICS_FILE,
    WIKI,
    Layout,
    digest_file,
    digest_name,
    overview_file,
    page_file,
)
from openkbd.kb.records import Outcome
from openkbd.kb.stored import FROM_PAGES, DigestDamaged, Published, read_published
from openkbd.protocol.events import GONE
from openkbd.repair.from_pages import Pages
from openkbd.scan.files import is_gone

_WORKSHOP = f"{STATE}/salvage"


class _Memory(NamedTuple):
    """What the old journal or its catalog can still tell."""

    catalog: Catalog
    is_whole: bool  # or else it ends where the journal's damage begins


class Salvaged(NamedTuple):
    documents: int
    folder: str | None  # that holds what was replaced
    has_forgotten: bool  # whatever only the old journal knew


def needs_salvage(layout: Layout, store: Store) -> bool:
    """Say whether ordinary recovery cannot bring the journal, digests and pages into agreement."""
    catalog = snapshot.scratch_catalog()
    try:
        if snapshot.replay(store, catalog).open_transaction:
            return True
        names = catalog.documents.names()
        for name in names:
            projection.load(catalog, store.disk, name)
    except (JournalDamaged, DigestDamaged):
        return True
    memory = _Memory(catalog, True)
    others = set(_digest_names(store.disk)) - names
    has_usable = any(_usable_digest(store.disk, name, memory) for name in others)
    return has_usable or bool(_lost_documents(layout, store.disk, names, memory))


def count_salvageable(layout: Layout, store: Store) -> int:
    memory = _remembered(layout, store)
    names = {published.name for published in _sort_digests(layout, store.disk, memory)[0]}
    return len(names) + len(_lost_documents(layout, store.disk, names, memory))


def set_strays_aside(store: Store) -> list[str]:
    """Move out the copies and old versions of digests, which a sound journal does without."""
    catalog = snapshot.scratch_catalog()
    snapshot.replay(store, catalog)
    others = set(_digest_names(store.disk)) - catalog.documents.names()
    strays = [n for n in others if not _usable_digest(store.disk, n, _Memory(catalog, True))]
    if strays:
        _move_aside(store.disk, kept := _new_folder(), [digest_file(n) for n in strays])
    return [kept] if strays else []


def salvage(layout: Layout, store: Store) -> Salvaged:
    disk, memory, kept = store.disk, _remembered(layout, store), _new_folder()
    with contextlib.suppress(UsageError):  # a broken file leaves those that are remembered
        old = memory.catalog.corrections.entries()
        memory.catalog.apply(differences(old, load_corrections(layout)))
    sound, unusable = _sort_digests(layout, disk, memory)
    empty_folder(disk, _WORKSHOP)
    new = Store(disk, _WORKSHOP, records.AnyRecord, folders=FOLDERS)
    new.create()
    new.recover()

    _move_aside(disk, kept, [digest_file(name) for name in unusable])
    _save_sources(disk, kept, {published.name for published in sound}, memory)
    sound += _make_digests(layout, new, sound, memory)
    new.append(_records(layout, disk, sound, memory.catalog))

    _move_aside(disk, kept, [JOURNAL, STAGING])
    projection.delete_catalog(layout)
    disk.move(f"{_WORKSHOP}/journal", JOURNAL)
    barrier(disk, [STATE])
    empty_folder(disk, _WORKSHOP)
    disk.rmdir(_WORKSHOP)
    is_kept = disk.size(kept) is not None
    return Salvaged(len(sound), kept if is_kept else None, not memory.is_whole)


def _new_folder() -> str:
    return f"{RESCUED}/salvage-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06d}"


def _move_aside(disk: Disk, folder: str, paths: list[str]) -> None:
    for path in paths:
        if disk.size(path) is not None:
            make_folders_for(disk, [f"{folder}/"])
            disk.move(path, f"{folder}/{path.rpartition('/')[2]}")
    barrier(disk, folders_above([f"{folder}/", f"{DIGESTS}/"]), missing_ok=True)


def _digest_names(disk: Disk) -> list[str]:
    return [name for file in disk.names(DIGESTS) if (name := digest_name(f"{DIGESTS}/{file}"))]


def _save_sources(disk: Disk, folder: str, salvaged: set[str], memory: _Memory) -> None:
    """The source page of a document that has lost its digest may be the last copy of its text."""
    pages = Pages(disk)
    for name in memory.catalog.documents.names() - salvaged:
        if (text := pages.read(SOURCE.page(name)).data) is not None:
            make_folders_for(disk, [f"{folder}/"])
            save(disk, f"{folder}/{name}.md", text, scratch=f"{_WORKSHOP}/source")


def _lost_documents(
    layout: Layout, disk: Disk, salvaged: set[str], memory: _Memory
) -> dict[str, Document | None]:
    """Return, by name, those that only their pages can bring back."""
    pages, ownership, lost = Pages(disk), Ownership(disk, memory.catalog), {}
    files = disk.names(f"{WIKI}/{SOURCE.folder}")
    for name in sorted({f[:-3] for f in files if f.endswith(".md") and f.isprintable()} - salvaged):
        source, known = pages.read(SOURCE.page(name)), memory.catalog.documents.named(name)
        if known is not None and known.name == name:
            is_unreadable = known.settled == "failed" or is_gone(layout, memory.catalog, known.path)
            is_lost = source.has_block and is_unreadable
        else:
            is_retracted = memory.is_whole and ownership.owns_block(SOURCE.page(name), source)
            is_lost = known is None and not is_retracted and pages.is_document(name)
        if is_lost:
            lost[name] = known
    return lost


def _make_digests(
    layout: Layout, store: Store, sound: list[Published], memory: _Memory
) -> list[Published]:
    pages, made = Pages(store.disk), []
    taken = {clue for published in sound for clue in (published.path, published.hash)}
    names = {published.name for published in sound}
    with store.transaction() as transaction:
        for name, known in _lost_documents(layout, store.disk, names, memory).items():
            identity = (known.path, known.published or b"") if known else None
            new = pages.published(name, identity, memory.catalog.corrections.override(name))
            if taken.isdisjoint((new.path, new.hash)):
                taken |= {new.path, new.hash}
                transaction.put(digest_file(name), new.encode(), old=None, shared=False)
                made.append(new.without_text())
        for term, overview in pages.overviews(sound + made).items():
            if store.disk.size(file := overview_file(term)) is None:
                transaction.put(file, overview.encode(), old=None, shared=False)
    store.commit(transaction, [])
    return made


def _usable_digest(disk: Disk, name: str, memory: _Memory) -> Published | None:
    """Return None for one that is damaged, or was retracted and has been put back."""
    try:
        published = read_published(disk, name)
    except (DigestDamaged, OSError):
        return None
    known = memory.catalog.documents.get(published.path)
    if known is not None and (known.name, known.published) == (name, published.hash):
        return published
    file = digest_file(name)
    was_replaced = memory.catalog.written.holds(file, disk.read(file) or b"")
    has_page = disk.size(page_file(SOURCE.page(name))) is not None
    return None if was_replaced and (memory.is_whole or not has_page) else published


def _sort_digests(layout: Layout, disk: Disk, memory: _Memory) -> tuple[list[Published], list[str]]:
    """Half a transaction can leave two digests for one file, or for the same bytes."""
    readable, unusable = [], []
    for name in _digest_names(disk):
        if published := _usable_digest(disk, name, memory):
            readable.append(published.without_text())
        else:
            unusable.append(name)
    sound: list[Published] = []
    taken: set[bytes] = set()
    for published in sorted(
        readable, key=lambda p: (is_gone(layout, memory.catalog, p.path), p.name)
    ):
        if published.path in taken or published.hash in taken:
            unusable.append(published.name)
        else:
            taken |= {published.path, published.hash}
            sound.append(published)
    return sound, unusable


def _remembered(layout: Layout, store: Store) -> _Memory:
    """Digests say nothing of removed, failed and queued documents, but these may."""
    catalog = snapshot.scratch_catalog()
    try:
        snapshot.replay(store, catalog)
    except JournalDamaged:  # the records before the damage count, unless the catalog knows more
        with (
            contextlib.suppress(sqlite3.Error, UnicodeDecodeError),
            contextlib.closing(snapshot.stored_catalog(layout, is_live=False)) as stored,
        ):
            if (copy := stored.copy()).is_intact():
                return _Memory(copy, True)
        return _Memory(catalog, False)
    return _Memory(catalog, True)


def _records(layout: Layout, disk: Disk, sound: list[Published], old: Catalog) -> list[Record]:
    known = {document.path: document for document in old.documents}
    runs = [d.run for d in known.values()] + [p.rank[0] for p in sound if p.rank]
    run = 1 + max(runs, default=0)
    new: list[Record] = [records.Run(run, "salvage", None, time.time(), records.RunOptions())]
    new += [records.Closed()] * old.is_closed + [records.Paused(old.is_paused)] * old.is_paused
    new += old.purges()
    new += [records.Mounted(old.mounts), _proofs(disk, sound, old)]
    if topics := read_topics(disk):  # the outcomes that follow leave them due
        new.append(as_record(topics))
    # Each keeps its bytes out, and leaves no document.
    for content, path in old.documents.all_kept_out():
        new.append(Outcome(run, path, "removed", None, hash=content))
    new += map(records.Root, old.roots())
    new += old.corrections.entries()
    for path in old.members.containers():  # a listing holds for as long as its stamp does
        if stamp := old.members.listed_at(path):
            new.append(records.Unpacked(path, stamp, list(old.members.of(path))))
    new += (records.FormerName(*former) for former in old.documents.all_former_names())
    new += (_published(run, p, known.get(p.path), is_gone(layout, old, p.path)) for p in sound)

    published = {p.path for p in sound}
    contents = {p.hash for p in sound}
    from_pages = (p.path for p in sound if p.content.converter == FROM_PAGES)
    waiting = {
        path: True for path in from_pages if not is_gone(layout, old, path)
    }  # whether to redo it
    for path, document in known.items():
        state = document.state
        has_original = state == "duplicate" and document.hash in contents
        stands = state in ("removed", "failed", "unpacked") or has_original
        if path not in published and stands and document.name is None:
            verdict: records.Verdict = "failed" if state == "failed" else "skipped"
            seen = (document.hash, document.stamp, None, bool(document.passing))
            new.append(Outcome(run, path, verdict, state, document.reason, None, None, *seen))
        elif path not in published or document.pending:
            waiting.setdefault(path, False)
    new += (records.Queued(run, path, n, redo) for n, (path, redo) in enumerate(waiting.items()))
    return [*new, records.RunEnded(run, "interrupted" if waiting else "drained", len(waiting))]


def _published(run: int, new: Published, old: Document | None, is_lost: bool) -> Outcome:
    """With no stamp, each file is hashed again when next seen, and converted only if it changed."""
    outcome = Outcome(run, new.path, "added", "committed", None, new.name, new.hash, new.hash)
    outcome = replace(outcome, rank=new.rank, inputs=UNSEEN if new.content.inputs else None)
    if is_lost:
        return replace(outcome, state="missing", reason=f"{GONE}; its pages are kept")
    if old is not None and old.published == new.hash and old.settled in ("failed", "missing"):
        return replace(outcome, state=old.settled, reason=old.reason, hash=old.hash)
    return outcome


def _proofs(disk: Disk, sound: list[Published], old: Catalog) -> records.Wrote:
    """What the old journal proved, and the files that the new one takes for its own."""
    files = [digest_file(published.name) for published in sound]
    files += (overview_file(term) for term in overviewed_terms(disk) if read_overview(disk, term))
    files += [TOPICS_FILE] if read_topics(disk) else []
    proofs = [(file, fingerprint(disk.read(file)) or b"") for file in files if file.isprintable()]
    for published in sound:
        for key in (published.copy, published.origin and published.path):
            if key:
                proofs.append((key.decode(errors="replace"), published.hash[:16]))
    return records.Wrote(old.written.as_record().files + proofs)
