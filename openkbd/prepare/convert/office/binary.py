"""Fields of binary records. One that is cut short reads as zero, or as nothing."""

import struct


def number(data: bytes, at: int, size: int = 4, *, signed: bool = False) -> int:
    return int.from_bytes(data[at : at + size], "little", signed=signed)


def numbers(data: bytes, code: str = "I") -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // struct.calcsize(code)}{code}", data)


def pairs(data: bytes) -> list[tuple[int, int]]:
    halves = numbers(data, "H")
    return list(zip(halves[::2], halves[1::2], strict=False))


def utf16(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").partition("\0")[0]


def widened(data: bytes) -> bytes:
    """Return UTF-16 for text that is stored without its high bytes."""
    return data.decode("latin-1").encode("utf-16-le")
