"""What Linux's /proc says of a process."""

import os
from typing import NamedTuple


class Stat(NamedTuple):
    is_alive: bool
    parent: int
    own_cpu: float  # seconds, of all its threads
    children_cpu: float  # of those that have ended
    resident_mib: float


def stat(pid):
    with open(f"/proc/{pid}/stat", "rb") as file:
        state, *fields = file.read().rpartition(b")")[2].split()
    user, system, *children = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[10:14])
    resident = int(fields[20]) * os.sysconf("SC_PAGESIZE") / 2**20
    return Stat(state != b"Z", int(fields[0]), user + system, sum(children), resident)


def alive(pid):
    """Return its `Stat`, or None if it has ended."""
    try:
        return found if (found := stat(pid)).is_alive else None
    except OSError:
        return None


def children_of(parent):
    pids = map(int, filter(str.isdigit, os.listdir("/proc")))
    return [pid for pid in pids if (found := alive(pid)) and found.parent == parent]
