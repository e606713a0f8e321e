"""Telling near-copies by a sketch of their text: the least hashes of its runs of four words."""

import heapq
import re
import struct
import zlib
from collections.abc import Iterable

FEWEST_WORDS = 50  # two shorter texts are alike too easily
RESEMBLANCE = 0.75  # the share of their runs that near-copies have in common
_SIZE, _RUN = 64, 4
_BANDS, _BAND = 6, 3
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")  # Chinese and Japanese have no spaces
_ASCII_WORDS = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()


def sketch(pieces: Iterable[str]) -> bytes:
    """Return it empty for a text that is too short."""
    least: list[int] = []
    for piece in pieces:
        if piece.isascii():  # the same words, several times as fast
            words = piece.encode().translate(_ASCII_WORDS).split()
        else:
            words = " ".join(_WORD.findall(piece.lower())).encode().split()
        runs = zip(*(words[start:] for start in range(_RUN)), strict=False)
        least = heapq.nsmallest(_SIZE, {*least, *map(zlib.crc32, map(b" ".join, runs))})
    return struct.pack(f"<{len(least)}I", *least) if len(least) > FEWEST_WORDS - _RUN else b""


def are_near(one: bytes, other: bytes) -> bool:
    ours, theirs = set(_hashes(one)), set(_hashes(other))
    sample = heapq.nsmallest(_SIZE, ours | theirs)
    return len(ours.intersection(theirs, sample)) >= RESEMBLANCE * len(sample)


def bands(sketched: bytes) -> set[int]:
    """Return keys of which near-copies nearly always share one, and other texts seldom do."""
    groups: list[list[int]] = [[] for _ in range(_BANDS)]
    for value in _hashes(sketched):
        groups[value % _BANDS].append(value)
    return {sum(group[:_BAND]) for group in groups if group}


def _hashes(sketched: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(sketched) // 4}I", sketched)
