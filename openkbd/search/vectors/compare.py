"""Comparing a question with the stored vectors."""

import contextlib
import functools
import sqlite3

from openkbd.kb.layout import Layout
from openkbd.search.answers.documents import Documents
from openkbd.search.answers.meaning import Likeness
from openkbd.search.ranking import page_of
from openkbd.search.vectors import store
from openkbd.search.vectors.encoder import Encoder


class NotReady(Exception):
    """The message says why the vectors cannot be used yet."""


def likeness(layout: Layout, model: str, documents: Documents, question: str) -> Likeness:
    wanted = documents.checksums()
    if documents.among is not None:
        wanted = {n: checksum for n, checksum in wanted.items() if page_of(n) in documents.among}
    lacking = len(wanted)
    with contextlib.suppress(sqlite3.Error), store.reading(layout) as vectors:
        progress = vectors.progress()
        if progress.model == model and progress.error:
            raise NotReady(progress.error)
        if progress.model == model and progress.total:
            encoder = _encoder(str(layout.root), model)
            if not vectors.is_of(encoder.sample):  # a server may have kept the model before
                _encoder.cache_clear()
                encoder = _encoder(str(layout.root), model)
            stored = vectors.checksums(encoder.size) if vectors.is_of(encoder.sample) else set()
            if not (lacking := sum(checksum not in stored for checksum in wanted.values())):
                return vectors.cosines(wanted, encoder.encode(question))
    if not lacking:
        return {}
    raise NotReady(
        f"the vectors of {lacking:,} of {len(wanted):,} texts are not done; "
        "the daemon or `openkbd resume` computes them"
    )


@functools.lru_cache(1)
def _encoder(root: str, model: str) -> Encoder:
    return Encoder(Layout(root), model, may_download=False)
