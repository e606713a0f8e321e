"""Logs and the status line, on stderr."""

import contextlib
import logging
import os
import shutil
import sys

from openkbd.cli.output import OutputFailed, printable, say, write

_CLEAR_LINE = "\r\x1b[K"
_SYSLOG_PRIORITY = {logging.INFO: "<6>", logging.WARNING: "<4>", logging.ERROR: "<3>"}


class Messages(logging.Handler):
    """Logs, one line each on stderr, without times: journald and terminals need none."""

    def __init__(self) -> None:
        super().__init__()
        stream = os.fstat(sys.stderr.fileno())
        self._is_journald = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
        self.is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._status = ""
        logging.getLogger("openkbd").setLevel(logging.INFO)
        logging.getLogger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        if self._is_journald:
            prefix = _SYSLOG_PRIORITY.get(record.levelno, "")
        status = self._status
        self.set_status("")
        say(prefix + record.getMessage())
        self.set_status(status)

    def set_status(self, text: str) -> None:
        """Keep one line at the foot of the terminal."""
        if self.is_terminal and (text or self._status):
            self._status = text
            shown = printable(text)[: shutil.get_terminal_size()[0] - 1]
            with contextlib.suppress(OutputFailed):
                write(sys.stderr, _CLEAR_LINE + shown)
