"""The catalog's record of every content that the journal says we wrote, by file.

It is the only proof that something in `wiki/` is ours. Old versions count too, so a stale page
that an editor puts back is known for what it is.
"""

import itertools
import sqlite3
from collections.abc import Iterator

from journal import Commit, Intent
from journal.placement import fingerprint
from journal.records import Ending
from openkbd.kb.records import Confirmed, Wrote

_INSERT = "INSERT OR IGNORE INTO written VALUES (?, ?)"
_REPLACE = "REPLACE INTO last_written VALUES (?, ?)"


class Written:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._pages: list[tuple[str, bytes | None]] = []  # of the Intent that is open

    def apply(self, record: Intent | Ending | Wrote | Confirmed) -> None:
        """An aborted transaction counts as well: its files may have been seen, and saved again."""
        match record:
            case Wrote(files):
                self._db.executemany(_INSERT, files)
            case Confirmed(file, content):
                self._db.execute(_REPLACE, (file, content))
            case Intent(changes):
                self._db.executemany(_INSERT, ((c.path, c.new) for c in changes if c.new))
                self._pages = [(c.path, c.new) for c in changes if c.shared]
            case Ending():
                pages, self._pages = self._pages, []
                if isinstance(record, Commit):
                    self._db.executemany(_REPLACE, pages)

    def holds(self, file: str, content: bytes) -> bool:
        query = "SELECT 1 FROM written WHERE file = ? AND content = ?"
        return self._db.execute(query, (file, fingerprint(content))).fetchone() is not None

    def is_latest(self, file: str, content: bytes | None) -> bool:
        """Say whether a page is as the last transaction that looked at it left it."""
        query = "SELECT content FROM last_written WHERE file = ?"
        return (self._db.execute(query, (file,)).fetchone() or (None,)) == (fingerprint(content),)

    def has_file(self, file: str) -> bool:
        query = "SELECT 1 FROM written WHERE file = ?"
        return self._db.execute(query, (file,)).fetchone() is not None

    def by_file(self) -> Iterator[tuple[str, list[bytes], bytes | None]]:
        """Yield each file, its proofs, and how the last transaction that looked at it left it."""
        rows = self._db.execute(
            """SELECT file, written.content, last_written.content
               FROM written LEFT JOIN last_written USING (file) ORDER BY file"""
        )
        for (file, last), group in itertools.groupby(rows, lambda row: row[::2]):
            yield file, [proof for _, proof, _ in group], last

    def as_record(self) -> Wrote:
        return Wrote(self._db.execute("SELECT file, content FROM written").fetchall())
