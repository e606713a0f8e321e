"""Running the process that computes the passages' vectors. Nothing here may delay a commit."""

import contextlib
import logging
import os
import subprocess
import sys
import time

from openkbd.commit.ledger import Ledger
from openkbd.errors import UsageError
from openkbd.kb.settings import load_settings
from openkbd.search import vectors
from openkbd.search.vectors import store

REPORT_SECONDS = 5.0

log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._process: subprocess.Popen[bytes] | None = None
        self._started_for: object = None
        self._model: str | None = None
        self._is_due = False
        self._next_report = 0.0
        self._last_error: str | None = None

    def follow(self) -> None:
        """Have it take up what has changed since it last started, the setting included."""
        with contextlib.suppress(UsageError):  # which other work reports
            model = load_settings(self._ledger.layout).embeddings
            if model != self._model:
                self.close()
            state = (model, self._ledger.files_changed, self._ledger.catalog.runs.next_number())
            self._is_due |= state != self._started_for
            self._model, self._started_for = model, state
        self.is_working()

    def is_working(self) -> bool:
        """Also report on it, and start it if it is due."""
        if self._process and (code := self._process.poll()) is not None:
            self._process = None
            self._report_end(code)
        if self._is_due and not self._process:
            self._start()
        if self._process and time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + REPORT_SECONDS
            _, done, total, _ = store.read_progress(self._ledger.layout)
            if done < total:
                log.info("computing vectors: %s of %s texts", f"{done:,}", f"{total:,}")
        return self._process is not None

    def close(self) -> None:
        if process := self._process:
            with process:
                process.kill()
        self._process = None

    def _start(self) -> None:
        layout, self._is_due = self._ledger.layout, False
        self._next_report = time.monotonic() + REPORT_SECONDS
        program = [sys.executable, "-P", "-m", vectors.__name__]
        with contextlib.suppress(OSError):
            if self._model is None:
                store.delete(layout)
                return
            self._process = subprocess.Popen(
                [*program, layout.root, str(os.getpid()), self._model],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,  # out of Ctrl-C's reach
            )

    def _report_end(self, code: int) -> None:
        error = store.read_progress(self._ledger.layout).error
        if code:
            error = "computing the vectors ended early; check the free space, then `openkbd resume`"
        if error and error != self._last_error:
            log.warning("%s", error)
        self._last_error = error
