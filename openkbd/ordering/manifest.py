"""Reading an order file, in which a person listed the files, one path a line."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence

from openkbd.errors import UsageError

_LINE_END = re.compile(r"\r*\n|[\r\x85\u2028]")
_COMMENT = re.compile(r"\s#")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def read_manifest(
    text: str, folder: bytes, inputs: Sequence[bytes], others: Sequence[bytes]
) -> list[bytes]:
    """Return the inputs' absolute paths in the listed order, or raise UsageError.

    `others` are files that cannot be added: they may be listed, and need not be.
    """
    files = _Files(folder, [*inputs, *others])
    listed: dict[bytes, int] = {}
    faults = []
    for number, line in enumerate(_LINE_END.split(text.replace("\ufeff", "")), 1):
        path = files.find(line)
        if path in listed and not _is_comment(line):
            faults.append(f"line {number}: {_show(_bare(line))} repeats line {listed[path]}")
        elif path is not None:
            listed.setdefault(path, number)
        elif not _is_comment(line):
            faults.append(f"line {number}: {_show(_bare(line))} {files.why_not(_bare(line))}")
    faults += (f"not listed: {_show(files.name(path))}" for path in inputs if path not in listed)
    if faults:
        raise UsageError(
            "the order file must list each document of the folder once; correct these:",
            details=faults,
        )
    wanted = set(inputs)
    return [path for path in listed if path in wanted]


class _Files:
    """Finds the file that a line means. An exact name always wins over a looser reading."""

    def __init__(self, folder: bytes, paths: Sequence[bytes]) -> None:
        self._folder = os.fsdecode(folder)
        self._prefix = os.path.join(folder, b"")
        self._exact = {os.fsdecode(path.removeprefix(self._prefix)): path for path in paths}
        self._composed = {_compose(self.name(path)): path for path in reversed(paths)}
        self._caseless = {name.casefold(): name for name in self._composed}

    def name(self, path: bytes) -> str:
        relative = path.removeprefix(self._prefix)
        try:
            return relative.decode()
        except UnicodeDecodeError:  # named on an older system, in its own encoding
            return relative.decode("cp1252", errors="replace")

    def find(self, line: str) -> bytes | None:
        for reading in _readings(line):
            for name in map(self._relative, (reading, reading.replace("\\", "/"))):
                if path := self._exact.get(name) or self._composed.get(_compose(name)):
                    return path
        return None

    def why_not(self, written: str) -> str:
        name = _compose(self._relative(written.replace("\\", "/")))
        if name.partition("/")[0] == os.pardir or _DRIVE.match(written):
            return "is outside the folder"
        if similar := self._caseless.get(name.casefold()):
            return f"is unknown; the file is spelt {_show(similar)}"
        if name == os.curdir or written.endswith(("/", "\\")):
            return "is a folder; list its files"
        return "is not a document in the folder"

    def _relative(self, written: str) -> str:
        name = os.path.normpath(written)
        if name.startswith(("/", os.pardir)):
            return os.path.relpath(os.path.join(self._folder, name), self._folder)
        return name


def _readings(line: str) -> Iterator[str]:
    """Yield what a line may mean, longest first: a `#` is part of a name if such a file exists."""
    yield line
    for end in (len(line), *reversed([mark.start() for mark in _COMMENT.finditer(line)])):
        yield line[:end].strip()
        yield _unquote(line[:end].strip())


def _bare(line: str) -> str:
    return _unquote(_COMMENT.split(line.strip(), maxsplit=1)[0].strip())


def _is_comment(line: str) -> bool:
    return line.strip()[:1] in ("", "#")


def _unquote(name: str) -> str:
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'" else name


def _compose(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _show(name: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)
