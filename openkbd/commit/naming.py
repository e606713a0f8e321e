"""The names that a new document and its copy get."""

import contextlib
import hashlib
import itertools
import os

from journal import Disk
from openkbd.commit.ledger import Ledger
from openkbd.kb.layout import DOCUMENT_KINDS, RAW
from openkbd.kb.names import name_candidates
from openkbd.kb.stored import Published
from openkbd.openkb.documents import OpenkbDocument


def choose_name(ledger: Ledger, path: bytes, content: bytes, adopted: OpenkbDocument | None) -> str:
    """What people wrote or corrected under a name stays with its document."""
    documents = ledger.catalog.documents
    if adopted is not None and documents.named(adopted.name) is None:
        return adopted.name
    own = documents.former_names_of(path, content)

    def has_notes(name: str) -> bool:
        if ledger.catalog.corrections.concern(name):
            return True
        with contextlib.suppress(OSError):
            pages = (ledger.ownership.read(kind.page(name)) for kind in DOCUMENT_KINDS)
            return any(page.without_block() for page in pages)
        return False

    def is_free(name: str) -> bool:
        if ledger.registry.has_name(name) or documents.named(name):
            return False
        former = documents.former_name(name)
        return former is None or former in own or not has_notes(former)

    return next(filter(is_free, itertools.chain(filter(has_notes, own), name_candidates(path))))


def place_for_copy(disk: Disk, new: Published, earlier: Published | None) -> bytes:
    """Return its key in raw/. A copy never replaces a file that is not its own."""
    extension = os.path.splitext(new.path)[1].decode().lower()
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    candidates = (f"{RAW}/{new.name}{suffix}{extension}" for suffix in suffixes)

    def is_free(file: str) -> bool:
        try:
            content = None if (data := disk.read(file)) is None else hashlib.sha256(data).digest()
        except OSError:
            return False
        is_ours = earlier is not None and (earlier.copy, earlier.hash) == (file.encode(), content)
        return is_ours or content in (None, new.hash)

    return next(filter(is_free, candidates)).encode()
