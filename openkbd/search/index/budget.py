"""Sizing what indexing holds in memory, so that it stays within `memory_limit_mb`.

A search may run inside someone's program, where the kernel cannot be asked to enforce a limit.
"""

from typing import NamedTuple

from openkbd.errors import UsageError
from openkbd.kb.layout import Layout

_MB = 2**20
_RESERVED = 56 * _MB  # for the interpreter, and one piece of a page


class Budget(NamedTuple):
    batch_characters: int
    cache_bytes: int  # of SQLite's pages
    buffer_bytes: int  # of terms that FTS5 has yet to write
    remembered_runs: int


def budget_of(layout: Layout) -> Budget:
    spare = memory_limit(layout) - _RESERVED
    return Budget(
        batch_characters=min(spare // 200, 16_000_000),
        cache_bytes=min(spare // 8, 32 * _MB),
        buffer_bytes=min(spare // 16, 16 * _MB),
        remembered_runs=min(spare // 2000, 100_000),
    )


def memory_limit(layout: Layout) -> int:
    """In bytes. A mistake in the settings is for other commands to report."""
    from openkbd.kb.settings import Settings, load_settings  # most searches never need it

    try:
        return load_settings(layout).memory_limit_mb * _MB
    except UsageError:
        return Settings().memory_limit_mb * _MB
