"""Replacing the journal by a snapshot."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence, Set

from journal import Record
from journal.placement import fingerprint
from openkbd.catalog.compaction import state_of
from openkbd.commit.ledger import Ledger
from openkbd.kb import records
from openkbd.kb.layout import CACHE, RESCUED, Layout, page_of
from openkbd.protocol.requests import waiting_requests
from openkbd.stop import Stop

CACHE_DAYS = 30
_OF_DOCUMENTS = records.Queued | records.Claimed | records.Released | records.Outcome


def compact(ledger: Ledger, stop: Stop) -> None:
    """Let all history go."""
    ledger.flush()
    waiting = map(ledger.catalog.runs.of_request, waiting_requests(ledger.layout))
    runs = {run.run for run in waiting if run}  # so that none is served twice
    state = [*state_of(ledger.catalog, runs), *_proofs(ledger, stop), *ledger.catalog.purges()]
    ledger.compact([], state)
    _drop_old_replies(ledger.layout)


def compact_without(ledger: Ledger, stop: Stop, paths: Set[bytes], then: Sequence[Record]) -> None:
    """Let the history of these paths go, and all that names a page, but keep that of the others."""
    ledger.flush()
    recalled = [
        record
        for _, record in ledger.store.reader().entries(with_recalled=True)
        if isinstance(record, _OF_DOCUMENTS) and record.path not in paths
    ]
    steps = records.Steps([step for step in ledger.catalog.history.all() if step.path not in paths])
    state = [steps, *state_of(ledger.catalog, None), *_proofs(ledger, stop), *then]
    ledger.compact(recalled, state)


def _proofs(ledger: Ledger, stop: Stop) -> Iterator[Record]:
    """Keep the proof of what each file holds now. A file that is in doubt keeps all of them."""
    kept: list[tuple[str, bytes]] = []
    for file, proofs, last in ledger.catalog.written.by_file():
        stop.check()
        current: Set[bytes] = set(proofs)
        with contextlib.suppress(OSError):
            if file.startswith(f"{RESCUED}/") or not (last or ledger.disk.size(file) is not None):
                continue
            current = (len(proofs) > 1 and _proofs_in_use(ledger, file, current)) or current
        kept += ((file, proof) for proof in proofs if proof in current or proof == last)
        if last:
            yield records.Confirmed(file, last)
    yield records.Wrote(kept)


def _proofs_in_use(ledger: Ledger, file: str, proofs: Set[bytes]) -> Set[bytes]:
    if (page := page_of(file)) is None:
        return proofs & {fingerprint(ledger.disk.read(file))}
    found = ledger.ownership.read(page)
    if not ledger.ownership.owns_block(page, found):
        return set()
    return proofs & set(map(fingerprint, (found.data, *found.parts)))


def _drop_old_replies(layout: Layout) -> None:
    """Digests and overviews hold all that is in use."""
    for file in layout.path(CACHE).glob("*/*"):
        with contextlib.suppress(OSError):
            if file.stat().st_mtime < time.time() - CACHE_DAYS * 24 * 3600:
                os.unlink(file)
