"""Printing. File names and titles are anyone's text, so none reaches a terminal unescaped."""

import contextlib
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from openkbd.cli.spool import Spool
from openkbd.errors import OpenkbdError, describe

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


_LAST_WAIT_SECONDS = 0.5  # for a reader, once a signal has come
_spools: dict[int, Spool] = {}


class OutputFailed(OpenkbdError):
    pass


def open_closed_streams() -> None:
    """Or the next file to be opened would become one of them."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            os.set_inheritable(descriptor := os.open(os.devnull, os.O_RDWR), True)
            setattr(sys, name, os.fdopen(descriptor, mode))


@contextlib.contextmanager
def spooled(is_stopped: Callable[[], bool], limit: int | None = None) -> Iterator[None]:
    """Keep a reader that does not read from holding up the owner, and those who wait for it."""
    by_file: dict[tuple[int, int], Spool] = {}  # both may lead to one pipe
    for descriptor in (sys.stdout.fileno(), sys.stderr.fileno()):
        if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            file = (status.st_dev, status.st_ino)
            _spools[descriptor] = by_file.setdefault(file, Spool(descriptor, limit))
    try:
        yield
    finally:
        if dropped := sum(spool.dropped for spool in by_file.values()):
            say(f"warning: {dropped:,} lines went unread, and were dropped; see `openkbd log`")
        for spool in by_file.values():
            while not spool.wait(_LAST_WAIT_SECONDS) and not is_stopped():
                continue
        if not is_stopped():
            _spools.clear()


def printable(text: str) -> str:
    return _UNSAFE.sub(_escape, text)


def show(*lines: str) -> None:
    """Print results."""
    write(sys.stdout, "".join(printable(line) + "\n" for line in lines))


def show_json(*values: object) -> None:
    """Print a line for each value. It is ASCII, and exact for names that are not UTF-8."""
    from openkbd.commands.results import as_json

    write(sys.stdout, "".join(json.dumps(as_json(value)) + "\n" for value in values))


def say(*lines: str) -> None:
    """Print progress, warnings and errors."""
    with contextlib.suppress(OutputFailed):
        write(sys.stderr, "".join(printable(line) + "\n" for line in lines))


def write(stream: TextIO, text: str) -> None:
    """Nothing is buffered, so what could not be written does not fail again at exit."""
    rest = memoryview(data := text.encode(stream.encoding, "backslashreplace"))
    try:
        if spool := _spools.get(stream.fileno()):
            spool.write(data)
        while rest and not spool:
            rest = rest[os.write(stream.fileno(), rest) :]
    except BrokenPipeError:  # as under `| head`: the work goes on, unseen
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as error:
        raise OutputFailed(
            f"cannot write the output: {describe(error)}; send it somewhere else"
        ) from None


def table(rows: Iterable[tuple[str, ...]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(48, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def short_path(path: str, here: str) -> str:
    return path.removeprefix(os.path.join(here, "")) if here != "/" else path


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    is_raw_byte = 0xDC80 <= code <= 0xDCFF
    return f"\\x{code & 0xFF:02x}" if code < 0x100 or is_raw_byte else f"\\u{code:04x}"
