"""Taking a purged document out of the copies that openkbd has kept."""

import os
import re
from collections.abc import Collection, Iterator

from journal.placement import rescued_name
from openkbd.catalog.documents import Document
from openkbd.commit.ledger import Ledger
from openkbd.commit.writer import PageWriter
from openkbd.kb.layout import RESCUED, SUMMARY, Layout, image_file
from openkbd.kb.records import Rescued

_MAGICS = (b"OKBDDGST", b"OKBDJRNL", b"OKBDOVER", b"OKBDTOPI")


def erase_copies(writer: PageWriter, ledger: Ledger, gone: list[Document], names: set[str]) -> None:
    """`names` are those that the documents have had, and that no other has now."""
    catalog = ledger.catalog
    copies = [copy for document in gone for copy in catalog.documents.removed(document.hash or b"")]
    for key in sorted({document.path for document in (*gone, *copies)}):
        file = key.decode(errors="replace")
        if catalog.written.has_file(file):  # a download, or a copy in raw/
            data = ledger.disk.read(file)
            if data is not None and catalog.written.holds(file, data):
                writer.file(file, None)
    clues = [document.path for document in gone] + [f"/{name}.".encode() for name in names]
    pictures = _rescued_pictures(ledger, names)
    for file in sorted(_rescued(ledger.layout)):
        if (old := ledger.disk.read(file)) is not None:
            is_its_own = file in pictures or any(_is_of(file, name) for name in names)
            writer.erase(file, old, None if is_its_own else _without(file, old, names, clues))


def _rescued(layout: Layout) -> Iterator[str]:
    for folder, _, files in os.walk(layout.path(RESCUED)):
        paths = (os.path.join(folder, file) for file in files)
        for path in (p for p in paths if os.path.isfile(p) and not os.path.islink(p)):
            if path.isprintable():
                yield os.path.relpath(path, layout.root)


def _rescued_pictures(ledger: Ledger, names: set[str]) -> set[str]:
    """Only the journal tells whose they were."""
    records = (entry.record for entry in ledger.store.reader().entries())
    rescues = (record for record in records if isinstance(record, Rescued))
    folders = tuple(image_file(name, "") for name in names)
    return {rescue.copy for rescue in rescues if rescue.file.startswith(folders)}


def _is_of(file: str, name: str) -> bool:
    """A copy is named by a number or two, and then as its file was."""
    endings = "|".join(re.escape(rescued_name(name + end)) for end in (".md", ".digest"))
    return bool(re.fullmatch(rf"(?:\d+-){{0,2}}(?:{endings})(?:\.md)*", os.path.basename(file)))


def _without(file: str, data: bytes, names: set[str], clues: Collection[bytes]) -> bytes | None:
    """Return what is to stay of another file. What cannot be read in part goes whole."""
    if data.startswith(_MAGICS) or os.path.basename(file).startswith("torn-tail-"):
        is_prose = data.startswith(_MAGICS[2:])
        words = [*clues, *(name.encode() for name in names if is_prose)]
        return None if any(word in data for word in words) else data
    if not names:
        return data
    pages = b"|".join(re.escape(SUMMARY.page(name).encode()) for name in names)
    link = rb"\[\[(?:%b)[|\]]" % pages
    if not re.search(link, data):
        return data
    for pattern in (
        rb"^\*\*%b.*\n(?:\r?\n)*(?:- .*\n)*" % link,  # its quotes
        rb"^(?:>.*\n)*> \xe2\x80\x94 %b.*\n" % link,  # its definition
        rb"^description: .*\n",  # which may be that definition
        rb"^.*%b.*\n?" % link,
    ):
        data = re.sub(pattern, b"", data, flags=re.MULTILINE)
    return data
