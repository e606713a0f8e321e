"""Rebuilding a damaged or lost journal from the digests. The damaged files are all kept.

The new journal is written aside and moved in last, so a salvage that is cut short can be repeated.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterator

from journal import Disk, JournalDamaged, Record, Store
from journal.disk import barrier, empty_folder, folders_above, make_folders_for, save
from openkbd.ingest.discover.files import is_gone
from openkbd.kb import layout, projection, snapshot
from openkbd.kb.catalog import Catalog, Document
from openkbd.kb.records import AnyRecord, Outcome, Queued, Run, RunEnded, RunOptions
from openkbd.kb.stored import DigestDamaged, Published, read_published
from openkbd.wiki.block import Page

_WORKSHOP = f"{layout.STATE}/salvage"


def needs_salvage(store: Store) -> bool:
    """Say whether ordinary recovery cannot bring the journal and the digests into agreement."""
    catalog = snapshot.scratch_catalog()
    try:
        if snapshot.replay(store, catalog).open_transaction:
            return True
        names = {d.name for d in catalog.documents("name IS NOT NULL") if d.name}
        for name in names:
            projection.load(catalog, store.disk, name)
    except (JournalDamaged, DigestDamaged):
        return True
    return names != set(digest_names(store))


def digest_names(store: Store) -> list[str]:
    files = (f"{layout.DIGESTS}/{file}" for file in store.disk.names(layout.DIGESTS))
    return [name for file in files if (name := layout.digest_name(file))]


def salvage(kb: layout.Layout, store: Store) -> tuple[int, str]:
    """Return how many documents were salvaged, and the folder that holds the damaged files."""
    disk = store.disk
    known = _what_is_remembered(kb, store)
    sound, unusable = _sort_digests(kb, store)
    last_run = max(
        [d.run for d in known.values()] + [p.rank[0] for p in sound if p.rank], default=0
    )

    empty_folder(disk, _WORKSHOP)
    new = Store(disk, _WORKSHOP, AnyRecord)
    new.create()
    new.recover()
    new.append(_records(last_run + 1, sound, known))

    kept = f"{layout.RESCUED}/salvage-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06d}"
    moves = [
        (folder, f"{kept}/{folder.rpartition('/')[2]}")
        for folder in (layout.JOURNAL, layout.STAGING)
    ]
    moves += [(layout.digest_file(name), f"{kept}/{name}.digest") for name in unusable]
    make_folders_for(disk, [f"{kept}/"])
    for file, text in _orphaned_sources(disk, {published.name for published in sound}):
        save(disk, f"{kept}/{file}", text, scratch=f"{_WORKSHOP}/source")
    for source, target in moves:
        with contextlib.suppress(FileNotFoundError):
            disk.move(source, target)
    barrier(disk, folders_above([f"{kept}/", f"{layout.DIGESTS}/"]))
    projection.delete_catalog(kb)
    disk.move(f"{_WORKSHOP}/journal", layout.JOURNAL)
    barrier(disk, [layout.STATE])
    empty_folder(disk, _WORKSHOP)
    disk.rmdir(_WORKSHOP)
    return len(sound), kept


def _orphaned_sources(disk: Disk, salvaged: set[str]) -> Iterator[tuple[str, bytes]]:
    """A source page goes with its digest. If the original has gone too, it is the last copy."""
    folder = f"{layout.WIKI}/sources"
    for file in disk.names(folder):
        if file.endswith(".md") and file.removesuffix(".md") not in salvaged:
            with contextlib.suppress(IsADirectoryError):
                text = disk.read(f"{folder}/{file}") or b""
                if Page(text, ()).has_block:
                    yield file, text


def _sort_digests(kb: layout.Layout, store: Store) -> tuple[list[Published], list[str]]:
    """Half a transaction can leave two digests for one file, or for the same bytes."""
    readable, unusable = [], []
    for name in digest_names(store):
        try:
            readable.append(read_published(store.disk, name).without_text())
        except DigestDamaged:
            unusable.append(name)
    sound: list[Published] = []
    taken: set[bytes] = set()
    for published in sorted(readable, key=lambda p: (is_gone(kb, p.path), p.name)):
        if published.path in taken or published.hash in taken:
            unusable.append(published.name)
        else:
            taken |= {published.path, published.hash}
            sound.append(published)
    return sound, unusable


def _what_is_remembered(kb: layout.Layout, store: Store) -> dict[bytes, Document]:
    """Digests say nothing of removed, failed and queued documents, but these may."""
    catalog = snapshot.scratch_catalog()
    try:
        snapshot.replay(store, catalog)
    except JournalDamaged:  # the records before the damage count, unless the catalog knows more
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(snapshot.stored_catalog(kb, is_live=False)) as stored,
        ):
            return _by_path(stored)
    return _by_path(catalog)


def _by_path(catalog: Catalog) -> dict[bytes, Document]:
    return {document.path: document for document in catalog.documents()}


def _records(run: int, sound: list[Published], known: dict[bytes, Document]) -> list[Record]:
    records: list[Record] = [Run(run, "salvage", None, time.time(), RunOptions())]
    # With no stamp, each file is hashed again when next seen, and converted only if it changed.
    records += (
        Outcome(run, p.path, "added", "committed", None, p.name, p.hash, p.hash, None, p.rank)
        for p in sound
    )
    published = {p.path for p in sound}
    contents = {p.hash for p in sound}
    queued = 0
    for path, document in known.items():
        state = document.state
        stands = state in ("removed", "failed") or (
            state == "duplicate" and document.hash in contents
        )
        if path not in published and stands and document.name is None:
            verdict = document.outcome or "skipped"
            seen = (document.hash, document.stamp, None, bool(document.passing))
            records.append(Outcome(run, path, verdict, state, document.reason, None, None, *seen))
        elif path not in published or document.pending:
            records.append(Queued(run, path, queued))
            queued += 1
    return [*records, RunEnded(run, "interrupted" if queued else "drained", queued)]
