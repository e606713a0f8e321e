"""Bringing OpenKB's registry in line with the published documents."""

from collections.abc import Callable, Collection
from functools import partial

from openkbd.catalog.documents import PublishedEntry
from openkbd.commit.ledger import Ledger
from openkbd.commit.writer import PageWriter
from openkbd.kb.layout import OPENKB_REGISTRY
from openkbd.openkb.registry import encoding_registry, reading_registry, updated_registry
from openkbd.steps import Steps


def draft_registry(
    ledger: Ledger, published: list[PublishedEntry], taken: Collection[str] = ()
) -> Steps[Callable[[PageWriter], None]]:
    """Return what writes it. If OpenKB writes first, the transaction leaves it to be done again."""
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
