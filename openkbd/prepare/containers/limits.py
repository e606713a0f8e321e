"""How much a container may hold."""

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_EXPANDED_BYTES, MB

MAX_FILES = 100_000  # entries of a zip, or attachments
MAX_MESSAGES = 500_000
MAX_DEPTH = 8  # containers around one member
EXPANSION = 100  # times its size that a container may unpack to, past MAX_EXPANDED_BYTES
# Nesting multiplies expansion, so an inner container is held to its share of the outermost file.
NESTED_EXPANSION = 2000
BYTES_PER_MEMBER = 4096  # what even an empty one counts for


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ConversionError(f"it holds over the limit of {limit:,} {what}; split it")


def check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        limit = f"the limit of {MAX_DEPTH} deep"
        raise ConversionError(f"it nests containers over {limit}; unpack the outer ones")


def room_for(weight: int, *, is_nested: bool) -> int:
    """Return the bytes that a container may unpack to, given its share of the outermost file."""
    room = max(MAX_EXPANDED_BYTES, EXPANSION * weight)
    return min(room, NESTED_EXPANSION * weight) if is_nested else room


def check_expansion(size: int, count: int, room: int) -> None:
    if size + count * BYTES_PER_MEMBER > room:
        limit = f"{room // MB:,} MB" if room >= MB else f"{room:,} bytes"
        cause = f"it unpacks to over the limit for its size, {limit}"
        raise ConversionError(f"{cause}; if you trust it, unpack it into a folder")
