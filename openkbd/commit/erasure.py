"""Taking purged documents out of the copies that openkbd has kept."""

import os
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from journal.placement import SLOT_NAME, rescued_name
from openkbd.commit.decisions import EARLIER_COPY
from openkbd.commit.ledger import Ledger
from openkbd.commit.writer import PageWriter
from openkbd.kb.layout import (
    CONCEPT,
    RESCUED,
    SCRATCH,
    SOURCE,
    SUMMARY,
    Layout,
    image_file,
    page_file,
)
from openkbd.kb.records import Outcome, Rescued
from openkbd.wiki.block import Page
from openkbd.wiki.pages import looks_generated
from openkbd.wiki.redact import is_shared_page, without_documents

_OF_DOCUMENTS, _OF_PROSE = (b"OKBDDGST", b"OKBDJRNL"), (b"OKBDOVER", b"OKBDTOPI")
_BEGIN, _END = "<!-- openkbd:begin ", "<!-- openkbd:end -->"
# What comes before a file's own name in that of its copy.
_PREFIX = r"(?:\d+-(?:\d+|[0-9a-f]{8})-|staging-\d+-|salvage-[\d-]+/)"
_STAGED = re.compile(rf"salvage-[\d-]+/staging/(?:{'|'.join((SLOT_NAME, *SCRATCH))})")


class Traces(NamedTuple):
    """All that the documents of a purge have been known by."""

    paths: set[bytes]
    names: set[str]
    contents: set[bytes]
    reused_names: set[str]  # which other documents have now
    origins: dict[str, str]  # the file that each rescued copy is of


def find_traces(ledger: Ledger, asked: Set[bytes]) -> Traces:
    documents = ledger.catalog.documents
    # A command that was killed may not have got to remove them.
    gone = {path for path in asked if not (d := documents.get(path)) or d.state == "removed"}
    steps = [step for path in gone for step in ledger.catalog.history.of_document_at(path)]
    names = {step.name for step in steps if step.name}
    contents = {d.hash for d in map(documents.get, gone) if d and d.hash}
    for name, path, content in documents.all_former_names():
        if path in gone or content in contents:
            names.add(name)
            contents.add(content)
    visited, origins = {step.path for step in steps}, {}
    for _, record in ledger.store.reader().entries(with_recalled=True):
        if isinstance(record, Rescued):
            origins[record.copy] = record.file
        elif isinstance(record, Outcome) and record.published and record.name in names:
            contents.update([record.published] * (record.path in gone or record.path in visited))
    reused = {name for name in names if documents.named(name)}
    paths = gone | {path for path in visited if not documents.get(path)}
    return Traces(paths, names - reused, contents, reused, origins)


def erase_copies(writer: PageWriter, ledger: Ledger, traces: Traces) -> None:
    """Say so where words may stay, since they are another document's too."""
    documents = ledger.catalog.documents
    _erase_originals(writer, ledger, traces)
    widest = traces._replace(names=traces.names | traces.reused_names)
    for file in sorted(_rescued(ledger.layout)):
        if (old := ledger.disk.read(file)) is not None:
            writer.erase(file, old, new := _without(ledger, file, old, traces))
            if new is None and (notes := _notes_only_in(ledger, file, old, traces)):
                writer.rescue(file, notes, "your own text in")
            if traces.reused_names and new != _without(ledger, file, old, widest):
                doubt = "is of a purged document, or of the one that has its name now"
                writer.notices.append(f"{file} {doubt}; look at it, and delete it")
    for heir in sorted({d.path for d in map(documents.publisher, traces.contents) if d}):
        shown = ledger.layout.shown(heir)
        writer.notices.append(f"the same bytes are still in the wiki, as {shown}; purge that too")


def _erase_originals(writer: PageWriter, ledger: Ledger, traces: Traces) -> None:
    """Only downloads and copies in raw/, which the journal proves that we wrote."""
    reasons = set(map(EARLIER_COPY.format, traces.names))
    removed = ledger.catalog.documents.in_state("removed")
    copies = {d.path for d in removed if d.hash in traces.contents or d.reason in reasons}
    for key in sorted(traces.paths | copies):
        if ledger.catalog.written.has_file(file := key.decode(errors="replace")):
            data = ledger.disk.read(file)
            if data is not None and ledger.catalog.written.holds(file, data):
                writer.file(file, None)


def _rescued(layout: Layout) -> Iterator[str]:
    for folder, _, files in os.walk(layout.path(RESCUED)):
        paths = (os.path.join(folder, file) for file in files)
        for path in (p for p in paths if os.path.isfile(p) and not os.path.islink(p)):
            if (file := os.path.relpath(path, layout.root)).isprintable():
                yield file


def _without(ledger: Ledger, file: str, data: bytes, traces: Traces) -> bytes | None:
    """Return what is to stay of a rescued file. What cannot be read in part goes whole."""
    name = file.removeprefix(f"{RESCUED}/")
    if _is_their_own(name, traces.origins.get(file), data, traces.names):
        return None
    if data.startswith(_OF_DOCUMENTS + _OF_PROSE) or name.startswith("torn-tail-"):
        form = "{}" if data.startswith(_OF_PROSE) else "/{}."
        clues = [*traces.paths, *(form.format(name).encode() for name in traces.names)]
        return None if any(clue in data for clue in clues) else data
    if _STAGED.fullmatch(name):  # nothing tells whose these were
        if not (page := Page(data)).has_block:
            return None
        if None not in page.parts:
            return page.without_block()
    return without_documents(
        data, traces.names, lambda page: ledger.disk.size(page_file(page)) is not None
    )


def _notes_only_in(ledger: Ledger, file: str, data: bytes, traces: Traces) -> bytes | None:
    """Return what stands outside the block of a copy that goes, unless its page has that too."""
    text = data.decode(errors="replace")
    if not file.endswith(".md") or not text.count(_BEGIN) == text.count(_END) == 1:
        return None
    kind = next((k for k in (SUMMARY, CONCEPT) if looks_generated(k.folder, text)), SOURCE)
    if not (found := Page(data, kind.keys)).has_block or not (notes := found.without_block()):
        return None
    origin = traces.origins.get(file)
    return None if origin and notes.strip() in (ledger.disk.read(origin) or b"") else notes


def _is_their_own(copy: str, origin: str | None, data: bytes, names: Set[str]) -> bool:
    """A term may have the same name as a document."""
    if origin and not origin.endswith(".digest"):
        pages = {page_file(kind.page(name)) for kind in (SOURCE, SUMMARY) for name in names}
        return origin in pages or origin.startswith(tuple(image_file(name, "") for name in names))
    found = re.fullmatch(f"{_PREFIX}(.*)", copy)
    endings = {rescued_name(name + end) for name in names for end in (".md", ".digest")}
    is_named = bool(found and endings & {found[1], found[1].removesuffix(".md")})
    return is_named and not is_shared_page(data)
