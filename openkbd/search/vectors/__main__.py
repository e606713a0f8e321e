"""The owner's embedder. It gives each passage a vector, unless the owner dies first."""

import functools
import hashlib
import os
import sqlite3
import sys
import time
from collections.abc import Callable

from openkbd.errors import OpenkbdError
from openkbd.kb.layout import Layout
from openkbd.search.answers.documents import Documents
from openkbd.search.index.access import consult
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.struck import with_struck
from openkbd.search.vectors import store
from openkbd.search.vectors.encoder import Encoder
from openkbd.search.vectors.store import KEY_SIZE, Progress, Store

COMMIT_SECONDS = 1.0
_TEXTS_AT_ONCE = 50


def main(root: str, owner: str, model: str) -> None:
    os.nice(10)
    layout = Layout(root)

    def attempt() -> None:
        with store.writing(layout, model) as vectors:
            try:
                encoder = Encoder(layout, model, may_download=True)
                vectors.keep_only(encoder.sample)
                _embed(layout, vectors, encoder, lambda: os.getppid() == int(owner))
            except OpenkbdError as error:
                vectors.commit(vectors.progress()._replace(error=str(error)))

    try:
        attempt()
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # a full disk, as against damage
            raise
        store.delete(layout)
        attempt()


def _embed(layout: Layout, vectors: Store, encoder: Encoder, go_on: Callable[[], bool]) -> None:
    wanted = consult(layout, lambda db: Documents(Vocabulary(db)).checksums())
    stored, model = vectors.checksums(encoder.size), vectors.progress().model
    due = [number for number, checksum in wanted.items() if checksum not in stored]
    done, next_commit = len(wanted) - len(due), 0.0
    for at in range(0, len(due), _TEXTS_AT_ONCE):
        read = functools.partial(_read, due[at : at + _TEXTS_AT_ONCE])
        for checksum, page, passages in consult(layout, read):
            known = vectors.known(page, encoder.size)
            keys = [hashlib.sha256(text.encode()).digest()[:KEY_SIZE] for text in passages]
            for key, text in zip(keys, passages, strict=True):
                if time.monotonic() >= next_commit:
                    vectors.commit(Progress(model, done, len(wanted)))
                    next_commit = time.monotonic() + COMMIT_SECONDS
                if not go_on():
                    return
                known[key] = known.get(key) or encoder.encode(text)
            vectors.put(checksum, page, keys, map(known.__getitem__, keys))
            done += 1
    vectors.drop(stored.difference(wanted.values()))
    vectors.commit(Progress(model, len(wanted), len(wanted)))


def _read(numbers: list[int], db: sqlite3.Connection) -> list[tuple[bytes, str, list[str]]]:
    """A passage is embedded under its title and heading, which say what it is about."""
    documents, found = Documents(Vocabulary(db)), []
    for text in filter(None, map(documents.text, numbers)):
        query = "SELECT checksum FROM texts WHERE id = ?"
        for (checksum,) in db.execute(query, (text.number,)).fetchall():
            passages = documents.read(text).passages
            parts = ((text.title, p.heading, with_struck(p.text)) for p in passages)
            found.append((checksum, text.page, ["\n".join(filter(None, each)) for each in parts]))
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
