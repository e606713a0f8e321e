"""The container of Office 97's files, which holds named streams."""

import io
import struct
from contextlib import suppress
from typing import Any

import olefile

from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.files import gather
from openkbd.text.decoding import NotText, decode

_SECTOR, _FREE, _END, _OF_TABLE = 4096, 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")


class Streams:
    def __init__(self, data: bytes) -> None:
        self._file = olefile.OleFileIO(io.BytesIO(data))

    def get(self, name: str) -> bytes:
        return self._file.openstream(name).read() if self._file.exists(name) else b""

    def properties(self) -> Fields:
        said: Any = self._file.get_metadata()
        texts = {name: getattr(said, name) for name in ("title", "author", "keywords")}
        charset = "utf-8" if said.codepage == -535 else f"cp{said.codepage}"  # 65001, as signed
        with suppress(NotText):
            pairs = [
                (k, decode(v, charset)) for k, v in texts.items() if isinstance(v, bytes) and v
            ]
            return gather([*pairs, ("created", str(said.create_time or ""))])
        return {}


def write(streams: dict[str, bytes]) -> bytes:
    """olefile cannot change the size of a stream. Each is padded here to whole sectors."""
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    chains, directory, contents = [_END], _entry("Root Entry", 5, _FREE, 1, _END, 0), []
    for place, name in enumerate(names, 1):
        sectors = len(streams[name]) // _SECTOR + 1
        following = place + 1 if place < len(names) else _FREE
        directory += _entry(name, 2, following, _FREE, len(chains), sectors * _SECTOR)
        chains += [*range(len(chains) + 1, len(chains) + sectors), _END]
        contents.append(streams[name].ljust(sectors * _SECTOR, b"\0"))
    own = range(len(chains), len(chains) + len(chains) // (_SECTOR // 4 - 1) + 1)
    table = struct.pack(f"<{own.stop}I", *chains, *[_OF_TABLE] * len(own))
    header = _SIGNATURE + struct.pack(
        "<16x5H6x9I", 0x3E, 4, 0xFFFE, 12, 6, 1, len(own), 0, 0, _SECTOR, _END, 0, _END, 0
    )
    header += struct.pack("<109I", *own, *[_FREE] * (109 - len(own)))
    directory += _entry("", 0, _FREE, _FREE, 0, 0) * (_SECTOR // 128 - 1 - len(names))
    table = table.ljust(len(own) * _SECTOR, b"\xff")
    return b"".join([header.ljust(_SECTOR, b"\0"), directory, *contents, table])


def _entry(name: str, kind: int, following: int, child: int, start: int, size: int) -> bytes:
    spelt = f"{name}\0".encode("utf-16-le") * bool(name)
    layout = "<64sHBB3I36xIQ"
    return struct.pack(layout, spelt, len(spelt), kind, 1, _FREE, following, child, start, size)
