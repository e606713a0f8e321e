"""Keeping the pages true to `corrections.toml`, whether a command or a person writes it."""

import contextlib
import logging
import time

from openkbd.catalog.advice import unmatched
from openkbd.catalog.term_index import TermIndex
from openkbd.commit.committer import REWRITE_ATTEMPTS, Committer
from openkbd.commit.ledger import Ledger
from openkbd.errors import Blocked, UsageError
from openkbd.kb.corrections import differences, load_corrections, parse, read_file
from openkbd.kb.layout import CORRECTIONS
from openkbd.kb.records import Corrected, Run, Stamp, stamp_of

SETTLE_SECONDS = 0.4  # an editor may empty the file, or move it away, as it saves
RETRY_SECONDS = 10.0
_NEVER = float("inf")

log = logging.getLogger(__name__)


class Corrector:
    def __init__(self, ledger: Ledger, committer: Committer) -> None:
        self._layout = ledger.layout
        self._catalog = ledger.catalog
        self._committer = committer
        self._stamp: Stamp | None = None
        self._due = _NEVER
        self._fault = ""  # that has been told

    def poll(self) -> bool:
        """Follow an edit, once the file has rested. Say whether that changed anything."""
        stamp = None
        with contextlib.suppress(OSError):
            stamp = stamp_of(self._layout.path(CORRECTIONS).stat())
        if stamp != self._stamp:
            self._stamp, self._due = stamp, time.monotonic() + SETTLE_SECONDS
        elif time.monotonic() >= self._due and self.follow():
            self._committer.notify(unmatched(self._catalog))
            return True
        return False

    def reload(self) -> None:
        """Follow the file now, and say again whatever is wrong with it."""
        self._fault = ""
        self.follow()
        self._committer.notify(unmatched(self._catalog))

    def follow(self) -> bool:
        """Apply the file as it is now, and say whether that changed anything."""
        self._due, told, self._fault = _NEVER, self._fault, ""
        try:
            entries = load_corrections(self._layout)
            if changes := differences(self._catalog.corrections.entries(), entries):
                self._committer.correct(changes)
                log.info("the wiki now follows %s as it was edited", CORRECTIONS)
            return bool(changes)
        except (UsageError, Blocked) as error:
            self._fault = f"the corrections stay as they were, since {error}"
            self._committer.notify({self._fault} - {told})
            if isinstance(error, Blocked):
                self._due = time.monotonic() + RETRY_SECONDS
            return False

    def write(self, entry: Corrected, run: Run) -> None:
        """Add an entry. The file, the pages and the run's record change in one transaction."""
        from openkbd.kb.correcting import with_entry  # its library loads slowly

        for _ in range(REWRITE_ATTEMPTS):
            parse(old := read_file(self._layout), self._layout)
            new = with_entry(old, entry, TermIndex(self._catalog).identity)
            changes = differences(self._catalog.corrections.entries(), parse(new, self._layout))
            if changes or new != old:
                is_new = run.run == self._catalog.runs.next_number()
                self._committer.correct(changes, (old, new), [run] * is_new)
            if read_file(self._layout) == new:  # or else a person has saved it meanwhile
                return
        raise Blocked(f"another program keeps changing {CORRECTIONS}; try again")
