"""The one writer of the wiki."""

import contextlib
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from pathlib import Path

from msgspec import Struct

from journal import Record
from openkbd.catalog import projection
from openkbd.catalog.overviews import Overview, overviewed_terms, read_overview
from openkbd.catalog.term_index import Dirty, TermIndex
from openkbd.catalog.topics import TOPIC_KEY, Topic, as_record
from openkbd.commit.decide import Decider
from openkbd.commit.decisions import Decisions
from openkbd.commit.erasure import Traces, erase_copies
from openkbd.commit.ledger import Ledger
from openkbd.commit.listings import Opened
from openkbd.commit.lists import Lists
from openkbd.commit.ownership import stray, stray_files
from openkbd.commit.render import Renderer
from openkbd.commit.slots import Slot
from openkbd.commit.topics import keep_outline, write_topics
from openkbd.commit.writer import PageWriter
from openkbd.errors import Blocked, Interrupted, describe
from openkbd.kb import privacy
from openkbd.kb.faults import FAULTS_OF_THE_BASE, blockage, unexpected
from openkbd.kb.layout import (
    DOCUMENT_KINDS,
    OVERVIEWS,
    RESCUED,
    SOURCE,
    STATE,
    SUMMARY,
    TERM_FOLDERS,
    TOPICS,
    WIKI,
    page_file,
    page_of,
)
from openkbd.kb.records import Corrected, PageSettings, Queued, Rewritten, Stamped, Styled
from openkbd.kb.stored import DigestDamaged, Published
from openkbd.openkb.lock import openkb_lock
from openkbd.protocol.events import DocumentOutcome
from openkbd.scan.files import file_stamp
from openkbd.steps import Steps
from openkbd.stop import Stop
from openkbd.text.terms import american, slug
from openkbd.wiki.index import INDEX
from openkbd.wiki.log import LOG_HEADING, log_entries

# Up to this many documents, every transaction rewrites the index and the registry.
SMALL_COLLECTION = 1000
REWRITE_ATTEMPTS = 3
MOST_NOTICES = 50  # of one transaction


class CommitFailed(Blocked):
    """Nothing changed. One document or several may be at fault."""


class Effects(Struct):
    decided: int  # how many slots of the group have their outcome
    lines: list[DocumentOutcome]
    notices: list[str]
    follow_ups: list[Slot] = []  # work that the commit has added to the run
    members: dict[bytes, list[Slot]] = {}  # likewise, by their container


class Committer:
    def __init__(self, ledger: Ledger, stop: Stop) -> None:
        self._ledger = ledger
        self._catalog = ledger.catalog
        self._stop = stop
        self._notices: list[str] = []
        self._lists = Lists(ledger, lambda: self.renderer)
        self.drop_caches()

    def commit(
        self,
        run: int,
        group: list[Slot],
        find_members: Callable[[Opened], list[Slot]],
        *,
        readmits: bool,
    ) -> Effects:
        """Commit the group in one transaction, as far as the first slot that is not prepared.

        That transaction also queues the members of its containers, so no crash can lose them.
        """
        self._lists.note_commit()
        decisions = Decisions(self._ledger, run)
        decider, decided = Decider(decisions, readmits=readmits), 0
        with self._transaction() as writer:
            self._ledger.registry.refresh()
            while decided < len(group) and decider.decide(group[decided]):
                decided += 1
                self._stop.check()
            follow_ups = decisions.follow_ups
            queued = (slot for slot in follow_ups if slot.is_queued)
            self._ledger.note([Queued(run, s.path, 0, s.redo, s.handling) for s in queued])
            members = {}
            for opened in decisions.listings.recorded:
                members[opened.slot.path] = found = find_members(opened)
                position, queued = opened.position, (slot for slot in found if slot.is_queued)
                self._ledger.note(
                    [Queued(run, s.path, position, s.redo, s.handling) for s in queued]
                )
            downloads = [s for s in decisions.downloads.values() if s.result and s.result.hash]
            for slot in downloads:
                assert slot.download is not None
                writer.file(slot.path.decode(), Path(slot.download).read_bytes(), like=STATE)
            for document in decisions.replaced:
                writer.file(document.path.decode(), None)
            if decisions.versions.changes or decisions.references or decisions.restated:
                self._write_changes(writer, decisions)
        stamps = {s.path: file_stamp(self._ledger.layout.absolute(s.path)) for s in downloads}
        self._ledger.note([Stamped(path, stamp) for path, stamp in stamps.items() if stamp])
        self.rewrite_stale_pages()
        if decisions.ignored:
            self._notices.append(
                f"an .openkbdignore file took {decisions.ignored:,} out of the wiki; "
                "delete the rule, and they return"
            )
        if None in decisions.versions.changes.values():
            self._name_strays()
        return Effects(decided, decisions.lines, self.take_notices(), follow_ups, members)

    def correct(
        self,
        changes: list[Corrected],
        file: tuple[bytes | None, bytes] | None = None,
        records: Sequence[Record] = (),
    ) -> None:
        """Follow changed corrections. `file` is their old and new text, if it is ours to write."""
        with self._transaction() as writer:
            if file:
                writer.corrections(*file)
            self._ledger.note([*records, *changes])
            old, documents = self._term_index.vocabulary, self._catalog.documents
            self.drop_caches()
            dirty = self._term_index.revise(old, self._stop.check, self._with_text)
            named = (documents.named(change.name) for change in changes if change.action == "set")
            names = [document.name for document in named if document and document.name]
            writer.documents.update(names)
            dirty.add(self._term_index.update({name: self._with_text(name) for name in names}))
            pages, vacated = self._outdated(writer, dirty)
            pages |= {kind.page(name) for kind in DOCUMENT_KINDS for name in dirty.relinked}
            # A merged term may have had no page of late, and still have notes.
            merged = (change.name for change in changes if change.action == "merge")
            vacated.update(f"{folder}/{slug(name)}" for name in merged for folder in TERM_FOLDERS)
            self._write_all(writer, pages, vacated)
            self._lists.write(writer)
        self.rewrite_stale_pages()

    def publish_overviews(self, candidates: dict[str, Overview]) -> int:
        """Publish those, by key, whose evidence is still current. Return how many."""
        published = 0
        with self._transaction() as writer:
            for term, overview in candidates.items():
                if found := self.renderer.with_overview(term, overview):
                    writer.overview(term, overview)
                    writer.page(*found)
                    published += 1
        self.rewrite_stale_pages()
        return published

    def publish_topics(self, topics: list[Topic]) -> None:
        with self._transaction() as writer:
            self._ledger.note([as_record(topics)])
            write_topics(writer, self.renderer, topics)
        self.rewrite_stale_pages()

    def rewrite_stale_pages(self) -> None:
        """Render again on top of the pages that people changed under a transaction."""
        for _ in range(REWRITE_ATTEMPTS):
            if not (files := self._catalog.stale_files()):
                return
            pages = [page_of(file) for file in files]
            try:
                with self._transaction(interruptible=False) as writer:
                    for page in pages:
                        if page is not None and page.partition("/")[0] != INDEX:
                            self._write(writer, page)
                    self._lists.write(writer)
                    self._ledger.note([Rewritten(files)])
            except Blocked as failure:  # they stay on record, for the next commit to try
                self._notices.append(str(failure))
                return
            except Interrupted:  # while OpenKB had the lock
                return

    def update_index(self) -> Steps[None]:
        """Bring the index and the registry up to date, in steps between which others may commit."""
        yield from self._lists.write_in_steps(self._transaction)
        self.rewrite_stale_pages()

    def render_all(self, style: PageSettings) -> None:
        """Render every page again, in one transaction."""
        self._respell_overviews()
        with self._transaction() as writer:
            known = {shared_term.page for shared_term in self._term_index.shared_terms()}
            self._ledger.note([Styled(style)])
            self.drop_caches()
            self._term_index.reindex(self._stop.check, self._with_text)
            self._drop_overviews(writer, overviewed_terms(self._ledger.disk))
            pages = self.renderer.pages()
            former = self.renderer.former_pages(pages)
            self._write_all(writer, pages | (former & known), former)
            for page in sorted(former - known):
                writer.page(page, None, is_known=False)
            self._lists.write(writer)
        self.rewrite_stale_pages()
        self._name_strays()

    def mend(self, pages: list[str]) -> None:
        """Render pages again that hold a block which we wrote, but which is out of date."""
        with self._transaction() as writer:
            index = [page for page in pages if page.partition("/")[0] == INDEX]
            for page in pages:
                if page not in index:
                    self._write(writer, page, is_known=False)
            if index:
                self._lists.write(writer)
            for file in map(page_file, pages):
                writer.notices.append(f"{file} held old generated text, and is current again")
        self.rewrite_stale_pages()

    def erase(self, traces: Traces) -> None:
        """Take removed documents out of the copies that were kept, and the index."""
        with self._transaction() as writer:
            erase_copies(writer, self._ledger, traces)
            self._lists.write(writer)
        self.rewrite_stale_pages()
        self._name_strays()

    def hide_from_git(self) -> None:
        """Add the rules that the base's own .gitignore lacks."""
        try:
            existing = self._ledger.disk.read(privacy.GITIGNORE) or b""
            if rules := privacy.missing_git_rules(existing):
                with self._transaction() as writer:
                    writer.append(privacy.GITIGNORE, rules)
        except (OSError, CommitFailed):
            self._notices.append(f"cannot add to {privacy.GITIGNORE}; see that git ignores .env")

    def rebuild(self, style: PageSettings) -> None:
        """Make the catalog anew from the journal and the digests, and the pages from that."""
        store = self._ledger.store
        self._ledger.flush()
        try:
            self._catalog.clear()
            projection.catch_up(self._catalog, store.reader(), store.disk, self._stop.check)
        except BaseException:
            self._abandon()
            raise
        self.render_all(style)

    def forget(self) -> None:
        """Drop what the renderer has looked up."""
        self._term_index.forget()

    def drop_caches(self) -> None:
        self._term_index = TermIndex(self._catalog)
        self.renderer = Renderer(self._ledger.disk, self._catalog, self._term_index)

    def notify(self, notices: Iterable[str]) -> None:
        """Pass them on with the next report."""
        self._notices += (notice for notice in notices if notice not in self._notices)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def _write_changes(self, writer: PageWriter, decisions: Decisions) -> None:
        changes, adopted = decisions.versions.changes, decisions.versions.adopted
        for name, last_copy in decisions.last_copies.items():
            writer.rescue_document(name, last_copy)
        old = {name: self._term_index.indexed(name) for name in changes}
        fetched = (self._catalog.documents.get(r.path) for r in decisions.references if r.path)
        dirty = self._term_index.update(
            {name: version and version.published for name, version in changes.items()},
            relink=[document.name for document in fetched if document and document.name],
        )
        for name, version in changes.items():
            earlier = indexed.published if (indexed := old[name]) else None
            writer.document(name, version, earlier, adopted=name in adopted)
        pages, vacated = self._outdated(writer, dirty)
        for kind in DOCUMENT_KINDS:
            names = decisions.restated | dirty.relinked | changes.keys()
            # A changed document's source page has been written with its digest.
            pages.update(map(kind.page, names - changes.keys() if kind is SOURCE else names))
        own = {SUMMARY.page(name) for name, version in changes.items() if version}
        self._write_all(writer, pages, vacated, own)
        if not changes:
            return
        is_small = not self._term_index.has_more_than(SMALL_COLLECTION)
        if is_small or adopted or None in changes.values():
            self._lists.write(writer, taken={content.hex() for content in adopted.values()})
        elif writer.dropped:  # as often happens in an import, when a term's page moves
            self._lists.strike_dropped(writer)
        if entries := log_entries(decisions.outcomes, time.localtime()):
            writer.append(page_file("log"), entries, heading=LOG_HEADING)

    def _outdated(self, writer: PageWriter, dirty: Dirty) -> tuple[set[str], set[str]]:
        """Drop stale overviews. Return the pages to render, and those that a term may have left."""
        if self._ledger.disk.size(OVERVIEWS) is not None:
            self._drop_overviews(writer, sorted(dirty.terms))
        pages = dirty.dropped_pages | set(map(SUMMARY.page, dirty.documents))
        pages |= {t.page for t in map(self._term_index.shared_term, dirty.terms) if t}
        twins = (f"{f}/{page.partition('/')[2]}" for page in dirty.new_pages for f in TERM_FOLDERS)
        return pages, {*dirty.dropped_pages, *twins}

    def _with_text(self, name: str) -> Published | None:
        """For a damaged digest, the catalog's copy serves, though it has no text."""
        try:
            return projection.load(self._catalog, self._ledger.disk, name)
        except DigestDamaged as damage:
            self.notify([str(damage)])
            return self._catalog.documents.digest(name)

    def _write_all(
        self,
        writer: PageWriter,
        pages: Set[str],
        vacated: Set[str],
        required: Set[str] = frozenset(),
    ) -> None:
        """Notes on the `vacated` pages go to wherever their term's page is now."""
        former: dict[str, list[str]] = {}
        for page in sorted(vacated):
            shared_term = page.startswith(TERM_FOLDERS) and self._term_index.shared_term_of(page)
            is_left = shared_term and shared_term.page != page and self.renderer.page(page) is None
            if shared_term and is_left and self._catalog.written.has_file(page_file(page)):
                former.setdefault(shared_term.page, []).append(page)
        for page, sources in former.items():
            writer.page(page, self.renderer.page(page), former_pages=sources)
        for page in self.renderer.in_turn(sorted(pages - former.keys())):
            self._write(writer, page, is_required=page in required)

    def _write(self, writer: PageWriter, page: str, **options: bool) -> None:
        try:
            generated = self.renderer.page(page)
        except DigestDamaged as damage:
            writer.notices.append(str(damage))
        else:
            writer.page(page, generated, former_pages=(), **options)

    def _name_strays(self) -> None:
        """A copy of a page keeps saying what the wiki has taken back."""
        generated = self.renderer.pages() | self.renderer.index_pages()
        strays = stray_files(self._ledger.layout, generated)
        if self._catalog.outline.is_due and not self.renderer.outline.stored:  # after a salvage
            strays = (file for file in strays if not file.startswith(f"{WIKI}/{TOPICS}/"))
        self.notify(map(stray, sorted(itertools.islice(strays, MOST_NOTICES))))

    def _respell_overviews(self) -> None:
        """Format 1 kept a term's overview under its British spelling, where it had one."""
        disk = self._ledger.disk
        for old in overviewed_terms(disk):
            if (new := american(old)) != old and not old.startswith(TOPIC_KEY):
                with self._transaction() as writer:
                    writer.overview(new, read_overview(disk, new) or read_overview(disk, old))
                    writer.overview(old, None)

    def _drop_overviews(self, writer: PageWriter, terms: Iterable[str]) -> None:
        """Drop those that no longer hold."""
        for term in terms:
            if self.renderer.overview(term) is None:
                writer.overview(term, None)

    @contextlib.contextmanager
    def _transaction(self, *, interruptible: bool = True) -> Iterator[PageWriter]:
        """Commit what the block writes and notes, or leave no trace of it."""
        self._ledger.flush()
        try:
            with openkb_lock(self._ledger.layout, self._stop):
                try:
                    with self._ledger.store.transaction() as transaction:
                        stop = self._stop if interruptible else Stop()
                        yield (writer := PageWriter(self._ledger, transaction, stop))
                        keep_outline(writer, self.renderer, self._catalog)
                except BaseException as error:
                    self._abandon()
                    is_passed_on = isinstance(error, (OSError, Blocked, *FAULTS_OF_THE_BASE))
                    if is_passed_on or not isinstance(error, Exception):
                        raise
                    raise CommitFailed(unexpected(error)) from error
                try:
                    ending = self._ledger.commit(transaction)
                except OSError:
                    self._abandon()
                    raise
        except OSError as error:
            raise blockage(error) or self._failure(error) from error
        self._term_index.forget()
        displaced = "a file that was in the way, or still open in a program, is now"
        notices = [*writer.notices, *(f"{displaced} {copy}" for copy in ending.rescued)]
        if len(notices) > MOST_NOTICES:
            more = len(notices) - MOST_NOTICES
            notices[MOST_NOTICES:] = [f"and {more:,} more; see {RESCUED} and `openkbd verify`"]
        self.notify(notices)

    def _failure(self, error: OSError) -> CommitFailed:
        file = error.filename and os.path.relpath(error.filename, self._ledger.layout.root)
        where = f" {file}" if isinstance(file, str) and file.isprintable() else " its pages"
        return CommitFailed(f"cannot write{where}: {describe(error)}; fix that, then try again")

    def _abandon(self) -> None:
        self._ledger.discard()
        self.drop_caches()
