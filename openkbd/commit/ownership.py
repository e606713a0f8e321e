"""What in the wiki is ours. Markers only say where to look: the journal is the proof."""

import contextlib
import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.kb.layout import (
    IMAGES,
    SOURCE,
    WIKI,
    Layout,
    digest_file,
    is_marked,
    page_file,
    page_of,
)
from openkbd.wiki.block import Generated, Page
from openkbd.wiki.pages import looks_generated, our_keys

REBUILD = "run `openkbd rebuild`"
_TEXT_FILES = (".txt", ".markdown")


class Fault(NamedTuple):
    text: str
    is_stale: bool = False  # it holds only what we once wrote, so mending it displaces nothing


class Ownership:
    def __init__(self, disk: Disk, catalog: Catalog) -> None:
        self._disk = disk
        self._catalog = catalog
        self._written = catalog.written

    def read(self, page: str, *, is_known: bool = True) -> Page:
        """`is_known`: the page should have a block, or had one until now."""

        def is_remnant(text: str) -> bool:
            return (
                is_known
                and self._written.has_file(file)
                and (looks_generated(page, text) or self._is_a_documents_source(page))
            )

        return Page(self._disk.read(file := page_file(page)), our_keys(page), is_remnant)

    def proves(self, file: str, whole: bytes, parts: list[bytes | None]) -> bool:
        """Say whether we wrote these parts of a file's content, at this very path."""
        if all(part is not None and self._written.holds(file, part) for part in parts):
            return True
        return len(parts) == 1 and None not in parts and self._written.holds(file, whole)

    def owns_block(self, page: str, found: Page) -> bool:
        return found.has_block and self.proves(page_file(page), found.data or b"", found.parts)

    def is_unaccounted(self, name: str) -> bool:
        """Say whether the wiki has the source of a document that this journal never knew."""
        file = page_file(SOURCE.page(name))
        if (
            not name.isprintable()
            or self._catalog.documents.named(name)
            or self._written.has_file(file)
        ):
            return False
        with contextlib.suppress(OSError):
            return Page(self._disk.read(file)).has_block
        return False

    def fault(self, page: str, found: Page, generated: Generated | None) -> Fault | None:
        """Say how a page differs from what it should hold."""
        file = page_file(page)
        if generated is None:
            if self.owns_block(page, found):
                return Fault(f"{_unaccounted(file)}; {REBUILD}", is_stale=True)
            return Fault(stray(file)) if found.has_block else None
        if found.data is None:
            return Fault(f"{file} is missing; {REBUILD}")
        if not found.shows(generated):
            text = f"{file} has lost or altered generated text; {REBUILD}"
            return Fault(text, self.owns_block(page, found))
        if found.has_conflict:
            return Fault(f"{file} has a merge's conflict markers in your own text; settle that")
        return None

    def _is_a_documents_source(self, page: str) -> bool:
        """Any text may be a source's, so on its page none can be told from a note."""
        folder, _, name = page.partition("/")
        return folder == SOURCE.folder and self._disk.size(digest_file(name)) is not None


def stray(file: str) -> str:
    advice = "delete it, or delete its openkbd comments to keep it as your own"
    if file.startswith(f"{WIKI}/{SOURCE.folder}/"):
        advice += "; if a document was lost with it, `openkbd recover --salvage` takes that back"
    return f"{_unaccounted(file)}, so it is never updated or removed; {advice}"


def stray_files(layout: Layout, generated: Container[str]) -> Iterator[str]:
    """Yield the files with a generated block, other than the `generated` pages."""
    for file, entry in page_files(layout):
        if page_of(file) not in generated and is_marked(entry.path):
            yield file


def page_files(layout: Layout) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield what may be a page or a copy of one, such as a merge tool's `a.md.orig`."""
    pending = [WIKI]
    while pending:
        folder = pending.pop()
        with contextlib.suppress(OSError), os.scandir(layout.path(folder)) as entries:
            for entry in entries:
                file = f"{folder}/{entry.name}"
                if entry.name.startswith(".") or file == f"{WIKI}/{IMAGES}":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(file)
                elif may_be_page(entry.name):
                    yield file, entry


def may_be_page(name: str) -> bool:
    return not name.startswith(".") and (".md" in name or name.endswith(_TEXT_FILES))


def _unaccounted(file: str) -> str:
    return f"{file} has generated text that no document accounts for"
