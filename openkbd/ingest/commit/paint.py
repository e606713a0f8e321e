"""Writing rendered pages into a transaction, around whatever people have written."""

import hashlib
import posixpath
from pathlib import Path

from journal import Transaction
from openkbd.ingest.commit.editions import Edition
from openkbd.ingest.ledger import Ledger
from openkbd.ingest.slots import Slot
from openkbd.kb import layout
from openkbd.kb.overviews import Overview
from openkbd.kb.records import Overviewed, Rescued
from openkbd.stop import Stop
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.index import INDEX, with_room_for_block
from openkbd.wiki.pages import our_keys, source_page


class Painter:
    def __init__(self, ledger: Ledger, transaction: Transaction, stop: Stop) -> None:
        self._ledger = ledger
        self._disk = ledger.store.disk
        self._transaction = transaction
        self._stop = stop
        self.rescued: list[Rescued] = []
        self.dropped: set[str] = set()  # pages that no link may lead to any more

    def page(self, page: str, generated: Generated | None) -> None:
        self._stop.check()
        file = layout.page_file(page)
        old = self._disk.read(file)
        existing = Page(old, our_keys(page))
        if page == INDEX and old and generated and not existing.has_block:
            text = with_room_for_block(old.decode(errors="surrogateescape"), generated)
            existing = Page(text.encode(errors="surrogateescape"), ())
        if generated is None and not existing.has_block:
            if old is None:
                self.dropped.add(page)
            return
        new = existing.without_block() if generated is None else existing.with_block(generated)
        if old is not None and new != old and existing.is_edited():
            self.rescue(file, old)
        if generated is None:
            self.dropped.add(page)
        self._transaction.put(file, new, old=old, shared=True)

    def document(
        self, name: str, edition: Edition | None, old_images: dict[str, bytes], *, inherited: bool
    ) -> None:
        """Write all that is a document's own, but for its summary."""
        file = layout.digest_file(name)
        digest = edition.published.encode() if edition else None
        self._transaction.put(file, digest, old=self._disk.read(file), shared=False)
        source = source_page(edition.published) if edition else None
        if not (inherited and source and self._take_over_source(f"sources/{name}", source)):
            self.page(f"sources/{name}", source)
        if edition and edition.original is not None and edition.published.copy:
            file = edition.published.copy.decode()
            self._transaction.put(file, edition.original, old=self._disk.read(file), shared=False)
        images = edition.images if edition else {}
        for image in sorted(images.keys() | old_images.keys()):
            file = layout.image_file(name, image)
            old, new = self._disk.read(file), images.get(image)
            if old and old != new and hashlib.sha256(old).digest() != old_images.get(image):
                self.rescue(file, old)
            self._transaction.put(file, new, old=old, shared=False)

    def _take_over_source(self, page: str, source: Generated) -> bool:
        """OpenKB's text is no note to keep beside the block: it is what the block now holds."""
        old = self._disk.read(file := layout.page_file(page))
        if old is None or Page(old, ()).has_block:
            return False
        if old.decode(errors="replace").split() != source.body.split():
            self.rescue(file, old)
        self._transaction.put(file, Page(None, ()).with_block(source), old=old, shared=True)
        return True

    def download(self, slot: Slot, known: bytes | None) -> None:
        """`known` is the hash of the file that it may replace without a rescue."""
        assert slot.download is not None
        old, new = self._disk.read(file := slot.path.decode()), Path(slot.download).read_bytes()
        if old and old != new and hashlib.sha256(old).digest() != known:
            self.rescue(file, old)
        self._transaction.put(file, new, old=old, shared=False)

    def drop_download(self, path: bytes, known: bytes | None) -> None:
        """`known` is the hash of the file that may go without a rescue."""
        if (old := self._disk.read(file := path.decode())) is not None:
            if hashlib.sha256(old).digest() != known:
                self.rescue(file, old)
            self._transaction.put(file, None, old=old, shared=False)

    def overview(self, term: str, overview: Overview | None) -> None:
        file = layout.overview_file(term)
        old = self._disk.read(file)
        if overview or old is not None:
            new, basis = (overview.encode(), overview.basis) if overview else (None, None)
            self._transaction.put(file, new, old=old, shared=False)
            self._ledger.note([Overviewed(term, basis)])

    def file(self, file: str, new: bytes, *, old: bytes | None) -> None:
        self._transaction.put(file, new, old=old, shared=True)

    def append(self, file: str, data: bytes, *, heading: bytes) -> None:
        self._transaction.append(file, data if self._disk.size(file) else heading + data)

    def rescue(self, file: str, content: bytes) -> None:
        name = f"{self._transaction.number}-{len(self.rescued) + 1}-{posixpath.basename(file)}"
        record = Rescued(file, f"{layout.RESCUED}/{name}")
        while self._disk.size(record.copy) is not None:  # left from before a salvage
            record = Rescued(file, f"{record.copy}.md")
        self._transaction.put(record.copy, content, old=None, shared=False)
        self._ledger.note([record])
        self.rescued.append(record)
