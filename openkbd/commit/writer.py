"""Writing rendered pages into a transaction, around whatever people have written."""

import hashlib
from collections.abc import Iterable

from journal import Transaction
from journal.placement import fingerprint, rescued_name
from openkbd.catalog.overviews import Overview
from openkbd.commit.ledger import Ledger
from openkbd.commit.ownership import REBUILD
from openkbd.commit.versions import Version
from openkbd.errors import describe
from openkbd.kb.inputs import input_files
from openkbd.kb.layout import (
    CORRECTIONS,
    OPENKB_REGISTRY,
    RESCUED,
    SOURCE,
    STATE,
    digest_file,
    image_file,
    overview_file,
    page_file,
)
from openkbd.kb.records import Confirmed, Overviewed, Rescued, Wrote
from openkbd.kb.stored import Published
from openkbd.links.documents import place
from openkbd.scan.files import is_gone
from openkbd.stop import Stop
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.index import INDEX, with_room_for_block
from openkbd.wiki.pages import says_no_more, source_page

_EDITED = "an edit to the generated part of"
_LAST_COPY = "what may be the last copy of"
_UNPROVEN = "content that this knowledge base did not write at"


class PageWriter:
    def __init__(self, ledger: Ledger, transaction: Transaction, stop: Stop) -> None:
        self._ledger = ledger
        self._disk = ledger.disk
        self._written = ledger.catalog.written
        self._ownership = ledger.ownership
        self._transaction = transaction
        self._stop = stop
        self._rescued = 0
        self._emptied: set[str] = set()  # pages whose notes went to another
        self.notices: list[str] = []
        self.dropped: set[str] = set()  # pages that no link may lead to any more
        self.seen: set[str] = set()  # pages; none may be written twice
        self.documents: set[str] = set()  # that have come, changed or gone

    def page(
        self,
        page: str,
        generated: Generated | None,
        *,
        is_known: bool = True,
        is_required: bool = False,
        former_pages: Iterable[str] = (),
    ) -> None:
        """Put a block on a page, or given None take it off. Notes follow from `former_pages`.

        A page that is not `is_known` to be ours loses a block only with proof. One that cannot be
        read is passed over, unless it `is_required`.
        """
        self._stop.check()
        if page in self._emptied:
            return
        self.seen.add(page)
        file = page_file(page)
        try:
            found = self._ownership.read(page, is_known=is_known)
        except OSError as error:
            if is_required:
                raise
            if generated is not None or is_known:
                self.pass_over(file, error)
            return
        if generated is not None:
            self._put_block(page, found, generated, former_pages)
        elif found.has_block and (is_known or self._ownership.owns_block(page, found)):
            self._replace(file, found.data, found.without_block(), found.parts, shared=True)
            self.dropped.add(page)
        elif not found.has_block:
            self._replace(file, found.data, found.data, [], shared=True)
            self.dropped.update([page] if found.data is None else [])

    def document(
        self, name: str, version: Version | None, earlier: Published | None, *, adopted: bool
    ) -> None:
        """Write all that is a document's own, but for its summary."""
        self.documents.add(name)
        new = version.published if version else None
        self.file(digest_file(name), new.encode() if new else None)
        catalog = self._ledger.catalog
        targets, condition = catalog.links.targets(name), catalog.documents.condition(name)
        source = source_page(new, targets, condition) if new else None
        if not (adopted and source and self._take_over_source(SOURCE.page(name), source)):
            self.page(SOURCE.page(name), source, is_required=version is not None)
        if version and version.original is not None and version.published.copy:
            self.file(version.published.copy.decode(), version.original, like=STATE)
        images = version.images if version else {}
        old_images = earlier.content.images if earlier else {}
        lacks_inputs = new and earlier and old_images and self._lacks_inputs(new, earlier)
        for image in sorted(images.keys() | old_images.keys()):
            old = self._disk.read(file := image_file(name, image))
            # One that was taken over from OpenKB is proved by its digest, which the journal proves.
            is_listed = old is None or hashlib.sha256(old).digest() == old_images.get(image)
            is_kept = image in images or old in images.values()
            if old and is_listed and lacks_inputs and not is_kept:
                self.rescue(file, old, _LAST_COPY)
            self._replace(file, old, images.get(image), [] if is_listed else [old])

    def overview(self, term: str, overview: Overview | None) -> None:
        file = overview_file(term)
        if overview or self._disk.size(file) is not None:
            self.file(file, overview.encode() if overview else None)
            self._ledger.note([Overviewed(term, overview.basis if overview else None)])

    def file(self, file: str, new: bytes | None, *, like: str | None = None) -> None:
        """Write or delete a file that is wholly ours."""
        old = self._disk.read(file)
        self._replace(file, old, new, [old], like=like)

    def erase(self, file: str, old: bytes, new: bytes | None) -> None:
        """Change a rescued copy for a purge. That a person has asked stands for the proof."""
        self._replace(file, old, new, [])

    def registry(self, old: bytes | None, new: bytes, *, is_merged: bool) -> None:
        """Unless OpenKB's entries could be read and `is_merged` into `new`, they would be lost."""
        self._replace(OPENKB_REGISTRY, old, new, [] if is_merged else [old], shared=True)

    def corrections(self, old: bytes | None, new: bytes) -> None:
        """All that a person wrote in it is carried on, and a save of theirs meanwhile wins."""
        self._replace(CORRECTIONS, old, new, [], shared=True, like=STATE)

    def append(self, file: str, data: bytes, *, heading: bytes = b"") -> None:
        try:
            self._transaction.append(file, data if self._disk.size(file) else heading + data)
        except OSError as error:
            self.pass_over(file, error)

    def pass_over(self, file: str, error: OSError) -> None:
        advice = f"move it out of the way, then {REBUILD}"
        self.notices.append(f"{file} cannot be kept current ({describe(error)}); {advice}")

    def rescue(self, file: str, content: bytes, what: str) -> None:
        self._rescued += 1
        copy = f"{RESCUED}/{self._transaction.number}-{self._rescued}-{rescued_name(file)}"
        while self._disk.size(copy) is not None:  # left from before a salvage
            copy += ".md"
        self._replace(copy, None, content, [])
        self._ledger.note([Rescued(file, copy)])
        self.notices.append(f"{what} {file} was saved as {copy}")

    def rescue_document(self, name: str, version: Version) -> None:
        """Keep the text and the pictures of a document that no file holds any more."""
        text = source_page(version.published, None).body.encode()
        self.rescue(page_file(SOURCE.page(name)), text, _LAST_COPY)
        for image, data in version.images.items():
            self.rescue(image_file(name, image), data, _LAST_COPY)

    def _lacks_inputs(self, new: Published, earlier: Published) -> bool:
        """A picture that was found by its name is not missed where it was first looked for."""
        layout, catalog = self._ledger.layout, self._ledger.catalog
        files, former = (
            input_files(layout.absolute(version.path), version.content.inputs)
            for version in (new, earlier)
        )
        there = (
            file
            for file in files | former
            if not is_gone(layout, catalog, layout.key(file), any_case=True)
        )
        return not {place(file)[1] for file in files} <= {place(file)[1] for file in there}

    def _replace(
        self,
        file: str,
        old: bytes | None,
        new: bytes | None,
        lost: list[bytes | None],
        *,
        shared: bool = False,
        like: str | None = None,
    ) -> None:
        """Nothing else overwrites or deletes. `lost` is all of `old` that is not carried on.

        Unless the journal proves that we wrote that, the old file is rescued first.
        """
        if old and old != new and not self._ownership.proves(file, old, lost):
            self.rescue(file, old, _EDITED if None in lost else _UNPROVEN)
        elif shared and old == new and not self._written.is_latest(file, new):
            self._ledger.note([Confirmed(file, fingerprint(new))])
        self._transaction.put(file, new, old=old, shared=shared, like=like)

    def _put_block(
        self, page: str, found: Page, generated: Generated, former_pages: Iterable[str]
    ) -> None:
        file, old, alone = page_file(page), found.data, found.alone(generated)
        lost = [part for part in found.parts if not (part and says_no_more(part, alone))]
        if page == INDEX and old and not found.has_block:
            text = with_room_for_block(old.decode(errors="surrogateescape"), generated)
            found = Page(text.encode(errors="surrogateescape"))
        has_new_notes = any([self._move_notes(former, file, found) for former in former_pages])  # noqa: C419
        is_plain = found.parts == [old] if old else page != INDEX  # as nearly every page is
        new = alone if is_plain and not has_new_notes else found.with_block(generated)
        # The only copy of moved notes must land, even if someone saves this page meanwhile.
        self._replace(file, old, new, lost, shared=not has_new_notes)
        if has_new_notes:
            self._ledger.note([Confirmed(file, fingerprint(new))])
        if (new != alone or new == old) and not self._written.holds(file, alone):
            self._ledger.note([Wrote([(file, fingerprint(alone) or b"")])])

    def _move_notes(self, page: str, target: str, into: Page) -> bool:
        try:
            found = self._ownership.read(page)
        except OSError:
            return False
        if found.is_guest or found.without_block() is None:  # OpenKB's prose stays where it is
            return False
        into.take_notes(found)
        self._replace(file := page_file(page), found.data, None, found.parts, shared=True)
        self._emptied.add(page)
        self.dropped.add(page)
        self.notices.append(f"your notes on {file} have followed its term to {target}")
        return True

    def _take_over_source(self, page: str, source: Generated) -> bool:
        """OpenKB's text is no note to keep beside the block: it is what the block now holds."""
        old = self._disk.read(file := page_file(page))
        if old is None or Page(old).has_block:
            return False
        is_carried_on = old.decode(errors="replace").split() == source.body.split()
        new = Page(None).with_block(source)
        self._replace(file, old, new, [] if is_carried_on else [old], shared=True)
        return True
