"""The name that a new document gets. What people wrote under a name stays with its document."""

import contextlib
import itertools

from openkbd.commit.ledger import Ledger
from openkbd.commit.ownership import Ownership
from openkbd.kb.layout import DOCUMENT_KINDS
from openkbd.kb.names import name_candidates
from openkbd.openkb.documents import OpenkbDocument


class Names:
    def __init__(self, ledger: Ledger) -> None:
        self._catalog = ledger.catalog
        self._registry = ledger.registry
        self._ownership = Ownership(ledger.store.disk, ledger.catalog)

    def choose(self, path: bytes, content: bytes, adopted: OpenkbDocument | None) -> str:
        if adopted is not None and self._catalog.documents.named(adopted.name) is None:
            return adopted.name
        own = self._catalog.documents.former_names_of(path, content)
        candidates = itertools.chain(filter(self._has_notes, own), name_candidates(path))
        return next(name for name in candidates if self._is_free(name, own))

    def _is_free(self, name: str, own: list[str]) -> bool:
        if self._registry.has_name(name) or self._catalog.documents.named(name):
            return False
        former = self._catalog.documents.former_name(name)
        return former is None or former in own or not self._has_notes(former)

    def _has_notes(self, name: str) -> bool:
        with contextlib.suppress(OSError):
            pages = (self._ownership.read(kind.page(name)) for kind in DOCUMENT_KINDS)
            return any(page.without_block() for page in pages)
        return False
