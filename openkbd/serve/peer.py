"""Which user of this machine is at the other end of a connection. Only Linux tells."""

import os
import socket
import sys

_CONNECTIONS = "/proc/net/tcp"
_TRIES = 3  # a row can be missed while other connections come and go


def can_tell_users() -> bool:
    return os.access(_CONNECTIONS, os.R_OK)


def user_at(client: tuple[str, int], server: tuple[str, int]) -> int | None:
    ends = f": {_as_listed(*client)} {_as_listed(*server)} "
    for _ in range(_TRIES if can_tell_users() else 0):
        with open(_CONNECTIONS) as rows:
            for fields in (row.split() for row in rows if ends in row):
                if fields[9] != "0":  # a closed socket has no inode, and is listed as root's
                    return int(fields[7])
    return None


def _as_listed(host: str, port: int) -> str:
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"
