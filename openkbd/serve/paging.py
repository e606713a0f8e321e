"""Showing a long list, or a long page, a part at a time."""

from typing import NamedTuple

from flask import request

ROWS = 200


class Paging(NamedTuple):
    number: int  # from 1
    total: int


def wanted_part() -> int:
    return min(max(1, request.args.get("part", 1, type=int)), 10**9)


def offset() -> int:
    return (wanted_part() - 1) * ROWS


def of_rows(total: int) -> Paging:
    return Paging(wanted_part(), -(-total // ROWS))
