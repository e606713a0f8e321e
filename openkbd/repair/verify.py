"""Holding everything on disk against the journal and a fresh render. It changes nothing.

Beside a live owner it checks the state at one position of the journal, and overlooks the files
that later transactions have touched.
"""

import contextlib
import hashlib
import sqlite3
from typing import NamedTuple

from msgspec import Struct

from journal import Intent, JournalDamaged, Position, UnknownPosition
from openkbd.catalog import projection, snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.commit.ownership import REBUILD, Ownership, stray, stray_files
from openkbd.commit.render import Renderer
from openkbd.errors import describe
from openkbd.ingest.discover import ignored_documents
from openkbd.ingest.outdated import shows_ignored_picture
from openkbd.kb.faults import journal_advice, translate_errors
from openkbd.kb.layout import (
    CATALOG,
    DIGESTS,
    OPENKB_REGISTRY,
    SOURCE,
    STAGING,
    Layout,
    digest_file,
    digest_name,
    image_file,
    kind_of,
    page_file,
)
from openkbd.kb.lock import current_owner
from openkbd.kb.records import RENDERER_VERSION
from openkbd.kb.stored import DigestDamaged, Published
from openkbd.openkb.registry import read_registry, updated_registry
from openkbd.prepare.ignore import IGNORED
from openkbd.scan.files import ignore_files_of
from openkbd.stop import Stop
from openkbd.text.markdown import generated_links
from openkbd.text.plural import count
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.pages import source_page

RECOVER = "run `openkbd recover`"
SALVAGE = "run `openkbd recover --salvage`"


class Problem(NamedTuple):
    text: str
    files: tuple[str, ...] = ()  # what it rests on
    is_work_in_progress: bool = False  # normal while there is an owner


class Verification(Struct, frozen=True):
    ok: bool
    problems: list[str]


def verify(layout: Layout) -> Verification:
    with translate_errors(layout):
        try:
            problems = _Verifier(layout).run()
        except JournalDamaged as damage:
            problems = [journal_advice(layout, damage)]
    return Verification(not problems, problems)


class _Verifier:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._store = snapshot.open_store(layout)
        self._disk = self._store.disk
        self._fresh = snapshot.scratch_catalog()
        self._ownership = Ownership(self._disk, self._fresh)
        self._ignore_files = ignore_files_of(layout, self._fresh)
        self._stored: Catalog | None = None
        self._problems: list[Problem] = []
        self._checked: set[str] = set()  # pages

    def run(self) -> list[str]:
        if snapshot.is_blank(self._layout):
            return []
        was_owned = current_owner(self._layout) is not None
        with contextlib.ExitStack() as cleanup:
            self._stored = self._open_stored_catalog(was_owned, cleanup)
            position, end = self._replay(was_owned)
            self._check_digests()
            self._check_pages()
            self._check_ignore_files()
            self._compare_catalog(position)

        reader = self._store.reader()
        later = [entry.record for entry in (*reader.entries(position), *reader.open_transaction)]
        is_live = was_owned or reader.end != end or current_owner(self._layout) is not None
        touched = {c.path for record in later if isinstance(record, Intent) for c in record.changes}
        touched.update(self._fresh.stale_files())
        return [
            problem.text
            for problem in self._problems
            if touched.isdisjoint(problem.files) and not (is_live and problem.is_work_in_progress)
        ]

    def _open_stored_catalog(self, is_live: bool, cleanup: contextlib.ExitStack) -> Catalog | None:
        if not self._layout.path(CATALOG).exists():
            return None  # it is disposable
        try:
            stored = snapshot.stored_catalog(self._layout, is_live=is_live)
            cleanup.callback(stored.close)
            if not stored.is_intact():
                raise sqlite3.DatabaseError("it fails SQLite's own check")
            list(self._store.reader().frames(stored.position))
        except snapshot.OtherSchema:
            return None
        except (sqlite3.Error, UnicodeDecodeError, UnknownPosition) as error:
            cause = "" if isinstance(error, UnknownPosition) else f" ({error})"
            self._unfinished(f"the catalog is damaged or ahead of the journal{cause}")
            return None
        return stored

    def _replay(self, is_live: bool) -> tuple[Position, Position]:
        """Return the position to verify at, and the journal's end."""
        pinned = self._stored.position if self._stored and is_live else None
        reader = self._store.reader()
        for seq, record in reader.entries():
            if pinned is None or seq <= pinned.seq:
                self._fresh.apply([record])
        if torn := len(reader.torn_tail):
            self._unfinished(f"the journal's last {torn} bytes are torn or damaged")
        if reader.open_transaction:
            self._unfinished("a transaction is unfinished")
        if claimed := self._fresh.documents.counts().get("claimed"):
            self._unfinished(f"an owner that has gone still claims {count(claimed, 'document')}")
        if left := self._disk.names(STAGING):
            self._unfinished(f"{STAGING} holds {count(len(left), 'stray file')}")
        if stale := self._fresh.stale_files():
            self._unfinished(f"{stale[0]} has yet to be rendered again")
        return pinned or reader.settled, reader.end

    def _check_digests(self) -> None:
        names = self._fresh.documents.names()
        projection.index_digests(self._fresh, sorted(names), self._load, lambda: None)
        for entry in self._disk.names(DIGESTS):
            file = f"{DIGESTS}/{entry}"
            if (name := digest_name(file)) and name not in names:
                self._problems.append(Problem(f"{file} is not in the journal; {SALVAGE}", (file,)))

    def _load(self, name: str) -> Published | None:
        """Return a digest, having checked the source and the images that belong to it."""
        try:
            published = projection.load(self._fresh, self._disk, name)
        except DigestDamaged as damage:
            self._problems.append(Problem(str(damage), (digest_file(name),)))
            with contextlib.suppress(sqlite3.Error):  # so that the other pages can be checked
                return self._stored.documents.digest(name) if self._stored else None
            return None
        assert published is not None
        if not published.content.packed_spans:  # or else it waits until all links are known
            source = source_page(published, None, self._fresh.documents.condition(name))
            self._check_page(SOURCE.page(name), source)
            self._checked.add(SOURCE.page(name))
        if shows_ignored_picture(self._layout, self._fresh, self._ignore_files, published):
            text = f"{page_file(SOURCE.page(name))} shows a picture, though {IGNORED}"
            self._problems.append(Problem(f"{text}; {REBUILD}"))
        for image, content in published.content.images.items():
            file = image_file(name, image)
            if hashlib.sha256(self._read(file) or b"").digest() != content:
                self._problems.append(Problem(f"{file} is missing or altered; {REBUILD}", (file,)))
        return published

    def _check_pages(self) -> None:
        term_index = TermIndex(self._fresh)
        renderer = Renderer(self._disk, self._fresh, term_index)
        names = set(term_index.names())
        published = self._fresh.documents.published_entries()
        if len(names) < len(published):
            return  # without every digest, a fresh render would be wrong itself
        pages = renderer.pages()
        checked = pages | renderer.former_pages(pages) | renderer.index_pages()
        for page in renderer.in_turn(sorted(checked - self._checked - renderer.index_pages())):
            if renderer.outline.may_lag(page):
                self._check_links(page, Page(self._read(page_file(page))))
                continue
            with contextlib.suppress(DigestDamaged):  # which has been reported
                self._check_page(page, renderer.page(page))
        strays = sorted(stray_files(self._layout, checked))
        self._problems += (Problem(stray(file), (file,)) for file in strays)
        if not self._fresh.listed:  # they are allowed to lag, but never to dangle
            for page in sorted(renderer.index_pages()):
                self._check_links(page, Page(self._read(page_file(page))))
            return
        for page, generated in renderer.index(published):
            self._check_page(page, generated)
        registry = read_registry(self._read(OPENKB_REGISTRY))
        copies, keeps = self._fresh.documents.copies(), self._ownership.is_unaccounted
        expected = updated_registry(registry or {}, published, copies, keeps)
        if registry is None or registry != dict(expected):
            text = f"{OPENKB_REGISTRY} disagrees with the journal; {REBUILD}"
            self._problems.append(Problem(text, (OPENKB_REGISTRY,)))

    def _check_page(self, page: str, generated: Generated | None) -> None:
        file = page_file(page)
        try:
            found = self._ownership.read(page, is_known=generated is not None)
        except OSError as error:
            if generated is not None:
                self._unreadable(file, error)
            return
        fault = self._ownership.fault(page, found, generated)
        # Another release's pages are rendered again by the next command that ingests.
        is_other_release = self._fresh.style.renderer != RENDERER_VERSION
        is_unedited = found.parts and None not in found.parts
        if fault and not (is_other_release and generated and is_unedited):
            self._problems.append(Problem(fault.text, (file,)))
        if generated is not None and kind_of(page) is not SOURCE:
            self._check_links(page, found)

    def _check_ignore_files(self) -> None:
        ignored, bad_rules = ignored_documents(self._layout, self._fresh, Stop())
        self._problems += map(Problem, bad_rules)
        for path in ignored:
            text = f"{self._layout.shown(path)} is in the wiki, though {IGNORED}; {REBUILD}"
            self._problems.append(Problem(text))

    def _check_links(self, page: str, existing: Page) -> None:
        file = page_file(page)
        targets = (link.target.partition("#")[0] for link in generated_links(existing.body))
        for target in dict.fromkeys(filter(None, targets)):
            if not self._layout.path(linked := page_file(target)).exists():
                text = f"{file} has a dangling link to {target}; {REBUILD}"
                self._problems.append(Problem(text, (file, linked)))

    def _compare_catalog(self, position: Position) -> None:
        if self._stored is None:
            return
        if self._stored.position != position:
            self._unfinished("the catalog is behind the journal")
            return
        self._fresh.commit(position)
        for table in self._fresh.tables():
            with contextlib.suppress(sqlite3.Error):
                if self._stored.checksum(table) == self._fresh.checksum(table):
                    continue
            text = f"the catalog's {table} disagree with the journal and digests; {REBUILD}"
            self._problems.append(Problem(text))
            return

    def _read(self, file: str) -> bytes | None:
        try:
            return self._disk.read(file)
        except OSError as error:
            self._unreadable(file, error)
            return None

    def _unreadable(self, file: str, error: OSError) -> None:
        text = f"cannot read {file}: {describe(error)}; move it out of the way, then {REBUILD}"
        self._problems.append(Problem(text, (file,)))

    def _unfinished(self, text: str) -> None:
        self._problems.append(Problem(f"{text}; {RECOVER}", is_work_in_progress=True))
