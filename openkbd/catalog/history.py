"""What has happened to each document, whatever paths and names it has had.

A *story* is one document's steps. A step joins the story of the name that its document held, or
else of the path, so a rename goes on with a story and a new file at an old path starts one.
"""

import sqlite3

from openkbd.catalog.documents import Document
from openkbd.kb.records import Outcome, Standing, Step

RELEASED = "released"  # in place of a verdict: its owner died while it was claimed
COMPACTED = "compacted"  # likewise: what came before has been dropped
_COLUMNS = "story, run, path, name, verdict, state, reason, moved_from"


class History:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def story_at(self, path: bytes) -> int | None:
        """Return that of the last document with this path."""
        return self._latest("path", path)

    def story_named(self, name: str) -> int | None:
        return self._latest("name", name)

    def steps(self, story: int, limit: int) -> list[Step]:
        """The latest comes first."""
        return self._where("story = ?", story, limit)

    def recent(self, limit: int) -> list[Step]:
        """Return the last few, of all documents."""
        return self._where(f"verdict NOT IN (?, '{COMPACTED}')", RELEASED, limit)

    def of_document_at(self, path: bytes) -> list[Step]:
        """Return the steps of the last document there."""
        return self.steps(self.story_at(path) or 0, -1)

    def all(self) -> list[Step]:
        """The oldest comes first."""
        return self._where("?", True, -1)[::-1]

    def restore(self, steps: list[Step]) -> None:
        for step in steps:
            self._insert(*step)

    def note_standing(self, document: Standing) -> None:
        if document.settled not in (None, "unpacked") and not self.story_at(document.path):
            row = (document.run, document.path, document.name, COMPACTED, document.settled)
            self._insert(None, *row, None, None)

    def note(self, outcome: Outcome, before: Document | None) -> None:
        """`before` was at its path, or at the path that it moved from."""
        is_same = before and (before.settled, before.name) == (outcome.state, outcome.name)
        is_news = outcome.outcome != "skipped" or outcome.moved_from or not is_same
        if (
            is_news
            and outcome.state != "unpacked"
            and (outcome.state or (before and before.settled))
        ):
            name = outcome.name or (before.name if before else None)
            reason = outcome.reason or "; ".join(outcome.warnings) or None
            row = (outcome.path, name, outcome.outcome, outcome.state, reason, outcome.moved_from)
            self._insert(self._story_of(outcome, before), outcome.run, *row)

    def note_release(self, document: Document | None) -> None:
        if document and document.settled:
            row = (document.run, document.path, document.name, RELEASED, "queued", None, None)
            self._insert(self.story_at(document.path), *row)

    def _story_of(self, outcome: Outcome, before: Document | None) -> int | None:
        if outcome.outcome == "moved" and outcome.name:  # files may have traded places
            return self.story_named(outcome.name)
        if before is None or before.settled is None:
            return None
        if before.settled == "removed" and outcome.hash not in (before.hash, None):
            return None
        return self.story_named(before.name) if before.name else self.story_at(before.path)

    def _insert(self, *row: object) -> None:
        self._db.execute(
            f"""INSERT INTO history ({_COLUMNS}) VALUES (
                coalesce(?, (SELECT max(story) + 1 FROM history), 1), ?, ?, ?, ?, ?, ?, ?)""",
            row,
        )

    def _latest(self, column: str, value: object) -> int | None:
        return next((step.story for step in self._where(f"{column} = ?", value, 1)), None)

    def _where(self, where: str, value: object, limit: int) -> list[Step]:
        query = f"SELECT {_COLUMNS} FROM history WHERE {where} ORDER BY rowid DESC LIMIT ?"
        return list(map(Step._make, self._db.execute(query, (value, limit))))
