"""The two lists of all documents: the index, and OpenKB's registry."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from functools import partial

from openkbd.catalog.documents import PublishedEntry
from openkbd.commit.ledger import Ledger
from openkbd.commit.render import Renderer, Wanted
from openkbd.commit.writer import PageWriter
from openkbd.kb.layout import OPENKB_REGISTRY
from openkbd.kb.records import Listed
from openkbd.openkb.registry import encoding_registry, reading_registry, updated_registry
from openkbd.steps import Steps, finish
from openkbd.wiki.index import INDEX, without_lines


class Lists:
    """`renderer` returns the committer's present one."""

    def __init__(self, ledger: Ledger, renderer: Callable[[], Renderer]) -> None:
        self._ledger = ledger
        self._renderer = renderer
        self._commits = self._writes = 0
        self._dropped: set[str] = set()  # pages, since the index was last rendered

    def note_commit(self) -> None:
        self._commits += 1

    def write(self, writer: PageWriter, taken: Collection[str] = ()) -> None:
        self._writes += 1
        published = self._ledger.catalog.documents.published_entries()
        for page, generated in self._renderer().index(published):
            writer.page(page, generated)
        self._ledger.note([Listed()])
        finish(self._draft_registry(published, taken))(writer)

    def strike_dropped(self, writer: PageWriter) -> None:
        """Only take out the lines of the pages that this transaction has deleted."""
        self._dropped |= (ours := self._renderer().less_foreign(writer.dropped))
        for page, generated in self._renderer().index_without(ours):
            writer.page(page, generated)

    def write_in_steps(
        self, transaction: Callable[[], AbstractContextManager[PageWriter]]
    ) -> Steps[None]:
        """It gives up if a commit in between writes them. What is only added waits for later."""
        writes = self._writes
        for _ in self._steps(transaction):
            yield
            if writes != self._writes:
                return

    def _steps(self, transaction: Callable[[], AbstractContextManager[PageWriter]]) -> Steps[None]:
        """Each part of the index has a transaction. The front page leads to them, so is last."""
        commits = self._commits
        published = yield from self._ledger.catalog.documents.listing_published()
        yield
        write_registry = yield from self._draft_registry(published)
        front = self._renderer().front_lines()
        self._dropped = set()
        pages = map(self._less_dropped, self._renderer().index(published))
        while (page := next(pages))[0] != INDEX:
            with transaction() as writer:
                writer.page(*page)
            yield
        with transaction() as writer:
            fronts = (front, self._renderer().front_lines())
            then, now = (without_lines(lines, self._dropped) for lines in fronts)
            if then != now:  # OpenKB may have added a line to keep
                self.write(writer)
                return
            for last in (page, *pages):
                writer.page(*last)
            write_registry(writer)
            self._ledger.note([Listed()] * (commits == self._commits))

    def _less_dropped(self, wanted: Wanted) -> Wanted:
        page, generated = wanted
        if generated and self._dropped:
            generated = generated._replace(body=without_lines(generated.body, self._dropped))
        return page, generated

    def _draft_registry(
        self, published: list[PublishedEntry], taken: Collection[str] = ()
    ) -> Steps[Callable[[PageWriter], None]]:
        """Return what writes it. If OpenKB writes first, that is left to be done again."""
        ledger = self._ledger
        try:
            old = ledger.disk.read(OPENKB_REGISTRY)
        except OSError as error:
            return partial(PageWriter.pass_over, file=OPENKB_REGISTRY, error=error)
        is_as_written = ledger.catalog.written.is_latest(OPENKB_REGISTRY, old or b"")
        entries = yield from reading_registry(old, foreign_only=is_as_written)
        copies, keeps = ledger.catalog.documents.copies(), ledger.ownership.is_unaccounted
        updated = updated_registry(entries or {}, published, copies, keeps, taken)
        new = yield from encoding_registry(updated)
        return partial(PageWriter.registry, old=old, new=new, is_merged=entries is not None)
