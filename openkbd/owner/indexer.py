"""Running the process that keeps the search index close behind the commits.

It is only a head start: a search indexes whatever is left, so nothing here may fail or delay
a commit. It is a process, since a thread would take the interpreter's lock from the committer.
"""

import contextlib
import os
import subprocess
import sys

from openkbd.commit.ledger import Ledger
from openkbd.kb.layout import SEARCH_INDEX
from openkbd.search import index
from openkbd.stop import Stop

BACKLOG = 500  # changed files; a search indexes fewer without a delay that anyone would notice
_POLL_SECONDS = 0.01


class Indexer:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._handed_over = 0  # of the ledger's changed files
        self._following: subprocess.Popen[bytes] | None = None
        self._finishing: list[subprocess.Popen[bytes]] = []

    @property
    def is_following(self) -> bool:
        return self._following is not None

    def keep_pace(self) -> None:
        self._drop_finished()
        if self._ledger.files_changed - self._handed_over >= BACKLOG:
            self.start()

    def note_edit(self) -> None:
        """A person has changed a page, which the journal does not tell the index."""
        self._handed_over = min(self._handed_over, self._ledger.files_changed - 1)

    def finish(self) -> None:
        """Have it index all that is committed, and exit."""
        is_behind = self._ledger.files_changed > self._handed_over
        if is_behind and self._ledger.layout.path(SEARCH_INDEX).exists():
            self.start()
        if (process := self._following) and process.stdin:
            process.stdin.close()
            self._finishing.append(process)
            self._following, self._handed_over = None, self._ledger.files_changed

    def wait(self, stop: Stop) -> None:
        """Wait while it works. It gives up by itself behind a search that is suspended."""
        self._drop_finished()
        while not stop.requested and self._finishing:
            stop.beat()
            stop.wait(_POLL_SECONDS)
            self._drop_finished()

    def close(self) -> None:
        for process in filter(None, (self._following, *self._finishing)):
            with process:
                process.kill()
        self._following, self._finishing = None, []

    def _drop_finished(self) -> None:
        """One that is suspended is ended, which frees the index for the next search."""
        for process in filter(_is_suspended, self._finishing):
            process.kill()
        self._finishing = [process for process in self._finishing if process.poll() is None]

    def start(self) -> None:
        self._handed_over = self._ledger.files_changed
        program = [sys.executable, "-P", "-m", index.__name__]
        with contextlib.suppress(OSError):
            self._following = self._following or subprocess.Popen(
                [*program, self._ledger.layout.root, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,  # out of Ctrl-C's reach
            )


def _is_suspended(process: subprocess.Popen[bytes]) -> bool:
    """If it has exited instead, this reaps it, and `poll` then reports that it is gone."""
    try:
        pid, status = os.waitpid(process.pid, os.WNOHANG | os.WUNTRACED)
    except ChildProcessError:
        return False
    return bool(pid) and os.WIFSTOPPED(status)
