"""Reading what an address asks for, and making addresses like it."""

import os
from urllib.parse import parse_qsl, quote, urlencode

from flask import request

ROWS = 200
_OF_A_PLACE = ("part", "at", "quote", "core")


def wanted_part() -> int:
    return min(max(1, request.args.get("part", 1, type=int)), 10**9)


def offset(rows: int = ROWS) -> int:
    return (wanted_part() - 1) * rows


def pages_of(total: int, rows: int = ROWS) -> dict[str, int]:
    return {"part": wanted_part(), "parts": -(-total // rows)}


def fields() -> dict[str, str]:
    """Unlike Flask's, they keep the bytes of a path that is not UTF-8."""
    query = request.query_string.decode(errors="surrogateescape")
    return dict(parse_qsl(query, errors="surrogateescape"))


def address(path: str = "", /, **changes: object) -> str:
    """Return this address with other fields, at its first part unless one is given."""
    kept = {name: value for name, value in fields().items() if name not in _OF_A_PLACE}
    chosen = {name: os.fsencode(str(value)) for name, value in (kept | changes).items() if value}
    return f"{path or quote(request.path)}?{urlencode(chosen)}".removesuffix("?")
